/* A user's MPI program, in which rank 1 is late at every step. */
#include <phaser/mpi.h>

#include <unistd.h>

enum { STEPS = 4, DELAY_US = 50000 };

int main(int argc, char **argv)
{
    int provided, rank;
    MPI_Init_thread(&argc, &argv, MPI_THREAD_SERIALIZED, &provided);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    phaser_mpi_t *phaser;
    phaser_mpi_party_t *party;
    if (phaser_mpi_create(&phaser, MPI_COMM_WORLD, &(phaser_options_t){.name = "step"}) != 0 ||
        phaser_mpi_join(phaser, &party) != 0)
        return 1;
    for (int step = 0; step < STEPS; step++) {
        if (rank == 1)
            usleep(DELAY_US);
        phaser_mpi_next(party); /* computed */
    }
    if (phaser_mpi_leave(party) < 0 || phaser_mpi_finish(phaser) < 0 ||
        phaser_mpi_destroy(phaser) < 0)
        return 1;
    return MPI_Finalize();
}
