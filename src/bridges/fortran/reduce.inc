    ! Reductions of @declaration@, of any rank. The compiler packs a section with gaps.
    recursive integer(c_int) function allreduce_@name@(party, in, out, op) result(code)
        type(@prefix@_party_t), value :: party
        @declaration@, intent(in), contiguous, target :: in(..)
        @declaration@, intent(inout), contiguous, target :: out(..)
        integer(c_int), value :: op
        integer(COUNT_KIND) :: count
        count = count_of(size(in, kind=c_size_t), size(out, kind=c_size_t), @parts@, @takes_op@)
        code = c_allreduce(party, c_loc(in), c_loc(out), count, @c_type@, op)
    end function

    recursive integer(c_int) function allreduce_in_place_@name@(party, data, op) result(code)
        type(@prefix@_party_t), value :: party
        @declaration@, intent(inout), contiguous, target :: data(..)
        integer(c_int), value :: op
        integer(COUNT_KIND) :: count
        count = count_of(size(data, kind=c_size_t), size(data, kind=c_size_t), &
                         @parts@, @takes_op@)
        code = c_allreduce(party, c_loc(data), c_loc(data), count, @c_type@, op)
    end function

    ! A later wait writes `out`, so it must not be a temporary. As a pointer it is never copied, and
    ! the compiler insists on a target.
    recursive integer(c_int) function contribute_@name@(party, in, out, op) result(code)
        type(@prefix@_party_t), value :: party
        @declaration@, intent(in), contiguous, target :: in(..)
        @declaration@, intent(in), pointer :: out(..)
        integer(c_int), value :: op
        integer(COUNT_KIND) :: count
        logical :: can_fill
        code = PHASER_INVALID
        if (.not. associated(out)) return
        can_fill = has_no_gaps(out, storage_size(in))
        count = count_of(size(in, kind=c_size_t), size(out, kind=c_size_t), @parts@, &
                         can_fill .and. @takes_op@)
        code = c_contribute(party, c_loc(in), c_loc(out), count, @c_type@, op)
    end function
