! The module phaser_mpi, on any number of ranks. One thread plays two parties on each.
module integer_handles
    use mpi
    use phaser_mpi
    implicit none
    private
    public :: create_on_self, create_on_null
contains
    integer function create_on_self(p)
        type(phaser_mpi_t), intent(inout) :: p
        create_on_self = phaser_mpi_create(p, MPI_COMM_SELF)
    end function

    integer function create_on_null(p)
        type(phaser_mpi_t), intent(inout) :: p
        create_on_null = phaser_mpi_create(p, MPI_COMM_NULL)
    end function
end module

program across_ranks
    use, intrinsic :: iso_fortran_env
    use integer_handles
    use mpi_f08
    use phaser_mpi
    use testing
    implicit none

    type(phaser_mpi_t) :: p
    type(phaser_mpi_party_t) :: first, second
    integer :: rank, ranks, level

    call expect_code(create_on_self(p), PHASER_INVALID, 'create needs MPI to be running')
    call MPI_Init_thread(MPI_THREAD_SERIALIZED, level)
    call MPI_Comm_rank(MPI_COMM_WORLD, rank)
    call MPI_Comm_size(MPI_COMM_WORLD, ranks)

    call communicators()
    call expect_code(phaser_mpi_create(p, MPI_COMM_WORLD, phaser_options_t(name='ocean')), 0, &
                     'create takes a communicator of mpi_f08')
    call expect_code(phaser_mpi_join(p, first), 0, 'join')
    call expect_code(phaser_mpi_join(p, second), 0, 'join')
    call names()
    call phases()
    call numbers()
    call sections()
    call exact_sums()
    call abstention()
    call refusals()
    call termination()
    call MPI_Finalize()

