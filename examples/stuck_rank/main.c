/* One thread of the last rank gets stuck for three seconds, as on a slow file system.
 *
 *     PHASER_WATCHDOG=1s mpiexec -n 4 stuck_rank
 *
 * One waiting rank names the stuck rank, and that rank names its stuck thread. */
#include <phaser/mpi.h>
#include <support.h>

#include <stdio.h>
#include <unistd.h>

enum { STEPS = 10, STUCK_STEP = 7, STUCK_SECONDS = 3 };

static bool is_last_rank;

static void *write_output(void *party)
{
    for (int step = 0; step < STEPS; step++) {
        if (is_last_rank && step == STUCK_STEP)
            sleep(STUCK_SECONDS);
        check(phaser_mpi_next(party));
    }
    phaser_mpi_leave(party);
    return NULL;
}

static void solve(phaser_mpi_party_t *party)
{
    for (int step = 0; step < STEPS; step++)
        check(phaser_mpi_next(party));
    phaser_mpi_leave(party);
}

static phaser_mpi_party_t *join_as(phaser_mpi_t *phaser, const char *name)
{
    phaser_mpi_party_t *party;
    check(phaser_mpi_join(phaser, &party));
    check(phaser_mpi_set_name(party, name));
    return party;
}

int main(int argc, char **argv)
{
    int level, rank, ranks;
    MPI_Init_thread(&argc, &argv, MPI_THREAD_FUNNELED, &level);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &ranks);
    is_last_rank = rank == ranks - 1;

    phaser_mpi_t *phaser;
    check(phaser_mpi_create(&phaser, MPI_COMM_WORLD, &(phaser_options_t){.name = "step"}));
    phaser_mpi_party_t *solver = join_as(phaser, "solver");
    pthread_t writer = spawn(write_output, join_as(phaser, "writer"));
    solve(solver);
    pthread_join(writer, NULL);
    check(phaser_mpi_destroy(phaser));
    if (rank == 0)
        printf("%d steps done\n", STEPS);
    return MPI_Finalize();
}
