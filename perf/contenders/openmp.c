/* OpenMP's barrier and reductions, built once by GCC for libgomp and once by Clang for libomp.
 * Each team is one parallel region. */
#include "harness.h"

#include <omp.h>
#include <pthread.h>
#include <stdalign.h>
#include <string.h>

static void barrier(struct bench_worker *w)
{
    while (bench_next(w)) {
#pragma omp barrier
    }
}

/* To give every thread the result with only the barrier that ends `omp for`, three totals take
 * turns: while one is summed, the one before may still be read, and the one after is zeroed. */
static alignas(BENCH_LINE) double sum0;
static alignas(BENCH_LINE) double sum1;
static alignas(BENCH_LINE) double sum2;
static alignas(BENCH_LINE) double *sums[3];

/* A scalar reduction names its variable, hence the macro. */
#define PRAGMA(text) _Pragma(#text)
/* clang-format off */
#define SCALAR_ROUND(total, following)                                                             \
    if (!bench_next(w))                                                                            \
        return;                                                                                    \
    bench_contribute(w);                                                                           \
    if (w->id == 0)                                                                                \
        (following) = 0;                                                                           \
    PRAGMA(omp for schedule(static) reduction(+ : total)) /* NOLINT: a clause takes a name */      \
    for (int t = 0; t < bench_job.threads; t++)                                                    \
        (total) += w->in[0];                                                                       \
    w->out[0] = (total);                                                                           \
    bench_check_sum(w)
/* clang-format on */

static void reduce_scalar(struct bench_worker *w)
{
    for (;;) {
        SCALAR_ROUND(sum0, sum1);
        SCALAR_ROUND(sum1, sum2);
        SCALAR_ROUND(sum2, sum0);
    }
}

/* Not inlined, because GCC frees the private copy only when the function returns. */
__attribute__((noinline)) static void add_array(double *total, const double *in, size_t size)
{
#pragma omp for schedule(static) reduction(+ : total[:size])
    for (int t = 0; t < bench_job.threads; t++)
        for (size_t i = 0; i < size; i++)
            total[i] += in[i];
}

static void reduce_array(struct bench_worker *w)
{
    size_t size = (size_t)bench_job.size, threads = (size_t)bench_job.threads;
    size_t from = size * (size_t)w->id / threads, to = size * (size_t)(w->id + 1) / threads;
    for (int turn = 0; bench_next(w); turn = (turn + 1) % 3) {
        bench_contribute(w);
        memset(sums[(turn + 1) % 3] + from, 0, (to - from) * sizeof(double));
        add_array(sums[turn], w->in, size);
        memcpy(w->out, sums[turn], size * sizeof(double));
        bench_check_sum(w);
    }
}

static void setup_sums(void)
{
    for (int turn = 0; turn < 3; turn++)
        sums[turn] = bench_allocate((size_t)bench_job.size * sizeof(double));
}

static void allreduce(struct bench_worker *w)
{
    bench_job.size == 1 ? reduce_scalar(w) : reduce_array(w);
}

static const struct bench_routine *routine;

static void *run_team(void *first_thread)
{
    int first = *(int *)first_thread;
#pragma omp parallel num_threads(bench_job.parties)
    {
        BENCH_REQUIRE(omp_get_num_threads() == bench_job.parties);
        routine->loop(bench_enter(first + omp_get_thread_num()));
    }
    return NULL;
}

/* The main thread leads the first team, and starts a thread to lead each of the others. */
static void run_teams(void)
{
    struct leader {
        pthread_t handle;
        int first_thread;
    } *leaders = bench_allocate((size_t)bench_job.teams * sizeof *leaders);
    for (int team = 1; team < bench_job.teams; team++) {
        struct leader *leader = &leaders[team];
        leader->first_thread = team * bench_job.parties;
        BENCH_REQUIRE(pthread_create(&leader->handle, NULL, run_team, &leader->first_thread) == 0);
    }
    run_team(&leaders[0].first_thread);
    for (int team = 1; team < bench_job.teams; team++)
        pthread_join(leaders[team].handle, NULL);
}

int main(void)
{
    static const struct bench_routine routines[] = {
        {"openmp", "barrier", NULL, barrier},
        {"openmp", "allreduce", setup_sums, allreduce},
        {0},
    };
    bench_open(0);
    BENCH_REQUIRE(omp_get_max_threads() > 0); /* starts the runtime before the clock does */
    routine = bench_prepare(routines);
    run_teams();
    return 0;
}
