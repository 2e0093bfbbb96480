! Jacobi sweeps for Poisson's equation on the unit square, in one OpenMP parallel region.
!
! A sweep needs a barrier, so that neighbours see each other's columns, and the largest change, to
! know when to stop. One phaser_allreduce gives both. OMP_NUM_THREADS sets the team.
program poisson
    use, intrinsic :: iso_fortran_env, only: real64
    use omp_lib
    use phaser
    implicit none

    integer, parameter :: n = 31 ! interior points on a side
    real(real64), parameter :: h = 1.0_real64/(n + 1), tolerance = 1e-8_real64
    ! Sweep k reads u(:, :, mod(k - 1, 2)) and writes the other. `target` tells the compiler that a
    ! call may change it, as other threads do during a wait.
    real(real64), allocatable, target :: u(:, :, :)
    type(phaser_t) :: team
    type(phaser_party_t), allocatable :: parties(:)
    integer :: sweeps
    real(real64) :: error

    allocate (u(0:n + 1, 0:n + 1, 0:1), source=0.0_real64)

    !$omp parallel
    !$omp single
    allocate (parties(0:omp_get_num_threads() - 1))
    call check(phaser_create_tree(team, parties, options=phaser_options_t(name='poisson')))
    !$omp end single
    call solve(omp_get_thread_num(), omp_get_num_threads())
    !$omp end parallel
    call check(phaser_destroy(team))

    error = largest_error(u(:, :, mod(sweeps, 2)))
    print '(i0, a, i0, a, es8.2)', size(parties), ' threads, ', sweeps, ' sweeps, error ', error
    deallocate (u, parties)
    if (error > 1e-5_real64) error stop 'the solution is wrong'

contains

    subroutine solve(me, threads)
        integer, intent(in) :: me, threads
        integer :: sweep, old, new, i, j
        real(real64) :: change
        sweep = 0
        do
            old = mod(sweep, 2)
            new = 1 - old
            sweep = sweep + 1
            change = 0
            do j = me*n/threads + 1, (me + 1)*n/threads
                do i = 1, n
                    u(i, j, new) = (u(i - 1, j, old) + u(i + 1, j, old) + u(i, j - 1, old) + &
                                    u(i, j + 1, old) + h*h*source(i, j))/4
                    change = max(change, abs(u(i, j, new) - u(i, j, old)))
                end do
            end do
            call check(phaser_allreduce(parties(me), change, PHASER_MAX))
            if (change < tolerance) exit ! every thread has the same value, so all leave together
        end do
        if (me == 0) sweeps = sweep
    end subroutine

    ! The solution is bump(i)*bump(j), for which the five-point stencil is exact.
    pure real(real64) function bump(i)
        integer, intent(in) :: i
        bump = i*h*(1 - i*h)
    end function

    pure real(real64) function source(i, j)
        integer, intent(in) :: i, j
        source = 2*(bump(i) + bump(j))
    end function

    pure real(real64) function largest_error(field)
        real(real64), intent(in) :: field(0:, 0:)
        integer :: i, j
        largest_error = maxval([((abs(field(i, j) - bump(i)*bump(j)), i=1, n), j=1, n)])
    end function

    subroutine check(code)
        integer, intent(in) :: code
        if (code < 0) error stop phaser_strerror(code)
    end subroutine
end program
