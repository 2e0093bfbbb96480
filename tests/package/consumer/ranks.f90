! Counts the ranks.
program count_ranks
    use mpi_f08
    use phaser_mpi
    implicit none
    type(phaser_mpi_t) :: p
    type(phaser_mpi_party_t) :: me
    integer :: level, ranks, total = 1

    call MPI_Init_thread(MPI_THREAD_SERIALIZED, level)
    call MPI_Comm_size(MPI_COMM_WORLD, ranks)
    if (phaser_mpi_create(p, MPI_COMM_WORLD) /= 0) stop 1
    if (phaser_mpi_join(p, me) /= 0) stop 2
    if (phaser_mpi_allreduce(me, total, PHASER_SUM) /= 1) stop 3
    if (total /= ranks) stop 4
    if (phaser_mpi_leave(me) /= 0) stop 5
    if (phaser_mpi_destroy(p) /= 0) stop 6
    call MPI_Finalize()
end program
