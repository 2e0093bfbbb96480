    ! Translations of arguments. Each of the modules has a private copy.

    ! The result points into `name`.
    recursive function to_c(options, name) result(native)
        type(phaser_options_t), intent(in), optional :: options
        character(kind=c_char, len=NAME_ROOM), intent(out), target :: name
        type(c_options) :: native
        native = c_options()
        name = c_null_char
        if (.not. present(options)) return
        name = trim(options%name)//c_null_char
        native%parent = options%parent%handle
        if (associated(options%on_advance)) native%on_advance = c_funloc(options%on_advance)
        native%context = options%context
        if (options%name /= '') native%name = c_loc(name)
        if (associated(options%progress)) native%progress = c_funloc(options%progress)
        native%spin_ns = options%spin_ns
        native%wait_policy = options%wait_policy
        native%max_lead = options%max_lead
        native%statistics = logical(options%statistics, c_bool)
        native%on_peer_death = options%on_peer_death
        native%max_handles = options%max_handles
        native%max_reduce_bytes = options%max_reduce_bytes
        native%persistent = logical(options%persistent, c_bool)
        native%undiagnosed = logical(options%undiagnosed, c_bool)
    end function

    recursive type(phaser_cancel_t) function or_none(cancel)
        type(phaser_cancel_t), intent(in), optional :: cancel
        or_none = phaser_cancel_t()
        if (present(cancel)) or_none = cancel
    end function

    ! The count for a C reduction, or one that it refuses.
    pure recursive integer(COUNT_KIND) function count_of(in_size, out_size, parts, acceptable)
        integer(c_size_t), value :: in_size, out_size
        integer, value :: parts
        logical, value :: acceptable
        count_of = -1
        if (acceptable .and. in_size == out_size .and. in_size >= 0 .and. &
            in_size <= huge(count_of)/parts) count_of = int(in_size*parts, COUNT_KIND)
    end function

    pure recursive logical function is_logical(op)
        integer(c_int), value :: op
        is_logical = any(op == [PHASER_LOGICAL_AND, PHASER_LOGICAL_OR, PHASER_LOGICAL_XOR])
    end function

    ! gfortran 15 and 16 crash on is_contiguous of an assumed-rank pointer, so it is passed here.
    pure recursive logical function has_no_gaps(data)
        type(*), intent(in) :: data(..)
        has_no_gaps = is_contiguous(data)
    end function
