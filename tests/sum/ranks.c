/* Arrays of sums across MPI ranks, by both routes, and longer than the bridge's chunks. */
#include "numbers.h"

#include <phaser/mpi.h>

#include <stdio.h>
#include <stdlib.h>

enum { MANY_SUMS = 1100, TERMS = 12 };

static void expect(bool holds, const char *what)
{
    if (!holds) {
        fprintf(stderr, "failed: %s\n", what);
        MPI_Abort(MPI_COMM_WORLD, EXIT_FAILURE);
    }
}

static phaser_sum_t share_of(int element, int rank, int ranks)
{
    uint64_t seed = (uint64_t)element;
    phaser_sum_t sum = {0};
    for (int i = 0; i < TERMS; i++) {
        double term = element % 2 ? random_double(&seed, 0, 2040) : random_double(&seed, 990, 1010);
        phaser_sum_add(&sum, &term, i % ranks == rank);
    }
    return sum;
}

static void reduce(phaser_mpi_party_t *party, int count, bool blocks)
{
    static phaser_sum_t sums[MANY_SUMS];
    int rank, ranks;
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &ranks);
    for (int i = 0; i < count; i++)
        sums[i] = share_of(i, rank, ranks);
    int result = (blocks ? phaser_mpi_allreduce : phaser_mpi_contribute)(
        party, sums, sums, count, PHASER_EXACT_SUM, PHASER_SUM);
    expect(result >= 0 && (blocks || phaser_mpi_wait(party) >= 0), "the reduction");
    for (int i = 0; i < count; i++) {
        phaser_sum_t all = share_of(i, 0, 1);
        expect(same_bits(phaser_sum_value(&sums[i]), phaser_sum_value(&all)), "the same bits");
    }
}

int main(int argc, char **argv)
{
    int level;
    MPI_Init_thread(&argc, &argv, MPI_THREAD_SERIALIZED, &level);
    phaser_mpi_t *p = NULL;
    phaser_mpi_party_t *party = NULL;
    expect(phaser_mpi_create(&p, MPI_COMM_WORLD, NULL) == 0 && phaser_mpi_join(p, &party) == 0,
           "joining");
    for (int blocks = 0; blocks < 2; blocks++) {
        reduce(party, 1, blocks);
        reduce(party, MANY_SUMS, blocks);
    }
    expect(phaser_mpi_leave(party) == 0 && phaser_mpi_destroy(p) == 0, "leaving");
    return MPI_Finalize();
}
