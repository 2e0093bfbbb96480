/* The yardsticks: the loop with no barrier, and the least that a barrier can do. */
#include "harness.h"

#include <sched.h>
#include <stdalign.h>
#include <stdatomic.h>
#include <string.h>

static struct flag {
    alignas(BENCH_LINE) atomic_long phase;
} * flags;
static bool splits, yields;

static void setup(void)
{
    flags = bench_allocate((size_t)bench_job.threads * sizeof *flags);
    splits = strcmp(bench_job.feature, "split") == 0;
    yields = strcmp(bench_job.kind, "floor-yield") == 0;
}

/* A barrier that does nothing, for the harness to catch. */
static void broken(struct bench_worker *w)
{
    while (bench_next(w))
        if (splits)
            bench_work(w);
}

static void bare(struct bench_worker *w)
{
    w->watched = w->id;
    broken(w);
}

/* Each thread raises its own flag, and watches everyone else's. */
static void spin_on_flags(struct bench_worker *w)
{
    int first = w->team * bench_job.parties, end = first + bench_job.parties;
    for (long phase = 1; bench_next(w); phase++) {
        /* Publishes this thread's work to the acquiring loads below. */
        atomic_store_explicit(&flags[w->id].phase, phase, memory_order_release);
        if (splits)
            bench_work(w);
        for (int i = first; i < end; i++)
            while (i != w->id &&
                   atomic_load_explicit(&flags[i].phase, memory_order_acquire) < phase)
                yields ? (void)sched_yield() : bench_pause();
    }
}

int main(void)
{
    static const struct bench_routine routines[] = {
        {"bare", NULL, setup, bare},
        {"broken", NULL, setup, broken},
        {"floor", NULL, setup, spin_on_flags},
        {"floor-yield", NULL, setup, spin_on_flags},
        {0},
    };
    return bench_main(routines);
}
