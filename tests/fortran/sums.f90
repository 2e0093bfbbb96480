! Exact sums. The terms are such that a sum which rounds, skips one or repeats one is wrong.
program sums
    use, intrinsic :: iso_fortran_env
    use phaser
    use testing
    implicit none

    real(real64), parameter :: BIG = 2.0_real64**100

    call values_and_products()
    call rounding()
    call any_rank()
    call large_sections()
    call across_parties()

contains

    ! Also empties the sum.
    subroutine holds(total, expected, behaviour)
        type(phaser_sum_t), intent(inout) :: total
        real(real64), intent(in) :: expected
        character(len=*), intent(in) :: behaviour
        call expect(phaser_sum_value(total) == expected, behaviour)
        total = phaser_sum_t()
    end subroutine

    subroutine values_and_products()
        type(phaser_sum_t) :: total, other
        real(real64) :: none(0, 3)
        real(real32), parameter :: x = 1 + epsilon(1.0_real32)
        call succeeds(phaser_sum_add(total, none))
        call holds(total, 0d0, 'a sum starts empty')

        call succeeds(phaser_sum_add(total, [BIG, 1d0]))
        call succeeds(phaser_sum_add(total, [2.0_real32, real(-BIG, real32)]))
        call succeeds(phaser_sum_add(total, 4.0_real32))
        call succeeds(phaser_sum_add(other, 8d0))
        call succeeds(phaser_sum_merge(total, other))
        call holds(total, 15d0, 'arrays, scalars and sums of both kinds add without rounding')

        call succeeds(phaser_sum_add_products(total, [BIG, 3d0], [2d0, 5d0]))
        call succeeds(phaser_sum_add_products(total, BIG, -2d0))
        call expect_code(phaser_sum_add_products(total, [1d0, 2d0], [1d0]), PHASER_INVALID, &
                         'factors need one size')
        call expect_code(phaser_sum_add_products(total, none, transpose(none)), PHASER_INVALID, &
                         'and one shape')
        call holds(total, 15d0, 'products add, and refused ones do not')

        call succeeds(phaser_sum_add_products(total, [x, x], [x, -1.0_real32]))
        call succeeds(phaser_sum_add_products(total, epsilon(x), -1.0_real32))
        call holds(total, 2d0**(-46), 'products of real32 are exact')
    end subroutine

    subroutine rounding()
        type(phaser_sum_t) :: total
        call succeeds(phaser_sum_add(total, [1d0, 2d0**(-24), 1/BIG]))
        call expect(phaser_sum_float_value(total) == 1 + epsilon(1.0_real32), &
                    'a real32 is not rounded by way of a real64')
    end subroutine

    subroutine any_rank()
        type(phaser_sum_t) :: total
        real(real64) :: five(3, 1, 2, 1, 2)
        real(real32) :: fifteen(3, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 2)
        integer :: i
        five = reshape([(i, i=1, 12)], shape(five))
        fifteen = reshape([(i, i=1, 6)], shape(fifteen))
        call succeeds(phaser_sum_add(total, five(::2, :, :, :, :)))
        call holds(total, 52d0, 'a section of rank 5')
        call succeeds(phaser_sum_add_products(total, fifteen, fifteen))
        call holds(total, 91d0, 'rank 15')
    end subroutine

    ! These are cut into pieces. The terms are integers, whose sums int64 holds.
    subroutine large_sections()
        type(phaser_sum_t) :: total
        integer(int64), allocatable :: k(:, :, :, :)
        real(real64), allocatable :: u(:, :, :, :)
        real(real32), allocatable :: v(:, :, :, :)
        integer :: i
        allocate (k(0:5002, 5, 3, 2))
        k = reshape([(int(i, int64), i=1, size(k))], shape(k))
        allocate (u(0:5002, 5, 3, 2), source=real(k, real64))
        allocate (v(0:5002, 5, 3, 2), source=real(k, real32))

        call succeeds(phaser_sum_add(total, u))
        call holds(total, real(sum(k), real64), 'a whole array')
        call succeeds(phaser_sum_add(total, u(1:5001, 2:4, :, :)))
        call holds(total, real(sum(k(1:5001, 2:4, :, :)), real64), 'the inside of a halo')
        call succeeds(phaser_sum_add(total, v(5001:1:-2, :, 2, 2)))
        call holds(total, real(sum(k(5001:1:-2, :, 2, 2)), real64), 'a negative stride')
        call succeeds(phaser_sum_add_products(total, u(1:, :, :, 1), u(:5001, 5:1:-1, :, 2)))
        call holds(total, real(sum(k(1:, :, :, 1)*k(:5001, 5:1:-1, :, 2)), real64), &
                   'the factors of two sections stay in step')
        call succeeds(phaser_sum_add_products(total, v(:2500, 1, 1, 1), v(1::2, 2, 1, 1)))
        call holds(total, real(sum(k(:2500, 1, 1, 1)*k(1::2, 2, 1, 1)), real64), &
                   'one factor has gaps')
    end subroutine

    ! One thread plays two parties: the first contributes, and the second completes the phase.
    subroutine across_parties()
        type(phaser_t) :: p
        type(phaser_party_t) :: parties(2)
        type(phaser_sum_t) :: first(3), second(3)
        type(phaser_sum_t), target :: merged(3)
        real(real64) :: total
        integer :: i
        do i = 1, 3
            call succeeds(phaser_sum_add(first(i), [BIG, real(i, real64)]))
            call succeeds(phaser_sum_add(second(i), [10d0, -BIG]))
        end do
        call succeeds(phaser_create_tree(p, parties))

        total = 0
        call succeeds(phaser_contribute(parties(1), first(2), merged(1), PHASER_SUM))
        call expect_code(phaser_allreduce_sum(parties(2), second(2), total), 1, 'allreduce_sum')
        call succeeds(phaser_wait(parties(1)))
        call expect(total == 12 .and. phaser_sum_value(merged(1)) == 12, 'blocking and split-phase')

        call expect_code(phaser_allreduce(parties(1), first, PHASER_MAX), PHASER_INVALID, &
                         'sums only add')
        call succeeds(phaser_contribute(parties(1), first, merged, PHASER_SUM))
        call succeeds(phaser_allreduce(parties(2), second, PHASER_SUM))
        call succeeds(phaser_wait(parties(1)))
        call expect(all(phaser_sum_value(second) == [11, 12, 13]), 'several sums share a phase')
        call expect(all(phaser_sum_float_value(merged) == [11, 12, 13]), 'for every party')
        call succeeds(phaser_destroy(p))
    end subroutine
end program
