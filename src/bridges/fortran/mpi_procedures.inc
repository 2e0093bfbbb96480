    ! Calls that translate their arguments, and neither arrive nor wait.

    recursive integer(c_int) function create_from_integer(p, comm, options) result(code)
        type(phaser_mpi_t), intent(inout) :: p
        integer, intent(in) :: comm
        type(phaser_options_t), intent(in), optional :: options
        character(kind=c_char, len=NAME_ROOM), target :: label
        code = c_create(p, int(comm, c_int), to_c(options, label))
    end function

    recursive integer(c_int) function create_from_f08(p, comm, options) result(code)
        type(phaser_mpi_t), intent(inout) :: p
        type(MPI_Comm), intent(in) :: comm
        type(phaser_options_t), intent(in), optional :: options
        code = create_from_integer(p, comm%MPI_VAL, options)
    end function

    recursive integer(c_int) function phaser_mpi_set_name(party, name) result(code)
        type(phaser_mpi_party_t), intent(in) :: party
        character(len=*), intent(in) :: name
        code = c_set_name(party, trim(name)//c_null_char)
    end function
