    ! The calls that need no translation. A program calls the C functions directly.
    public :: phaser_mpi_finish, phaser_mpi_destroy, phaser_mpi_progress, phaser_mpi_terminate_with
    public :: phaser_mpi_termination, phaser_mpi_join, phaser_mpi_leave, phaser_mpi_signal
    public :: phaser_mpi_wait, phaser_mpi_next, phaser_mpi_abstain, phaser_mpi_contributors
    interface
        integer(c_int) function phaser_mpi_finish(p) bind(c)
            import
            type(phaser_mpi_t), value :: p
        end function
        integer(c_int) function phaser_mpi_destroy(p) bind(c)
            import
            type(phaser_mpi_t), value :: p
        end function
        integer(c_int) function phaser_mpi_progress(p) bind(c)
            import
            type(phaser_mpi_t), value :: p
        end function
        integer(c_int) function phaser_mpi_terminate_with(p, code) bind(c)
            import
            type(phaser_mpi_t), value :: p
            integer(c_int), value :: code
        end function
        integer(c_int) function phaser_mpi_termination(p, out, rank) bind(c)
            import
            type(phaser_mpi_t), value :: p
            type(phaser_termination_t), intent(inout) :: out
            integer(c_int), intent(inout), optional :: rank
        end function
        integer(c_int) function phaser_mpi_join(p, party) bind(c)
            import
            type(phaser_mpi_t), value :: p
            type(phaser_mpi_party_t), intent(inout) :: party
        end function
        integer(c_int) function phaser_mpi_leave(party) bind(c)
            import
            type(phaser_mpi_party_t), value :: party
        end function
        integer(c_int) function phaser_mpi_signal(party) bind(c)
            import
            type(phaser_mpi_party_t), value :: party
        end function
        integer(c_int) function phaser_mpi_wait(party) bind(c)
            import
            type(phaser_mpi_party_t), value :: party
        end function
        integer(c_int) function phaser_mpi_next(party) bind(c)
            import
            type(phaser_mpi_party_t), value :: party
        end function
        integer(c_int) function phaser_mpi_abstain(party) bind(c)
            import
            type(phaser_mpi_party_t), value :: party
        end function
        integer(c_int) function phaser_mpi_contributors(party) bind(c)
            import
            type(phaser_mpi_party_t), value :: party
        end function
    end interface

    ! The calls behind the module's own procedures.
    interface
        integer(c_int) function c_create(p, comm, options) &
                bind(c, name='phaser_fortran_mpi_create')
            import
            type(phaser_mpi_t), intent(inout) :: p
            integer(c_int), value :: comm
            type(c_options), intent(in) :: options
        end function
        integer(c_int) function c_set_name(party, name) bind(c, name='phaser_mpi_set_name')
            import
            type(phaser_mpi_party_t), value :: party
            character(kind=c_char), intent(in) :: name(*)
        end function
        integer(c_int) function c_wait_for(party, timeout_ns, cancel) &
                bind(c, name='phaser_mpi_wait_for')
            import
            type(phaser_mpi_party_t), value :: party
            integer(c_int64_t), value :: timeout_ns
            type(phaser_cancel_t), value :: cancel
        end function
        integer(c_int) function c_allreduce(party, in, out, count, type, op) &
                bind(c, name='phaser_mpi_allreduce')
            import
            type(phaser_mpi_party_t), value :: party
            type(c_ptr), value :: in, out
            integer(c_int), value :: count, type, op
        end function
        integer(c_int) function c_contribute(party, in, out, count, type, op) &
                bind(c, name='phaser_mpi_contribute')
            import
            type(phaser_mpi_party_t), value :: party
            type(c_ptr), value :: in, out
            integer(c_int), value :: count, type, op
        end function
    end interface
