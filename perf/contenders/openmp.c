/* OpenMP's barrier and reductions, built once by GCC for libgomp and once by Clang for libomp.
 * The whole run is one parallel region. */
#include "harness.h"

#include <omp.h>
#include <stdalign.h>
#include <string.h>

static void barrier(struct bench_worker *w)
{
    while (bench_next(w)) {
#pragma omp barrier
    }
}

/* To give every thread the result with the one barrier that ends `omp for`, three totals take
 * turns: while one is summed, the one before may still be read, and the one after is zeroed. A
 * reduction clause names a variable, hence the macros. */
#define PRAGMA(text) _Pragma(#text)

static alignas(BENCH_LINE) double sum0;
static alignas(BENCH_LINE) double sum1;
static alignas(BENCH_LINE) double sum2;
static alignas(BENCH_LINE) double *sums0, *sums1, *sums2;

/* clang-format off */
#define SCALAR_ROUND(total, following)                                                             \
    if (!bench_next(w))                                                                            \
        return;                                                                                    \
    bench_contribute(w);                                                                           \
    if (w->id == 0)                                                                                \
        (following) = 0;                                                                           \
    PRAGMA(omp for schedule(static) reduction(+ : total))                                          \
    for (int t = 0; t < threads; t++)                                                              \
        (total) += w->in[0];                                                                       \
    w->out[0] = (total);                                                                           \
    bench_check_sum(w)

#define ARRAY_ROUND(total, following)                                                              \
    if (!bench_next(w))                                                                            \
        return;                                                                                    \
    bench_contribute(w);                                                                           \
    memset((following) + from, 0, (to - from) * sizeof(double));                                   \
    PRAGMA(omp for schedule(static) reduction(+ : total[:size])) /* NOLINT */                      \
    for (int t = 0; t < threads; t++)                                                              \
        add(total, w->in, size);                                                                   \
    memcpy(w->out, total, size * sizeof(double));                                                  \
    bench_check_sum(w)
/* clang-format on */

static void reduce_scalar(struct bench_worker *w)
{
    int threads = bench_job.threads;
    for (;;) {
        SCALAR_ROUND(sum0, sum1);
        SCALAR_ROUND(sum1, sum2);
        SCALAR_ROUND(sum2, sum0);
    }
}

static void add(double *restrict total, const double *restrict in, size_t size)
{
    for (size_t i = 0; i < size; i++)
        total[i] += in[i];
}

static void reduce_array(struct bench_worker *w)
{
    int threads = bench_job.threads;
    size_t size = (size_t)bench_job.size;
    size_t from = size * (size_t)w->id / (size_t)threads;
    size_t to = size * (size_t)(w->id + 1) / (size_t)threads;
    for (;;) {
        ARRAY_ROUND(sums0, sums1);
        ARRAY_ROUND(sums1, sums2);
        ARRAY_ROUND(sums2, sums0);
    }
}

static void setup_sums(void)
{
    size_t bytes = (size_t)bench_job.size * sizeof(double);
    sums0 = bench_allocate(bytes);
    sums1 = bench_allocate(bytes);
    sums2 = bench_allocate(bytes);
}

static void allreduce(struct bench_worker *w)
{
    bench_job.size == 1 ? reduce_scalar(w) : reduce_array(w);
}

int main(void)
{
    static const struct bench_routine routines[] = {
        {"openmp", "barrier", NULL, barrier},
        {"openmp", "allreduce", setup_sums, allreduce},
        {0},
    };
    bench_open(0);
    const struct bench_routine *routine = bench_prepare(routines);
#pragma omp parallel num_threads(bench_job.threads)
    {
        BENCH_REQUIRE(omp_get_num_threads() == bench_job.threads);
        routine->loop(bench_enter(omp_get_thread_num()));
    }
    return 0;
}
