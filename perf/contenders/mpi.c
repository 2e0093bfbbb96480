/* MPI's own collectives, the usual idiom for MPI with OpenMP, and libphaser_mpi. */
#include "harness.h"

#include <phaser/mpi.h>

#include <omp.h>
#include <stdalign.h>
#include <string.h>

static phaser_mpi_t *bridge;
static phaser_mpi_party_t **parties;

static void sum_ranks(const double *in, double *out)
{
    MPI_Allreduce(in, out, bench_job.size, MPI_DOUBLE, MPI_SUM, MPI_COMM_WORLD);
}

static void barrier(struct bench_worker *w)
{
    while (bench_next(w))
        MPI_Barrier(MPI_COMM_WORLD);
}

static void allreduce(struct bench_worker *w)
{
    while (bench_next(w)) {
        bench_contribute(w);
        sum_ranks(w->in, w->out);
        bench_check_sum(w);
    }
}

/* OpenMP barrier, one thread calls MPI_Allreduce on one double, OpenMP barrier. */
static void idiom(struct bench_worker *w)
{
    static alignas(BENCH_LINE) double mine;
    static alignas(BENCH_LINE) double all;
    while (bench_next(w)) {
        bench_contribute(w);
#pragma omp atomic
        mine += w->in[0];
#pragma omp barrier
#pragma omp master
        {
            sum_ranks(&mine, &all);
            mine = 0;
        }
#pragma omp barrier
        w->out[0] = all;
        bench_check_sum(w);
    }
}

static void setup_bridge(void)
{
    parties = bench_allocate((size_t)bench_job.threads * sizeof(phaser_mpi_party_t *));
    BENCH_REQUIRE(phaser_mpi_create(&bridge, MPI_COMM_WORLD, NULL) == 0);
    for (int i = 0; i < bench_job.threads; i++)
        BENCH_REQUIRE(phaser_mpi_join(bridge, &parties[i]) == 0);
}

static void bridged(struct bench_worker *w)
{
    phaser_mpi_party_t *party = parties[w->id % bench_job.threads];
    while (bench_next(w)) {
        bench_contribute(w);
        BENCH_REQUIRE(phaser_mpi_allreduce(party, w->in, w->out, bench_job.size, PHASER_DOUBLE,
                                           PHASER_SUM) >= 0);
        bench_check_sum(w);
    }
    phaser_mpi_leave(party);
}

int main(int argc, char **argv)
{
    static const struct bench_routine routines[] = {
        {"MPI", "shared", NULL, barrier},
        {"MPI", "allreduce", NULL, allreduce},
        {"MPI+OpenMP", "allreduce", NULL, idiom},
        {"phaser_mpi", "allreduce", setup_bridge, bridged},
        {0},
    };
    int provided, rank;
    /* Higher thread levels cost locks, so each contender asks for the least that it needs. */
    int level = argc > 1 && strcmp(argv[1], "single") == 0     ? MPI_THREAD_SINGLE
                : argc > 1 && strcmp(argv[1], "funneled") == 0 ? MPI_THREAD_FUNNELED
                                                               : MPI_THREAD_SERIALIZED;
    MPI_Init_thread(&argc, &argv, level, &provided);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    bench_open(rank);
    const struct bench_routine *routine = bench_prepare(routines);
#pragma omp parallel num_threads(bench_job.threads)
    routine->loop(bench_enter(omp_get_thread_num()));
    if (bridge)
        BENCH_REQUIRE(phaser_mpi_destroy(bridge) == 0);
    return MPI_Finalize();
}
