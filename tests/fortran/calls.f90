! Each call reaches its C function with the right arguments. One thread plays every party.
module call_callbacks
    use, intrinsic :: iso_c_binding
    use phaser
    implicit none
contains
    ! Ends the phaser in `context` once the first element of the reduction is the phase's parties.
    logical(c_bool) function end_on_result(phase, parties, context) bind(c)
        integer(c_int), value :: phase, parties
        type(c_ptr), value :: context
        type(phaser_t), pointer :: p
        type(c_ptr) :: address
        integer, pointer :: result
        call c_f_pointer(context, p)
        address = c_null_ptr
        end_on_result = .false.
        if (phaser_reduction(p, address) /= 1) return
        call c_f_pointer(address, result)
        end_on_result = result == 10*phase + parties
    end function
end module

program calls
    use, intrinsic :: iso_c_binding
    use call_callbacks
    use phaser
    use testing
    implicit none

    call anonymous_parties()
    call handles_and_timeouts()
    call timed_signals()
    call abandoned_parties()
    call callbacks()
    call trees()
    call strings()
    call statistics()

contains

    subroutine anonymous_parties()
        type(phaser_t) :: p
        type(phaser_termination_t) :: ending
        logical :: elected
        call expect_code(phaser_arrive(p), PHASER_INVALID, 'a handle that was not made is refused')
        call expect_code(phaser_create(p, 1), 0, 'create needs no options')
        call expect_code(phaser_arrive_and_await(p), 1, 'a lone party advances')
        call expect_code(phaser_register(p), 1, 'register gives the phase')
        call expect_code(phaser_bulk_register(p, 3), 1, 'bulk_register gives the phase')
        call expect_code(phaser_arrive(p), 1, 'arrive gives the phase')
        call expect_code(phaser_bulk_arrive(p, 2), 1, 'bulk_arrive gives the phase')
        call expect_code(phaser_arrive_and_deregister(p), 1, 'deregistering gives the phase')
        call expect_code(phaser_registered_parties(p), 4, 'parties are counted')
        call expect_code(phaser_arrived_parties(p), 3, 'arrivals are counted')
        call expect_code(phaser_unarrived_parties(p), 1, 'the rest are counted')
        call expect_code(phaser_arrive_and_elect(p, elected), 2, 'the last arrival advances')
        call expect(elected, 'the last arrival is elected')
        call expect_code(phaser_await(p, 1), 2, 'a wait for a past phase returns')
        call expect(.not. phaser_is_terminated(p), 'it lives')
        call expect_code(phaser_terminate_with(p, 42), 0, 'it can be ended')
        call expect_code(phaser_terminate(p), 0, 'it can be ended again')
        call expect(phaser_is_terminated(p), 'it has ended')
        call expect_code(phaser_phase(p), PHASER_TERMINATED, 'it has no phase')
        call expect_code(phaser_termination(p, ending), 0, 'the ending can be read')
        call expect(ending%reason == PHASER_REASON_REQUESTED .and. ending%phase == 2 .and. &
                    ending%code == 42, 'the ending is as requested')
        call expect_code(phaser_destroy(p), 0, 'it can be destroyed')
    end subroutine

    subroutine handles_and_timeouts()
        integer(c_int64_t), parameter :: BRIEF = 1000, ENDLESS = huge(BRIEF)
        type(phaser_t) :: p
        type(phaser_party_t) :: me, producer
        type(phaser_cancel_t) :: cancel
        call expect_code(phaser_create(p, 0), 0, 'a phaser may start empty')
        call expect_code(phaser_join(p, PHASER_SIGNAL_WAIT, me), 0, 'join gives the phase')
        call expect_code(phaser_join(p, PHASER_SIGNAL_ONLY, producer), 0, 'join takes a mode')
        call expect_code(phaser_wait(producer), PHASER_INVALID, 'the mode holds')
        call expect_code(phaser_signal(me), 0, 'signal gives the phase')
        call expect_code(phaser_wait_for(me, BRIEF), PHASER_TIMED_OUT, 'a party times out')
        call expect_code(phaser_await_for(p, 0, BRIEF), PHASER_TIMED_OUT, 'an await times out')
        call expect_code(phaser_cancel_create(cancel), 0, 'a token can be made')
        call expect(.not. phaser_cancel_requested(cancel), 'a new token is not cancelled')
        call expect_code(phaser_cancel_request(cancel), 0, 'a token can be cancelled')
        call expect(phaser_cancel_requested(cancel), 'the token is cancelled')
        call expect_code(phaser_wait_for(me, ENDLESS, cancel), PHASER_CANCELLED, 'it ends a wait')
        call expect_code(phaser_await_for(p, 0, ENDLESS, cancel), PHASER_CANCELLED, 'and an await')
        call expect_code(phaser_cancel_destroy(cancel), 0, 'a token can be destroyed')
        call expect_code(phaser_leave(producer), 0, 'a party can leave')
        call expect_code(phaser_wait(me), 1, 'the wait can be repeated')
        call expect_code(phaser_next(me), 2, 'next advances')
        call expect_code(phaser_party_phase(me), 2, 'the party has moved on')
        call expect_code(phaser_destroy(p), 0, 'destroy frees the handles')
    end subroutine

    subroutine timed_signals()
        integer(c_int64_t), parameter :: BRIEF = 1000, ENDLESS = huge(BRIEF)
        type(phaser_t) :: p
        type(phaser_party_t) :: producer, consumer
        type(phaser_cancel_t) :: cancel
        integer :: made, code
        call expect_code(phaser_create(p, 0, phaser_options_t(max_lead=1)), 0, 'create')
        call expect_code(phaser_join(p, PHASER_SIGNAL_ONLY, producer), 0, 'join')
        call expect_code(phaser_join(p, PHASER_WAIT_ONLY, consumer), 0, 'join')
        do made = 0, 2
            code = phaser_signal_for(producer, BRIEF)
            if (code /= made) exit
        end do
        call expect_code(code, PHASER_TIMED_OUT, 'a signal that is held back times out')
        call expect_code(phaser_cancel_create(cancel), 0, 'create')
        call expect_code(phaser_cancel_request(cancel), 0, 'cancel')
        call expect_code(phaser_signal_for(producer, ENDLESS, cancel), PHASER_CANCELLED, &
                         'or is cancelled')
        call expect_code(phaser_wait(consumer), 1, 'the consumer catches up')
        call expect_code(phaser_signal_for(producer, ENDLESS), made, 'neither signal was made')
        call expect_code(phaser_party_destroy(producer), 0, 'a party can be destroyed')
        call expect_code(phaser_registered_parties(p), 0, 'and has then left')
        call expect_code(phaser_cancel_destroy(cancel), 0, 'destroy')
        call expect_code(phaser_destroy(p), 0, 'destroy')
    end subroutine

    subroutine abandoned_parties()
        type(phaser_t) :: root, child
        type(phaser_termination_t) :: ending
        call expect_code(phaser_create(root, 1), 0, 'create')
        call expect_code(phaser_create(child, 2, phaser_options_t(parent=root)), 0, 'create')
        call expect_code(phaser_destroy(child), 0, 'a child goes with its parties')
        call expect_code(phaser_arrive_and_await(root), PHASER_TERMINATED, 'a wait for them ends')
        call expect_code(phaser_termination(root, ending), 0, 'the ending can be read')
        call expect_code(ending%reason, PHASER_REASON_ABANDONED, 'it says why')
        call expect_code(phaser_destroy(root), 0, 'destroy')
    end subroutine

    subroutine callbacks()
        type(phaser_t), target :: p
        type(phaser_party_t) :: me
        integer :: total
        total = 0
        call expect_code(phaser_create(p, 0, phaser_options_t(on_advance=end_on_result, &
                                                              context=c_loc(p))), 0, 'create')
        call expect_code(phaser_join(p, PHASER_SIGNAL_WAIT, me), 0, 'join')
        call expect_code(phaser_allreduce(me, 11, total, PHASER_SUM), 1, 'the callback lets it run')
        call expect_code(phaser_allreduce(me, total, PHASER_SUM), PHASER_TERMINATED, 'or ends it')
        call expect_code(phaser_destroy(p), 0, 'destroy')
    end subroutine

    subroutine trees()
        integer, parameter :: sockets(2, 4) = reshape([0, 9, 1, 9, 0, 9, 1, 9], [2, 4])
        type(phaser_t) :: root, child, found
        type(phaser_party_t) :: parties(8)
        call expect_code(phaser_create_tree(root, parties, domains=sockets), PHASER_INVALID, &
                         'a tree needs domains for every party')
        call expect_code(phaser_create_tree(root, parties(::2), domains=sockets(:1, :)), 0, &
                         'a tree takes sections')
        call expect_code(phaser_signal(parties(1)), 0, 'the first party signals')
        call expect_code(phaser_signal(parties(5)), 0, 'its neighbour in the domain signals')
        call expect_code(phaser_arrived_parties(root), 1, 'their domain has arrived')
        call expect_code(phaser_destroy(root), 0, 'destroy')

        call expect_code(phaser_create_tree(root, parties, fan_in=2), 0, 'a tree takes a fan-in')
        call expect_code(phaser_registered_parties(root), 2, 'the fan-in holds')
        call expect_code(phaser_create(child, 1, phaser_options_t(parent=root)), 0, 'a child')
        found = phaser_parent(child)
        call expect(c_associated(found%handle, root%handle), 'it has a parent')
        found = phaser_root(root)
        call expect(c_associated(found%handle, root%handle), 'a root is its own root')
        call expect_code(phaser_destroy(child), 0, 'destroy')
        call expect_code(phaser_destroy(root), 0, 'destroy')
    end subroutine

    subroutine strings()
        type(phaser_t) :: p
        type(phaser_party_t) :: me
        character(len=:), allocatable :: text
        character(len=300) :: padded
        call expect_code(phaser_describe(p, text), PHASER_INVALID, 'describe passes errors on')
        call expect_code(len(text), 0, 'and gives no text')
        text = phaser_strerror(PHASER_TERMINATED)
        call expect(len(text) > 10 .and. len(text) == len_trim(text), 'a message has its length')
        call expect(text /= phaser_strerror(PHASER_BUSY), 'messages differ')
        call expect(index(text, c_null_char) == 0, 'a message has no null')

        padded = repeat('x', PHASER_MAX_NAME + 1)
        call expect_code(phaser_create(p, 0, phaser_options_t(name=padded)), PHASER_INVALID, &
                         'a name that is too long is refused')
        call expect_code(phaser_create(p, 0, phaser_options_t(name='ocean')), 0, 'create')
        call expect_code(phaser_join(p, PHASER_SIGNAL_WAIT, me), 0, 'join')
        padded = repeat('y', PHASER_MAX_NAME)
        call expect_code(phaser_party_set_name(me, padded), 0, 'trailing blanks do not count')
        call expect(phaser_describe(p, text) > PHASER_MAX_NAME, 'describe gives the length')
        call expect(index(text, 'ocean') > 0 .and. index(text, trim(padded)) > 0, 'and the names')
        call expect(index(text, c_null_char) == 0, 'a report has no null')
        call expect_code(phaser_destroy(p), 0, 'destroy')
    end subroutine

    subroutine statistics()
        type(phaser_t) :: p
        type(phaser_party_t) :: parties(2)
        type(phaser_stats_t) :: totals
        type(phaser_party_stats_t), allocatable :: rows(:)
        call expect_code(phaser_party_statistics(p, rows), PHASER_INVALID, 'errors are passed on')
        call expect_code(size(rows), 0, 'with no rows')
        call expect_code(phaser_create_tree(p, parties, &
                                            options=phaser_options_t(statistics=.true.)), &
                         0, 'create')
        call expect_code(phaser_party_set_name(parties(2), 'late'), 0, 'name')
        call expect_code(phaser_signal(parties(1)), 0, 'signal')
        call expect_code(phaser_wait_for(parties(1), 1000000_c_int64_t), PHASER_TIMED_OUT, 'wait')
        call expect_code(phaser_next(parties(2)), 1, 'next')
        call expect_code(phaser_statistics(p, totals), 0, 'the totals can be read')
        call expect(totals%phases == 1 .and. totals%gave_up == 1 .and. sum(totals%histogram) == 1, &
                    'they count the phase and the wait')
        call expect_code(phaser_party_statistics(p, rows), 2, 'each party has a row')
        call expect(all(rows%times_last == merge(1, 0, rows%name == 'late')) .and. &
                    count(rows%name == '') == 1, 'the rows name who came last')
        call expect_code(phaser_destroy(p), 0, 'destroy')
    end subroutine
end program
