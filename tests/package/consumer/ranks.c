/* Counts the ranks. It is also compiled as C++. */
#include <phaser/mpi.h>

int main(void)
{
    int level;
    int ranks;
    MPI_Init_thread(NULL, NULL, MPI_THREAD_SERIALIZED, &level);
    MPI_Comm_size(MPI_COMM_WORLD, &ranks);
    phaser_mpi_t *p;
    phaser_mpi_party_t *me;
    int count = 1;
    if (phaser_mpi_create(&p, MPI_COMM_WORLD, NULL) != 0 || phaser_mpi_join(p, &me) != 0)
        return 1;
    if (phaser_mpi_allreduce(me, &count, &count, 1, PHASER_INT32, PHASER_SUM) != 1)
        return 2;
    return count != ranks || phaser_mpi_leave(me) || phaser_mpi_destroy(p) || MPI_Finalize();
}
