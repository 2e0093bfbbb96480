! poisson.f90 on MPI ranks of OpenMP threads. Only each rank's main thread calls MPI.
!
! A rank has a block of columns. Its main thread updates the two at the edges and exchanges them
! with the neighbours, while the others start on the inside. One phaser_mpi_allreduce then does the
! work of a thread barrier, an OpenMP reduction, an MPI_Allreduce and a second barrier.
program poisson_mpi
    use, intrinsic :: iso_fortran_env, only: real64
    use mpi_f08
    use omp_lib
    use phaser_mpi
    implicit none

    integer, parameter :: n = 31 ! interior points on a side
    real(real64), parameter :: h = 1.0_real64/(n + 1), tolerance = 1e-8_real64
    ! Sweep k reads u(:, :, mod(k - 1, 2)) and writes the other. `target` tells the compiler that a
    ! call may change it, as other threads do during a wait.
    real(real64), allocatable, target :: u(:, :, :)
    type(phaser_mpi_t) :: job
    integer :: level, rank, ranks, first, last, left, right

    call MPI_Init_thread(MPI_THREAD_FUNNELED, level)
    call MPI_Comm_rank(MPI_COMM_WORLD, rank)
    call MPI_Comm_size(MPI_COMM_WORLD, ranks)
    if (ranks > n) error stop 'there are more ranks than columns'
    first = rank*n/ranks + 1
    last = (rank + 1)*n/ranks
    left = merge(rank - 1, MPI_PROC_NULL, rank > 0)
    right = merge(rank + 1, MPI_PROC_NULL, rank < ranks - 1)
    allocate (u(0:n + 1, first - 1:last + 1, 0:1), source=0.0_real64)

    call check(phaser_mpi_create(job, MPI_COMM_WORLD, phaser_options_t(name='poisson')))
    !$omp parallel
    call solve(omp_get_thread_num(), omp_get_num_threads())
    !$omp end parallel
    call check(phaser_mpi_destroy(job))
    deallocate (u)
    call MPI_Finalize()

contains

    subroutine solve(me, threads)
        integer, intent(in) :: me, threads
        type(phaser_mpi_party_t) :: party
        integer :: sweep, new, inside, j
        real(real64) :: change, error

        call check(phaser_mpi_join(job, party))
        !$omp barrier ! all join before any signals, so that they start in one phase
        inside = max(last - first - 1, 0)
        sweep = 0
        do
            sweep = sweep + 1
            new = mod(sweep, 2)
            change = 0
            if (me == 0) then
                call update(first, new, change)
                call update(last, new, change)
                call exchange_edges(new)
            end if
            do j = first + me*inside/threads + 1, first + (me + 1)*inside/threads
                call update(j, new, change)
            end do
            call check(phaser_mpi_allreduce(party, change, PHASER_MAX))
            if (change < tolerance) exit ! every thread of every rank has the same value
        end do

        error = 0
        do j = first + me, last, threads
            error = max(error, column_error(j, new))
        end do
        call check(phaser_mpi_allreduce(party, error, PHASER_MAX))
        if (rank == 0 .and. me == 0) print '(3(i0, a), es8.2)', ranks, ' ranks, ', &
            phaser_mpi_contributors(party), ' threads, ', sweep, ' sweeps, error ', error
        call check(phaser_mpi_leave(party))
        if (error > 1e-5_real64) error stop 'the solution is wrong'
    end subroutine

    subroutine update(j, new, change)
        integer, intent(in) :: j, new
        real(real64), intent(inout) :: change
        integer :: i, old
        old = 1 - new
        do i = 1, n
            u(i, j, new) = (u(i - 1, j, old) + u(i + 1, j, old) + u(i, j - 1, old) + &
                            u(i, j + 1, old) + 2*h*h*(bump(i) + bump(j)))/4
            change = max(change, abs(u(i, j, new) - u(i, j, old)))
        end do
    end subroutine

    subroutine exchange_edges(new)
        integer, intent(in) :: new
        call MPI_Sendrecv(u(1:n, first, new), n, MPI_REAL8, left, 0, u(1:n, last + 1, new), n, &
                          MPI_REAL8, right, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE)
        call MPI_Sendrecv(u(1:n, last, new), n, MPI_REAL8, right, 0, u(1:n, first - 1, new), n, &
                          MPI_REAL8, left, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE)
    end subroutine

    ! The solution is bump(i)*bump(j), for which the five-point stencil is exact.
    pure real(real64) function bump(i)
        integer, intent(in) :: i
        bump = i*h*(1 - i*h)
    end function

    pure real(real64) function column_error(j, new)
        integer, intent(in) :: j, new
        integer :: i
        column_error = maxval([(abs(u(i, j, new) - bump(i)*bump(j)), i=1, n)])
    end function

    subroutine check(code)
        integer, intent(in) :: code
        if (code < 0) error stop phaser_strerror(code)
    end subroutine
end program
