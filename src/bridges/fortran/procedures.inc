    ! Calls that translate their arguments, and neither arrive nor wait.

    recursive integer(c_int) function phaser_create(p, parties, options) result(code)
        type(phaser_t), intent(inout) :: p
        integer(c_int), intent(in) :: parties
        type(phaser_options_t), intent(in), optional :: options
        character(kind=c_char, len=NAME_ROOM), target :: label
        code = c_create(p, parties, to_c(options, label))
    end function

    ! One party for each element of `handles`. `domains(level, party)` places them.
    recursive integer(c_int) function phaser_create_tree(p, handles, fan_in, domains, options) &
            result(code)
        type(phaser_t), intent(inout) :: p
        type(phaser_party_t), intent(inout) :: handles(:)
        integer(c_int), intent(in), optional :: fan_in, domains(:, :)
        type(phaser_options_t), intent(in), optional :: options
        character(kind=c_char, len=NAME_ROOM), target :: label
        integer(c_int), allocatable, target :: packed(:, :)
        type(c_shape) :: grouping
        integer :: status
        code = PHASER_INVALID
        if (present(fan_in)) grouping%fan_in = fan_in
        if (present(domains)) then
            if (size(domains, 2) /= size(handles)) return
            code = PHASER_NO_MEMORY
            allocate (packed, source=domains, stat=status)
            if (status /= 0) return
            grouping%levels = size(packed, 1, c_int)
            if (size(packed) > 0) grouping%domains = c_loc(packed)
        end if
        code = c_create_tree(p, size(handles, 1, c_int), handles, grouping, to_c(options, label))
    end function

    recursive integer(c_int) function phaser_open(p, name, parties, options) result(code)
        type(phaser_t), intent(inout) :: p
        character(len=*), intent(in) :: name
        integer(c_int), intent(in) :: parties
        type(phaser_options_t), intent(in), optional :: options
        character(kind=c_char, len=NAME_ROOM), target :: label
        code = c_open(p, trim(name)//c_null_char, parties, to_c(options, label))
    end function

    recursive type(c_timespec) function deadline_after(timeout_ns) result(deadline)
        integer(c_int64_t), intent(in) :: timeout_ns
        integer(c_int64_t), parameter :: SECOND = 1000000000
        integer(c_int64_t) :: nanoseconds
        deadline = c_timespec()
        if (c_clock_gettime(CLOCK_MONOTONIC, deadline) /= 0 .or. timeout_ns <= 0) return
        nanoseconds = deadline%nanoseconds + mod(timeout_ns, SECOND)
        deadline = c_timespec(deadline%seconds + timeout_ns/SECOND + nanoseconds/SECOND, &
                              mod(nanoseconds, SECOND))
    end function

    ! Ranks count from 0. `absent` lists those that never came, and is empty unless it timed out.
    recursive integer(c_int) function phaser_open_team(p, party, name, rank, size, timeout_ns, &
                                                       absent, options) result(code)
        type(phaser_t), intent(inout) :: p
        type(phaser_party_t), intent(inout) :: party
        character(len=*), intent(in) :: name
        integer(c_int), intent(in) :: rank, size
        integer(c_int64_t), intent(in), optional :: timeout_ns
        integer(c_int), allocatable, intent(out), optional :: absent(:)
        type(phaser_options_t), intent(in), optional :: options
        character(kind=c_char, len=NAME_ROOM), target :: label
        type(c_timespec), target :: deadline
        type(c_ptr) :: limit
        logical(c_bool), allocatable :: missing(:)
        integer :: other, status
        if (present(absent)) allocate (absent(0))
        limit = c_null_ptr
        if (present(timeout_ns)) then
            deadline = deadline_after(timeout_ns)
            limit = c_loc(deadline)
        end if
        code = PHASER_NO_MEMORY
        allocate (missing(size), source=.false._c_bool, stat=status)
        if (status /= 0) return
        code = c_open_team(p, party, trim(name)//c_null_char, rank, size, limit, missing, &
                           to_c(options, label))
        if (present(absent) .and. code == PHASER_TIMED_OUT) &
            absent = pack([(other, other=0, size - 1)], missing)
    end function

    recursive integer(c_int) function phaser_unlink(name) result(code)
        character(len=*), intent(in) :: name
        code = c_unlink(trim(name)//c_null_char)
    end function

    recursive integer(c_size_t) function phaser_memory_size(options) result(bytes)
        type(phaser_options_t), intent(in), optional :: options
        character(kind=c_char, len=NAME_ROOM), target :: label
        bytes = c_memory_size(to_c(options, label))
    end function

    recursive integer(c_int) function phaser_place(p, memory, size, parties, options) result(code)
        type(phaser_t), intent(inout) :: p
        type(c_ptr), value :: memory
        integer(c_size_t), intent(in) :: size
        integer(c_int), intent(in) :: parties
        type(phaser_options_t), intent(in), optional :: options
        character(kind=c_char, len=NAME_ROOM), target :: label
        code = c_place(p, memory, size, parties, to_c(options, label))
    end function

    recursive integer(c_int) function phaser_attach(p, memory, size, options) result(code)
        type(phaser_t), intent(inout) :: p
        type(c_ptr), value :: memory
        integer(c_size_t), intent(in) :: size
        type(phaser_options_t), intent(in), optional :: options
        character(kind=c_char, len=NAME_ROOM), target :: label
        code = c_attach(p, memory, size, to_c(options, label))
    end function

    recursive integer(c_int) function phaser_party_set_name(party, name) result(code)
        type(phaser_party_t), intent(in) :: party
        character(len=*), intent(in) :: name
        code = c_party_set_name(party, trim(name)//c_null_char)
    end function

    recursive logical function phaser_is_terminated(p)
        type(phaser_t), intent(in) :: p
        phaser_is_terminated = c_is_terminated(p)
    end function

    recursive logical function phaser_cancel_requested(cancel)
        type(phaser_cancel_t), intent(in) :: cancel
        phaser_cancel_requested = c_cancel_requested(cancel)
    end function

    recursive type(phaser_t) function phaser_parent(p)
        type(phaser_t), intent(in) :: p
        phaser_parent%handle = c_parent(p)
    end function

    recursive type(phaser_t) function phaser_root(p)
        type(phaser_t), intent(in) :: p
        phaser_root%handle = c_root(p)
    end function

    ! The length is not deferred: gfortran keeps a deferred one in a static variable of the caller.
    recursive function phaser_strerror(code) result(text)
        integer(c_int), intent(in) :: code
        character(len=c_strlen(c_strerror(code))) :: text
        character(kind=c_char), pointer :: letters(:)
        call c_f_pointer(c_strerror(code), letters, [len(text)])
        text = transfer(letters, text)
    end function

    ! Gives the length of the report, or an error and no text.
    recursive integer(c_int) function phaser_describe(p, text) result(length)
        type(phaser_t), intent(in) :: p
        character(len=:), allocatable, intent(out) :: text
        text = ''
        do ! the report can grow between two calls
            length = c_describe(p, text, len(text, c_size_t))
            if (length < len(text)) exit
            text = repeat(' ', length + 1)
        end do
        text = text(:max(length, 0))
    end function

    ! Gives the number of rows, or an error and no rows.
    recursive integer(c_int) function phaser_party_statistics(p, rows) result(count)
        type(phaser_t), intent(in) :: p
        type(phaser_party_stats_t), allocatable, intent(out) :: rows(:)
        type(c_party_stats), allocatable :: native(:)
        character(len=PHASER_MAX_NAME + 1) :: name
        integer :: i
        count = 0
        do ! rows can be added between two calls
            allocate (native(count))
            count = c_party_statistics(p, native, size(native, 1, c_int))
            if (count <= size(native)) exit
            deallocate (native)
        end do
        allocate (rows(max(count, 0)))
        do i = 1, count
            name = transfer(native(i)%name, name)
            rows(i) = phaser_party_stats_t(native(i)%kind, native(i)%thread_id, &
                                           native(i)%times_last, native(i)%cost_ns, &
                                           name(:index(name, c_null_char) - 1))
        end do
    end function

    elemental real(c_double) function phaser_sum_value(sum)
        type(phaser_sum_t), intent(in) :: sum
        phaser_sum_value = c_sum_value(sum)
    end function

    elemental real(c_float) function phaser_sum_float_value(sum)
        type(phaser_sum_t), intent(in) :: sum
        phaser_sum_float_value = c_sum_float_value(sum)
    end function
@sums@