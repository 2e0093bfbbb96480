    ! Calls that translate their arguments, and always go on to a C call that arrives or waits.

    recursive integer(c_int) function phaser_arrive_and_elect(p, elected) result(code)
        type(phaser_t), intent(in) :: p
        logical, intent(out) :: elected
        logical(c_bool) :: native
        native = .false.
        code = c_arrive_and_elect(p, native)
        elected = native
    end function

    recursive integer(c_int) function phaser_await_for(p, phase, timeout_ns, cancel) result(code)
        type(phaser_t), intent(in) :: p
        integer(c_int), intent(in) :: phase
        integer(c_int64_t), intent(in) :: timeout_ns
        type(phaser_cancel_t), intent(in), optional :: cancel
        code = c_await_for(p, phase, timeout_ns, or_none(cancel))
    end function

    recursive integer(c_int) function phaser_wait_for(party, timeout_ns, cancel) result(code)
        type(phaser_party_t), intent(in) :: party
        integer(c_int64_t), intent(in) :: timeout_ns
        type(phaser_cancel_t), intent(in), optional :: cancel
        code = c_wait_for(party, timeout_ns, or_none(cancel))
    end function

    recursive integer(c_int) function phaser_signal_for(party, timeout_ns, cancel) result(code)
        type(phaser_party_t), intent(in) :: party
        integer(c_int64_t), intent(in) :: timeout_ns
        type(phaser_cancel_t), intent(in), optional :: cancel
        code = c_signal_for(party, timeout_ns, or_none(cancel))
    end function
