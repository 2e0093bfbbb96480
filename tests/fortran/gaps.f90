! Data that is not a plain array. A call must use exactly its elements, or refuse it.
program gaps
    use, intrinsic :: iso_c_binding
    use, intrinsic :: iso_fortran_env
    use phaser
    use testing
    implicit none

    type :: point
        real(real64) :: x = 0, y = -1
    end type
    type :: wrapped
        real(real64) :: x = 0
    end type
    type :: tagged_complex ! its size is no multiple of that of `z`, and so with the next
        complex(real32) :: z = 0
        integer(int32) :: tag = -1
    end type
    type :: tagged_sum
        integer :: tag = -1
        type(phaser_sum_t) :: total
    end type

    real(real64), parameter :: TERMS(4) = [1, 2, 3, 4]
    type(phaser_t) :: p
    type(phaser_party_t) :: parties(1)

    call succeeds(phaser_create_tree(p, parties))
    call a_wait_fills_no_gaps()
    call a_wait_fills_adjacent_elements()
    call a_wait_fills_every_kind_of_array()
    call other_calls_take_components()
    call succeeds(phaser_destroy(p))

contains

    subroutine refused(code, what)
        integer, intent(in) :: code
        character(len=*), intent(in) :: what
        call expect_code(code, PHASER_INVALID, 'contribute refuses '//what)
    end subroutine

    subroutine completes(code, what)
        integer, intent(in) :: code
        character(len=*), intent(in) :: what
        call expect(code >= 0, 'contribute takes '//what)
        call succeeds(phaser_wait(parties(1)))
    end subroutine

    subroutine a_wait_fills_no_gaps()
        type(point), target :: points(4), plane(2, 2)
        type(tagged_complex), target :: numbers(2)
        type(tagged_sum), target :: sums(2)
        real(real64), target :: grid(4, 4)
        complex(real64), target :: z(4)
        real(real64), pointer :: view(:)
        grid = 0; z = 0

        call refused(phaser_contribute(parties(1), TERMS, points%x, PHASER_SUM), 'a component')
        call refused(phaser_contribute(parties(1), TERMS, plane%y, PHASER_SUM), 'one of rank 2')
        view => points%y
        call refused(phaser_contribute(parties(1), TERMS, view, PHASER_SUM), 'a pointer to one')
        call expect(all(view == -1), 'the pointer is left as it was')
        call refused(phaser_contribute(parties(1), [(1.0, 2.0), (3.0, 4.0)], numbers%z, &
                                       PHASER_SUM), 'a complex component')
        call refused(phaser_contribute(parties(1), [phaser_sum_t(), phaser_sum_t()], sums%total, &
                                       PHASER_SUM), 'a component that is a sum')
        call refused(phaser_contribute(parties(1), TERMS, z%im, PHASER_SUM), 'complex parts')
        call refused(phaser_contribute(parties(1), TERMS, grid(4:1:-1, 1), PHASER_SUM), &
                     'a negative stride')
        call refused(phaser_contribute(parties(1), TERMS, grid(2:2, :), PHASER_SUM), 'a row')
        call refused(phaser_contribute(parties(1), TERMS, grid(:2, :2), PHASER_SUM), 'a corner')
        view => grid(:, 1)
        nullify (view)
        call refused(phaser_contribute(parties(1), TERMS, view, PHASER_SUM), 'a null pointer')
        call expect_code(phaser_phase(p), 0, 'a refused call does not signal')
    end subroutine

    subroutine a_wait_fills_adjacent_elements()
        type(point), target :: points(3)
        type(wrapped), target :: boxes(4)
        real(real64), target :: grid(3, 3), deep(2, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 2)
        real(real64), pointer :: view(:)

        grid = 0
        call completes(phaser_contribute(parties(1), TERMS(:2), grid(:2, 2:2), PHASER_SUM), &
                       'part of a column')
        call completes(phaser_contribute(parties(1), TERMS(3:3), grid(3, 3:3), PHASER_SUM), &
                       'one element of a row')
        call completes(phaser_contribute(parties(1), TERMS(4:), grid(1:1:-1, 1), PHASER_SUM), &
                       'one element, backwards')
        call completes(phaser_contribute(parties(1), TERMS(:0), grid(::2, :0), PHASER_SUM), &
                       'an empty section')
        call expect(all([grid] == [4, 0, 0, 1, 2, 0, 0, 0, 3]), 'the waits fill just those')

        call completes(phaser_contribute(parties(1), TERMS(2:2), points(2:2)%x, PHASER_SUM), &
                       'a component of one element')
        call completes(phaser_contribute(parties(1), TERMS(3), points(3)%x, PHASER_SUM), &
                       'a scalar component')
        call expect(all(points%x == [0, 2, 3] .and. points%y == -1), 'their neighbours stay')
        call completes(phaser_contribute(parties(1), TERMS, boxes%x, PHASER_SUM), &
                       'the only component')
        call expect(all(boxes%x == TERMS), 'the wait fills it')

        deep = 0
        call completes(phaser_contribute(parties(1), TERMS, deep, PHASER_SUM), 'rank 15')
        call expect(all([deep] == TERMS), 'the wait fills that')
        view(-1:) => grid(:, 3)
        call completes(phaser_contribute(parties(1), TERMS(:3), view, PHASER_SUM), 'other bounds')
        call expect(all(grid(:, 3) == TERMS(:3)) .and. lbound(view, 1) == -1, 'which stay')
    end subroutine

    ! The compiler fills in a descriptor in another way for each.
    subroutine a_wait_fills_every_kind_of_array()
        type :: holder
            real(real64), allocatable :: values(:)
        end type
        type(holder), target :: held
        real(real64), allocatable, target :: made(:), assigned(:), moved(:), shaped(:, :), kept(:)
        real(real64), allocatable, target :: returned(:)
        real(real64), allocatable :: untargeted(:, :)
        real(real64), pointer :: view(:), square(:, :)

        allocate (made(4))
        call completes(phaser_contribute(parties(1), TERMS, made, PHASER_SUM), 'an allocatable')
        assigned = 2*made
        call completes(phaser_contribute(parties(1), TERMS, assigned, PHASER_SUM), 'one assigned')
        call move_alloc(assigned, moved)
        call completes(phaser_contribute(parties(1), TERMS, moved, PHASER_SUM), 'one moved')
        untargeted = reshape(made, [2, 2]) ! which the run-time library allocates
        call move_alloc(untargeted, shaped)
        call completes(phaser_contribute(parties(1), TERMS, shaped, PHASER_SUM), 'one reshaped')
        kept = pack(made, made > 0)
        call completes(phaser_contribute(parties(1), TERMS, kept, PHASER_SUM), 'one packed')
        returned = doubled(made)
        call completes(phaser_contribute(parties(1), TERMS, returned, PHASER_SUM), 'one returned')
        held = holder(made)
        call completes(phaser_contribute(parties(1), TERMS, held%values, PHASER_SUM), 'one held')
        call c_f_pointer(c_loc(made), view, [4])
        call completes(phaser_contribute(parties(1), TERMS, view, PHASER_SUM), 'memory from C')
        square(1:2, 1:2) => made
        call completes(phaser_contribute(parties(1), TERMS, square, PHASER_SUM), 'another rank')
        call through_dummies(made, moved, shaped)
    end subroutine

    function doubled(values)
        real(real64), intent(in) :: values(:)
        real(real64), allocatable :: doubled(:)
        doubled = 2*values
    end function

    subroutine through_dummies(shaped, fixed, ranked)
        real(real64), intent(inout), target :: shaped(:), fixed(4), ranked(..)
        call completes(phaser_contribute(parties(1), TERMS, shaped, PHASER_SUM), 'assumed shape')
        call completes(phaser_contribute(parties(1), TERMS, fixed, PHASER_SUM), 'explicit shape')
        call completes(phaser_contribute(parties(1), TERMS, ranked, PHASER_SUM), 'assumed rank')
    end subroutine

    subroutine other_calls_take_components()
        type(point), target :: from(4), to(4)
        real(real64), target :: plain(4)
        real(real64), pointer :: in(:), out(:)
        type(phaser_sum_t) :: total
        from%x = TERMS
        in => from%x
        out => to%x

        plain = 0
        call completes(phaser_contribute(parties(1), from%x, plain, PHASER_SUM), 'any input')
        call expect(all(plain == TERMS), 'contribute reads a component')
        plain = 0
        call completes(phaser_contribute(parties(1), in, plain, PHASER_SUM), 'any input')
        call expect(all(plain == TERMS), 'contribute reads through a pointer')

        call succeeds(phaser_allreduce(parties(1), from%x, to%x, PHASER_SUM))
        call expect(all(to%x == TERMS .and. to%y == -1), 'allreduce takes components')
        to = point()
        call succeeds(phaser_allreduce(parties(1), in, out, PHASER_SUM))
        call expect(all(to%x == TERMS .and. to%y == -1), 'allreduce takes pointers to them')

        call succeeds(phaser_sum_add(total, from%x))
        call succeeds(phaser_sum_add_products(total, in, out))
        call expect(phaser_sum_value(total) == 40, 'sums take both')
    end subroutine
end program