contains

    subroutine completes(code)
        integer, intent(in) :: code
        call succeeds(code)
        call expect_code(phaser_mpi_wait(first), code, 'both parties reach one phase')
    end subroutine

    subroutine communicators()
        integer :: one
        call expect_code(create_on_null(p), PHASER_INVALID, 'a null communicator is refused')
        call expect_code(phaser_mpi_create(p, MPI_COMM_WORLD, phaser_options_t(max_lead=1)), &
                         PHASER_UNSUPPORTED, 'the options reach C')
        call expect_code(create_on_self(p), 0, 'create takes an integer communicator')
        call succeeds(phaser_mpi_join(p, first))
        one = 1
        call succeeds(phaser_mpi_allreduce(first, one, PHASER_SUM))
        call expect_code(one, 1, 'the phaser spans that communicator')
        call expect_code(phaser_mpi_destroy(p), PHASER_BUSY, 'destroy refuses while a party stays')
        call succeeds(phaser_mpi_leave(first))
        call succeeds(phaser_mpi_destroy(p))
    end subroutine

    subroutine names()
        character(len=2*PHASER_MAX_NAME) :: padded
        padded = 'halo'
        call expect_code(phaser_mpi_set_name(first, padded), 0, 'trailing blanks are dropped')
        call expect_code(phaser_mpi_set_name(first, repeat('x', len(padded))), PHASER_INVALID, &
                         'a long name is refused')
    end subroutine

    subroutine phases()
        type(phaser_cancel_t) :: cancel
        call expect_code(phaser_mpi_signal(first), 0, 'signal gives its phase')
        call expect_code(phaser_mpi_progress(p), 0, 'progress gives the current phase')
        call expect_code(phaser_mpi_wait_for(first, 1000_int64), PHASER_TIMED_OUT, 'a timeout')
        call succeeds(phaser_cancel_create(cancel))
        call succeeds(phaser_cancel_request(cancel))
        call expect_code(phaser_mpi_wait_for(first, huge(0_int64), cancel), PHASER_CANCELLED, &
                         'a token ends a wait')
        call succeeds(phaser_cancel_destroy(cancel))
        call expect_code(phaser_mpi_next(second), 1, 'next gives the next phase')
        call expect_code(phaser_mpi_wait_for(first, huge(0_int64)), 1, 'the wait may be repeated')
    end subroutine

    subroutine numbers()
        integer(int64), target :: long, wide
        real(real32), target :: x, y
        real(real64), target :: u(2), v(2)
        complex(real64), target :: c, d
        logical, target :: any_done, done
        long = 0; x = 0; u = 0; c = 0; any_done = .false.

        call succeeds(phaser_mpi_contribute(first, 2_int64**40 + rank, long, PHASER_MAX))
        call completes(phaser_mpi_allreduce(second, -1_int64, wide, PHASER_MAX))
        call expect(long == 2_int64**40 + ranks - 1 .and. wide == long, 'int64')
        call expect_code(phaser_mpi_contributors(first), 2*ranks, 'all ranks contribute')

        y = 4
        call succeeds(phaser_mpi_contribute(first, 0.5, x, PHASER_PRODUCT))
        call completes(phaser_mpi_allreduce(second, y, PHASER_PRODUCT))
        call expect(x == 2**ranks .and. y == x, 'real32')

        v = [0.5, 1.0]
        call succeeds(phaser_mpi_contribute(first, v/2, u, PHASER_SUM))
        call completes(phaser_mpi_allreduce(second, v, PHASER_SUM))
        call expect(all(u == ranks*[0.75, 1.5] .and. v == u), 'real64')

        d = (1, 2)
        call succeeds(phaser_mpi_contribute(first, 10*d, c, PHASER_SUM))
        call completes(phaser_mpi_allreduce(second, d, PHASER_SUM))
        call expect(c == ranks*(11, 22) .and. d == c, 'complex')

        done = .false.
        call succeeds(phaser_mpi_contribute(first, rank == ranks - 1, any_done, PHASER_LOGICAL_OR))
        call completes(phaser_mpi_allreduce(second, done, PHASER_LOGICAL_OR))
        call expect(done .and. any_done, 'logical')
    end subroutine

    subroutine sections()
        integer, target :: grid(4, 30), before(4, 30), totals(60)
        integer :: i
        before = reshape([(i, i=1, size(before))], shape(before))
        grid = before
        totals = 0
        call succeeds(phaser_mpi_contribute(first, before(::2, :), totals, PHASER_SUM))
        call completes(phaser_mpi_allreduce(second, grid(2::2, :), PHASER_SUM))
        call expect(all(grid(2::2, :) == ranks*(before(::2, :) + before(2::2, :))), &
                    'a section with gaps is reduced in place')
        call expect(all(grid(::2, :) == before(::2, :)), 'its gaps are left alone')
        call expect(all(totals == pack(grid(2::2, :), .true.)), 'a wait fills an array')
    end subroutine

    ! The large terms cancel only between ranks, if there are several.
    subroutine exact_sums()
        type(phaser_sum_t) :: mine(2), others(2)
        type(phaser_sum_t), target :: merged(2)
        integer :: i
        do i = 1, 2
            call succeeds(phaser_sum_add(mine(i), real(i, real64)))
            if (rank == 0) call succeeds(phaser_sum_add(mine(i), 1d300))
            if (rank == ranks - 1) call succeeds(phaser_sum_add(others(i), -1d300))
        end do
        call succeeds(phaser_mpi_contribute(first, mine, merged, PHASER_SUM))
        call completes(phaser_mpi_allreduce(second, others, PHASER_SUM))
        call expect(all(phaser_sum_value(others) == ranks*[1, 2]), 'sums merge without rounding')
        call expect(all(phaser_sum_value(merged) == ranks*[1, 2]), 'split-phase too')
    end subroutine

    subroutine abstention()
        integer :: one
        one = 1
        call succeeds(phaser_mpi_abstain(first))
        call completes(phaser_mpi_allreduce(second, one, PHASER_SUM))
        call expect_code(one, ranks, 'a party may abstain')
    end subroutine

    subroutine refusals()
        use, intrinsic :: iso_c_binding, only: c_f_pointer, c_loc
        integer, target :: values(4)
        integer, pointer, contiguous :: too_long(:)
        type(phaser_mpi_party_t) :: never_joined
        values = 0
        call expect_code(phaser_mpi_contribute(first, [1, 2], values(::2), PHASER_SUM), &
                         PHASER_INVALID, 'a wait cannot fill a section with gaps')
        call expect_code(phaser_mpi_allreduce(first, 1, values, PHASER_SUM), PHASER_INVALID, &
                         'allreduce needs equal sizes')
        call c_f_pointer(c_loc(values), too_long, [2_int64**32 + 1])
        call expect_code(phaser_mpi_allreduce(first, too_long, PHASER_SUM), PHASER_INVALID, &
                         'a count that C cannot take is not cut short')
        call expect_code(phaser_mpi_next(never_joined), PHASER_INVALID, 'a null handle is refused')
    end subroutine

    subroutine termination()
        type(phaser_termination_t) :: why
        integer :: by
        if (rank == ranks - 1) call succeeds(phaser_mpi_terminate_with(p, 42))
        call succeeds(phaser_mpi_leave(first))
        call expect_code(phaser_mpi_next(second), PHASER_TERMINATED, 'every rank hears of the end')
        call succeeds(phaser_mpi_leave(second))
        call succeeds(phaser_mpi_finish(p))
        call succeeds(phaser_mpi_termination(p, why))
        call expect(why%reason == PHASER_REASON_REQUESTED .and. why%code == 42, 'and of its cause')
        by = -2
        call succeeds(phaser_mpi_termination(p, why, by))
        call expect_code(by, ranks - 1, 'and of the rank')
        call succeeds(phaser_mpi_destroy(p))
    end subroutine
end program
