! The module's constants and structs agree with the C headers.
module layout_callbacks
    use, intrinsic :: iso_c_binding
    implicit none
contains
    logical(c_bool) function on_advance(phase, parties, context) bind(c)
        integer(c_int), value :: phase, parties
        type(c_ptr), value :: context
        on_advance = phase == 3 .and. parties == 4 .and. c_associated(context)
    end function

    logical(c_bool) function progress(context) bind(c)
        type(c_ptr), value :: context
        progress = c_associated(context)
    end function
end module

program layout
    use, intrinsic :: iso_c_binding
    use exposed
    use layout_callbacks
    use testing
    implicit none

    interface
        integer(c_int) function constant_count() bind(c)
            import
        end function
        integer(c_int) function constant_at(index) bind(c)
            import
            integer(c_int), value :: index
        end function
        logical(c_bool) function options_match(options, size) bind(c)
            import
            type(c_options), intent(in) :: options
            integer(c_size_t), value :: size
        end function
        logical(c_bool) function sizes_match(totals, row, info, time, sum) bind(c)
            import
            integer(c_size_t), value :: totals, row, info, time, sum
        end function
    end interface

    integer, target :: compared = 0
    character(len=NAME_ROOM), target :: label
    type(c_options) :: native
    type(phaser_stats_t) :: totals
    type(c_party_stats) :: row
    type(phaser_reduction_info_t) :: info
    type(c_timespec) :: time
    type(phaser_sum_t) :: exact

    include 'fortran_constants.inc'
    call expect_code(compared, constant_count(), 'every constant was compared')
    call expect(compared > 40, 'the constants were found in the headers')

    native = to_c(phaser_options_t(parent=phaser_t(c_loc(compared)), on_advance=on_advance, &
                                   context=c_loc(compared), name=' a name  ', progress=progress, &
                                   spin_ns=5000000000_c_int64_t, max_lead=6, statistics=.true., &
                                   wait_policy=PHASER_POLICY_PASSIVE, max_handles=7, &
                                   on_peer_death=PHASER_DEATH_DEREGISTERS, max_reduce_bytes=8, &
                                   persistent=.true., undiagnosed=.true.), label)
    call expect(logical(options_match(native, c_sizeof(native))), 'C reads the options as set')
    call expect(logical(sizes_match(c_sizeof(totals), c_sizeof(row), c_sizeof(info), &
                                    c_sizeof(time), c_sizeof(exact))), &
                'the other structs have the sizes of C')

contains

    subroutine compare(name, value)
        character(len=*), intent(in) :: name
        integer, intent(in) :: value
        call expect_code(value, constant_at(compared), name//' is as in C')
        compared = compared + 1
    end subroutine
end program
