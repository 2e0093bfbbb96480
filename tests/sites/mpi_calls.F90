! calls.F90 for the module phaser_mpi.
#define AT(made) if (chosen == __LINE__) code = made
program mpi_calls
    use, intrinsic :: iso_fortran_env
    use mpi_f08
    use phaser_mpi
    implicit none
    type(phaser_mpi_t) :: p
    type(phaser_mpi_party_t) :: me, watcher, absentee
    real(real64), target :: x = 0, y = 0
    character(len=8) :: argument
    integer :: chosen, code, level

    call get_command_argument(1, argument)
    read (argument, *) chosen
    call MPI_Init_thread(MPI_THREAD_SERIALIZED, level)
    if (phaser_mpi_create(p, MPI_COMM_WORLD) < 0) error stop
    if (phaser_mpi_join(p, me) < 0) error stop
    if (phaser_mpi_join(p, watcher) < 0) error stop
    if (phaser_mpi_join(p, absentee) < 0) error stop

    AT(phaser_mpi_allreduce(me, x, PHASER_SUM))
    AT(phaser_mpi_contribute(me, x, y, PHASER_SUM))
    code = phaser_mpi_signal(watcher)
    AT(phaser_mpi_wait_for(watcher, 3600000000000_int64))
    code = phaser_mpi_wait(watcher)
    error stop phaser_strerror(code)
end program
