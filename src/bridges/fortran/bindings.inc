    ! The calls that need no translation. A program calls the C functions directly.
    public :: phaser_destroy, phaser_register, phaser_bulk_register, phaser_arrive
    public :: phaser_bulk_arrive, phaser_arrive_and_deregister, phaser_arrive_and_await
    public :: phaser_await, phaser_terminate, phaser_terminate_with, phaser_termination
    public :: phaser_phase, phaser_registered_parties, phaser_arrived_parties
    public :: phaser_unarrived_parties, phaser_join, phaser_leave, phaser_signal, phaser_wait
    public :: phaser_next, phaser_party_phase, phaser_cancel_create, phaser_cancel_destroy
    public :: phaser_cancel_request, phaser_reduction, phaser_statistics
    public :: phaser_dead_peers, phaser_party_destroy, phaser_abstain, phaser_contributors
    public :: phaser_reduction_info, phaser_sum_merge, phaser_allreduce_sum
    interface
        integer(c_int) function phaser_destroy(p) bind(c)
            import
            type(phaser_t), value :: p
        end function
        integer(c_int) function phaser_register(p) bind(c)
            import
            type(phaser_t), value :: p
        end function
        integer(c_int) function phaser_bulk_register(p, parties) bind(c)
            import
            type(phaser_t), value :: p
            integer(c_int), value :: parties
        end function
        integer(c_int) function phaser_arrive(p) bind(c)
            import
            type(phaser_t), value :: p
        end function
        integer(c_int) function phaser_bulk_arrive(p, parties) bind(c)
            import
            type(phaser_t), value :: p
            integer(c_int), value :: parties
        end function
        integer(c_int) function phaser_arrive_and_deregister(p) bind(c)
            import
            type(phaser_t), value :: p
        end function
        integer(c_int) function phaser_arrive_and_await(p) bind(c)
            import
            type(phaser_t), value :: p
        end function
        integer(c_int) function phaser_await(p, phase) bind(c)
            import
            type(phaser_t), value :: p
            integer(c_int), value :: phase
        end function
        integer(c_int) function phaser_terminate(p) bind(c)
            import
            type(phaser_t), value :: p
        end function
        integer(c_int) function phaser_terminate_with(p, code) bind(c)
            import
            type(phaser_t), value :: p
            integer(c_int), value :: code
        end function
        integer(c_int) function phaser_termination(p, out) bind(c)
            import
            type(phaser_t), value :: p
            type(phaser_termination_t), intent(inout) :: out
        end function
        integer(c_int) function phaser_phase(p) bind(c)
            import
            type(phaser_t), value :: p
        end function
        integer(c_int) function phaser_registered_parties(p) bind(c)
            import
            type(phaser_t), value :: p
        end function
        integer(c_int) function phaser_arrived_parties(p) bind(c)
            import
            type(phaser_t), value :: p
        end function
        integer(c_int) function phaser_unarrived_parties(p) bind(c)
            import
            type(phaser_t), value :: p
        end function
        integer(c_int) function phaser_join(p, mode, party) bind(c)
            import
            type(phaser_t), value :: p
            integer(c_int), value :: mode
            type(phaser_party_t), intent(inout) :: party
        end function
        integer(c_int) function phaser_leave(party) bind(c)
            import
            type(phaser_party_t), value :: party
        end function
        integer(c_int) function phaser_party_destroy(party) bind(c)
            import
            type(phaser_party_t), value :: party
        end function
        integer(c_int) function phaser_abstain(party) bind(c)
            import
            type(phaser_party_t), value :: party
        end function
        integer(c_int) function phaser_contributors(party) bind(c)
            import
            type(phaser_party_t), value :: party
        end function
        integer(c_int) function phaser_signal(party) bind(c)
            import
            type(phaser_party_t), value :: party
        end function
        integer(c_int) function phaser_wait(party) bind(c)
            import
            type(phaser_party_t), value :: party
        end function
        integer(c_int) function phaser_next(party) bind(c)
            import
            type(phaser_party_t), value :: party
        end function
        integer(c_int) function phaser_party_phase(party) bind(c)
            import
            type(phaser_party_t), value :: party
        end function
        integer(c_int) function phaser_cancel_create(cancel) bind(c)
            import
            type(phaser_cancel_t), intent(inout) :: cancel
        end function
        integer(c_int) function phaser_cancel_destroy(cancel) bind(c)
            import
            type(phaser_cancel_t), value :: cancel
        end function
        integer(c_int) function phaser_cancel_request(cancel) bind(c)
            import
            type(phaser_cancel_t), value :: cancel
        end function
        integer(c_int) function phaser_reduction(p, data) bind(c)
            import
            type(phaser_t), value :: p
            type(c_ptr), intent(inout) :: data
        end function
        integer(c_int) function phaser_reduction_info(p, info) bind(c)
            import
            type(phaser_t), value :: p
            type(phaser_reduction_info_t), intent(inout) :: info
        end function
        integer(c_int) function phaser_statistics(p, out) bind(c)
            import
            type(phaser_t), value :: p
            type(phaser_stats_t), intent(inout) :: out
        end function
        integer(c_int) function phaser_dead_peers(p, process_ids, capacity) bind(c)
            import
            type(phaser_t), value :: p
            integer(c_int), intent(inout) :: process_ids(*)
            integer(c_int), value :: capacity
        end function
        integer(c_int) function phaser_sum_merge(sum, other) bind(c)
            import
            type(phaser_sum_t), intent(inout) :: sum
            type(phaser_sum_t), intent(in) :: other
        end function
        integer(c_int) function phaser_allreduce_sum(party, mine, out) bind(c)
            import
            type(phaser_party_t), value :: party
            type(phaser_sum_t), intent(in) :: mine
            real(c_double), intent(inout) :: out
        end function
    end interface

    ! The calls behind the module's own procedures.
    interface
        integer(c_int) function c_create(p, parties, options) bind(c, name='phaser_create')
            import
            type(phaser_t), intent(inout) :: p
            integer(c_int), value :: parties
            type(c_options), intent(in) :: options
        end function
        integer(c_int) function c_create_tree(p, parties, handles, shape, options) &
                bind(c, name='phaser_create_tree')
            import
            type(phaser_t), intent(inout) :: p
            integer(c_int), value :: parties
            type(phaser_party_t), intent(inout) :: handles(*)
            type(c_shape), intent(in) :: shape
            type(c_options), intent(in) :: options
        end function
        integer(c_int) function c_arrive_and_elect(p, elected) &
                bind(c, name='phaser_arrive_and_elect')
            import
            type(phaser_t), value :: p
            logical(c_bool), intent(inout) :: elected
        end function
        integer(c_int) function c_await_for(p, phase, timeout_ns, cancel) &
                bind(c, name='phaser_await_for')
            import
            type(phaser_t), value :: p
            integer(c_int), value :: phase
            integer(c_int64_t), value :: timeout_ns
            type(phaser_cancel_t), value :: cancel
        end function
        integer(c_int) function c_wait_for(party, timeout_ns, cancel) &
                bind(c, name='phaser_wait_for')
            import
            type(phaser_party_t), value :: party
            integer(c_int64_t), value :: timeout_ns
            type(phaser_cancel_t), value :: cancel
        end function
        integer(c_int) function c_signal_for(party, timeout_ns, cancel) &
                bind(c, name='phaser_signal_for')
            import
            type(phaser_party_t), value :: party
            integer(c_int64_t), value :: timeout_ns
            type(phaser_cancel_t), value :: cancel
        end function
        integer(c_int) function c_party_set_name(party, name) bind(c, name='phaser_party_set_name')
            import
            type(phaser_party_t), value :: party
            character(kind=c_char), intent(in) :: name(*)
        end function
        integer(c_int) function c_allreduce(party, in, out, count, type, op) &
                bind(c, name='phaser_allreduce_large')
            import
            type(phaser_party_t), value :: party
            type(c_ptr), value :: in, out
            integer(c_size_t), value :: count
            integer(c_int), value :: type, op
        end function
        integer(c_int) function c_contribute(party, in, out, count, type, op) &
                bind(c, name='phaser_contribute_large')
            import
            type(phaser_party_t), value :: party
            type(c_ptr), value :: in, out
            integer(c_size_t), value :: count
            integer(c_int), value :: type, op
        end function
        integer(c_int) function c_add_double(sum, values, count) bind(c, name='phaser_sum_add')
            import
            type(phaser_sum_t), intent(inout) :: sum
            real(c_double), intent(in) :: values(*)
            integer(c_size_t), value :: count
        end function
        integer(c_int) function c_add_double_products(sum, x, y, count) &
                bind(c, name='phaser_sum_add_products')
            import
            type(phaser_sum_t), intent(inout) :: sum
            real(c_double), intent(in) :: x(*), y(*)
            integer(c_size_t), value :: count
        end function
        pure real(c_double) function c_sum_value(sum) bind(c, name='phaser_sum_value')
            import
            type(phaser_sum_t), intent(in) :: sum
        end function
        integer(c_int) function c_add_float(sum, values, count) &
                bind(c, name='phaser_sum_add_floats')
            import
            type(phaser_sum_t), intent(inout) :: sum
            real(c_float), intent(in) :: values(*)
            integer(c_size_t), value :: count
        end function
        integer(c_int) function c_add_float_products(sum, x, y, count) &
                bind(c, name='phaser_sum_add_float_products')
            import
            type(phaser_sum_t), intent(inout) :: sum
            real(c_float), intent(in) :: x(*), y(*)
            integer(c_size_t), value :: count
        end function
        pure real(c_float) function c_sum_float_value(sum) bind(c, name='phaser_sum_float_value')
            import
            type(phaser_sum_t), intent(in) :: sum
        end function
        logical(c_bool) function c_is_terminated(p) bind(c, name='phaser_is_terminated')
            import
            type(phaser_t), value :: p
        end function
        logical(c_bool) function c_cancel_requested(cancel) bind(c, name='phaser_cancel_requested')
            import
            type(phaser_cancel_t), value :: cancel
        end function
        type(c_ptr) function c_parent(p) bind(c, name='phaser_parent')
            import
            type(phaser_t), value :: p
        end function
        type(c_ptr) function c_root(p) bind(c, name='phaser_root')
            import
            type(phaser_t), value :: p
        end function
        pure type(c_ptr) function c_strerror(code) bind(c, name='phaser_strerror')
            import
            integer(c_int), value :: code
        end function
        integer(c_int) function c_describe(p, buffer, size) bind(c, name='phaser_describe')
            import
            type(phaser_t), value :: p
            character(kind=c_char), intent(inout) :: buffer(*)
            integer(c_size_t), value :: size
        end function
        integer(c_int) function c_party_statistics(p, rows, capacity) &
                bind(c, name='phaser_party_statistics')
            import
            type(phaser_t), value :: p
            type(c_party_stats), intent(inout) :: rows(*)
            integer(c_int), value :: capacity
        end function
        integer(c_int) function c_open(p, name, parties, options) bind(c, name='phaser_open')
            import
            type(phaser_t), intent(inout) :: p
            character(kind=c_char), intent(in) :: name(*)
            integer(c_int), value :: parties
            type(c_options), intent(in) :: options
        end function
        integer(c_int) function c_open_team(p, party, name, rank, size, deadline, absent, options) &
                bind(c, name='phaser_open_team')
            import
            type(phaser_t), intent(inout) :: p
            type(phaser_party_t), intent(inout) :: party
            character(kind=c_char), intent(in) :: name(*)
            integer(c_int), value :: rank, size
            type(c_ptr), value :: deadline
            logical(c_bool), intent(inout) :: absent(*)
            type(c_options), intent(in) :: options
        end function
        integer(c_int) function c_unlink(name) bind(c, name='phaser_unlink')
            import
            character(kind=c_char), intent(in) :: name(*)
        end function
        integer(c_size_t) function c_memory_size(options) bind(c, name='phaser_memory_size')
            import
            type(c_options), intent(in) :: options
        end function
        integer(c_int) function c_place(p, memory, size, parties, options) &
                bind(c, name='phaser_place')
            import
            type(phaser_t), intent(inout) :: p
            type(c_ptr), value :: memory
            integer(c_size_t), value :: size
            integer(c_int), value :: parties
            type(c_options), intent(in) :: options
        end function
        integer(c_int) function c_attach(p, memory, size, options) bind(c, name='phaser_attach')
            import
            type(phaser_t), intent(inout) :: p
            type(c_ptr), value :: memory
            integer(c_size_t), value :: size
            type(c_options), intent(in) :: options
        end function
        integer(c_int) function c_clock_gettime(clock, time) bind(c, name='clock_gettime')
            import
            integer(c_int), value :: clock
            type(c_timespec), intent(inout) :: time
        end function
        pure integer(c_size_t) function c_strlen(text) bind(c, name='strlen')
            import
            type(c_ptr), value :: text
        end function
    end interface
