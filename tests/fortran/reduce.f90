! Generic reductions. One thread plays two parties: `first` contributes, and `second` completes.
module reduce_callbacks
    use, intrinsic :: iso_c_binding
    use phaser
    implicit none
    type(phaser_t) :: p
    type(phaser_reduction_info_t) :: info
contains
    logical(c_bool) function keep_info(phase, parties, context) bind(c)
        integer(c_int), value :: phase, parties
        type(c_ptr), value :: context
        integer :: code
        code = phaser_reduction_info(p, info)
        keep_info = code == PHASER_INVALID .or. min(phase, parties) < 0 .or. c_associated(context)
    end function
end module

program reduce
    use, intrinsic :: iso_fortran_env
    use phaser
    use reduce_callbacks
    use testing
    implicit none

    type(phaser_party_t) :: parties(2), first, second

    call expect_code(phaser_create_tree(p, parties, &
                                        options=phaser_options_t(on_advance=keep_info)), &
                     0, 'create')
    first = parties(1)
    second = parties(2)
    call numbers()
    call complexes_and_logicals()
    call sections()
    call parties_without_a_term()
    call refusals()
    call expect_code(phaser_destroy(p), 0, 'destroy')

contains

    subroutine completes(code)
        integer, intent(in) :: code
        call succeeds(code)
        call expect_code(phaser_wait(first), code, 'both parties reach one phase')
    end subroutine

    subroutine numbers()
        integer(int32), target :: i, j
        integer(int64), target :: long(2), wide(2)
        real(real32), target :: x(1, 2), y(1, 2)
        real(real64), target :: u, v
        i = 0; j = 0; long = 0; x = 0; u = 0

        call succeeds(phaser_contribute(first, -3, i, PHASER_MIN))
        call completes(phaser_allreduce(second, 2, j, PHASER_MIN))
        call expect(i == -3 .and. j == -3, 'int32 is signed')

        wide = [2_int64**40, 1_int64]
        call succeeds(phaser_contribute(first, -wide - 1, long, PHASER_MAX))
        call completes(phaser_allreduce(second, wide, PHASER_MAX))
        call expect(all(long == [2_int64**40, 1_int64] .and. wide == long), 'int64 is signed')

        y = reshape([1.5, 2.5], [1, 2])
        call succeeds(phaser_contribute(first, y, x, PHASER_PRODUCT))
        call completes(phaser_allreduce(second, y, PHASER_PRODUCT))
        call expect(all(x(1, :) == [2.25, 6.25] .and. y(1, :) == x(1, :)), 'real32 multiplies')

        v = 0.5_real64
        call succeeds(phaser_contribute(first, 0.25_real64, u, PHASER_SUM))
        call completes(phaser_allreduce(second, v, PHASER_SUM))
        call expect(u == 0.75_real64 .and. v == u, 'real64 adds')
    end subroutine

    subroutine complexes_and_logicals()
        complex(real32), target :: a, b
        complex(real64), target :: c(2), d(2)
        logical, target :: all_done(2), done(2)
        a = 0; c = 0; all_done = .true.

        b = (1, 2)
        call succeeds(phaser_contribute(first, (10.0, 20.0), a, PHASER_SUM))
        call completes(phaser_allreduce(second, b, PHASER_SUM))
        call expect(a == (11, 22) .and. b == a, 'both parts of a complex add')

        d = [(1, 2), (3, 4)]
        call succeeds(phaser_contribute(first, d, c, PHASER_SUM))
        call completes(phaser_allreduce(second, d, PHASER_SUM))
        call expect(all(c == [(2, 4), (6, 8)] .and. d == c), 'complex arrays add')

        done = .true.
        call succeeds(phaser_contribute(first, [.true., .false.], all_done, PHASER_LOGICAL_AND))
        call completes(phaser_allreduce(second, done, PHASER_LOGICAL_AND))
        call expect(all((done .eqv. [.true., .false.]) .and. (done .eqv. all_done)), 'logicals')
    end subroutine

    subroutine sections()
        integer, target :: grid(4, 3, 2), before(4, 3, 2), columns(12, 2), none(0)
        integer :: i
        before = reshape([(i, i=1, 24)], shape(before))
        grid = before
        columns = 0
        call succeeds(phaser_contribute(first, before(::2, :, :), columns(:, 2), PHASER_SUM))
        call completes(phaser_allreduce(second, grid(4:1:-2, :, :), PHASER_SUM))
        call expect(all(grid(4:1:-2, :, :) == before(4:1:-2, :, :) + before(::2, :, :)), &
                    'a section with gaps is reduced in place')
        call expect(all(grid(::2, :, :) == before(::2, :, :)), 'its gaps are left alone')
        call expect(all(columns(:, 2) == pack(grid(4:1:-2, :, :), .true.)), 'a wait fills a column')

        call succeeds(phaser_contribute(first, [1, 2], columns(:2, 1), PHASER_SUM))
        call through_assumed_shape(before(1, 1, :), grid(1, 1, :))
        call expect(all(grid(1, 1, :) == [2, 15]), 'a dummy argument with gaps is reduced')

        call succeeds(phaser_contribute(first, none, none, PHASER_SUM))
        call completes(phaser_allreduce(second, grid(:0, :, :), PHASER_SUM))
    end subroutine

    subroutine through_assumed_shape(in, out)
        integer, intent(in) :: in(:)
        integer, intent(inout) :: out(:)
        call completes(phaser_allreduce(second, in, out, PHASER_SUM))
    end subroutine

    subroutine parties_without_a_term()
        real(real64) :: x
        x = 3
        call succeeds(phaser_abstain(first))
        call completes(phaser_allreduce(second, x, PHASER_MAX))
        call expect(x == 3, 'a party may abstain')
        call expect_code(phaser_contributors(first), 1, 'it learns how many contributed')
        call expect(info%contributors == 1 .and. info%abstainers == 1 .and. info%signallers == 0 &
                    .and. info%size == 8 .and. info%type == PHASER_DOUBLE &
                    .and. info%op == PHASER_MAX, 'on_advance learns what went into the result')

        call succeeds(phaser_signal(first))
        call expect_code(phaser_allreduce(second, x, PHASER_MAX), PHASER_MISMATCH, &
                         'a party that only signals fails the reduction')
        call expect_code(phaser_wait(first), PHASER_MISMATCH, 'for itself too')
        call expect_code(phaser_contributors(second), 0, 'nobody is in a failed result')
        call expect_code(info%signallers, 1, 'on_advance learns why')
    end subroutine

    subroutine refusals()
        integer, target :: values(4)
        complex :: z
        logical :: flag
        values = 0; z = 0; flag = .true.
        call expect_code(phaser_contribute(first, [1, 2], values(::2), PHASER_SUM), &
                         PHASER_INVALID, 'a wait cannot fill a section with gaps')
        call expect_code(phaser_contribute(first, 1, values, PHASER_SUM), PHASER_INVALID, &
                         'contribute needs equal sizes')
        call expect_code(phaser_allreduce(first, [1, 2, 3], values(:2), PHASER_SUM), &
                         PHASER_INVALID, 'allreduce needs equal sizes')
        call expect_code(phaser_allreduce(first, z, PHASER_PRODUCT), PHASER_INVALID, &
                         'complex numbers only add')
        call expect_code(phaser_allreduce(first, flag, PHASER_SUM), PHASER_INVALID, &
                         'logicals do not add')
        call expect_code(phaser_arrived_parties(p), 0, 'a refused call does not signal')
    end subroutine
end program
