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

    ! Whether the elements follow one another in memory. gfortran's is_contiguous says yes to a
    ! component such as `points%x`, and no to `grid(:2, 2:2)`. In 15 and 16 it also crashes on an
    ! assumed-rank pointer.
    recursive logical function has_no_gaps(data, element_bits)
        use, intrinsic :: iso_fortran_env, only: compiler_version
        type(*), intent(in) :: data(..)
        integer, value :: element_bits
        if (size(data, kind=c_size_t) <= 1) then
            has_no_gaps = .true.
        else if (index(compiler_version(), 'GCC ') == 1) then
            has_no_gaps = gfortran_has_no_gaps(data, int(element_bits/8, c_size_t))
        else
            has_no_gaps = is_contiguous(data)
        end if
    end function

    ! Reads the array's descriptor, whose layout has been gfortran's ABI since version 8: a header,
    ! and a stride and two bounds for each dimension. Version 9 leaves no other way. It has no
    ! `select rank`, and in making a descriptor for C it overwrites the span of the user's pointer.
    recursive logical function gfortran_has_no_gaps(data, element_bytes) result(adjacent)
        type(*), intent(in) :: data(..)
        integer(c_size_t), value :: element_bytes
        integer, parameter :: HEADER = 5, SPAN = 5, PER_DIMENSION = 3, MAX_RANK = 15
        procedure(descriptor_copier), pointer :: copy_descriptor
        integer(c_size_t) :: words(HEADER + PER_DIMENSION*MAX_RANK), extent, inner_elements
        integer :: used, i
        used = HEADER + PER_DIMENSION*rank(data)
        call c_f_procpointer(c_funloc(c_memcpy), copy_descriptor)
        call copy_descriptor(words, data, used*c_sizeof(words(1)))
        ! The span is the bytes in a stride of 1. In the result of an intrinsic it may be just 1.
        adjacent = words(SPAN) <= element_bytes
        inner_elements = 1
        do i = HEADER + 1, used, PER_DIMENSION
            extent = words(i + 2) - words(i + 1) + 1
            if (extent > 1 .and. words(i) /= inner_elements) adjacent = .false.
            inner_elements = inner_elements*extent
        end do
    end function
