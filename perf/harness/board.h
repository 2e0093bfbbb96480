/* What the workers of a job share, in a file mapping so that they may be in several processes.
 * It starts as zeroes. During a sample, each phase writes only the worker's own record. */
#ifndef BENCH_BOARD_H
#define BENCH_BOARD_H

#include "harness.h"

#include <stdalign.h>
#include <stdatomic.h>
#include <stdint.h>

/* A sample runs its legs back to back. The traced leg reads the clock in every phase, which is
 * why the mean comes from another one. */
enum leg { LEG_WARM, LEG_TIMED, LEG_TRACED, LEGS };

enum placement {
    PLACE_FREE,
    PLACE_PINNED,
    PLACE_ONE_CPU,
    PLACE_STACKED,    /* on one CPU for the first phase, and then free */
    PLACE_UNTIL_APART /* the same, but what is timed is how long two workers stay together */
};

/* The board has room for this many, so that a runner's teams may differ in size. */
enum { MAX_WORKERS = 1 << 14 };

/* Phase times are counted in buckets 2^(1/16) wide, from 1 ns to 18 minutes. */
enum { BUCKETS_PER_OCTAVE = 16, BUCKETS = 40 * BUCKETS_PER_OCTAVE };

/* One line of stdin. Work is in steps of the compute loop. */
struct order {
    int64_t placement;
    int64_t leg_ns[LEGS];
    int64_t phases; /* if not 0, the timed leg ends after this many, unless its time runs out */
    int64_t seed;
    struct load {
        int64_t work;
        int64_t spread;       /* each share of work is off by up to this much, either way */
        int64_t late;         /* extra work for one party */
        int64_t rotates;      /* whether the parties take turns at being late */
        int64_t ramp;         /* extra work that grows from none for the first party to this */
        int64_t burst;        /* extra work that each party has now and then */
        int64_t burst_every;  /* in one phase of this many, at random */
        int64_t slow_cpu;     /* where work takes longer */
        int64_t slow_percent; /* by this much */
    } load;
};

struct worker_record {
    alignas(BENCH_LINE) _Atomic int64_t arrived; /* the phase that the worker has got to */
    atomic_int cpu;                              /* where it last worked, under PLACE_UNTIL_APART */
    int64_t phases, wall_ns, cpu_ns;             /* of the timed leg */
    /* A team's first record only: the phase that ends each leg, or INT64_MAX until that is known.
     */
    alignas(BENCH_LINE) _Atomic int64_t last[LEGS];
};

struct board {
    alignas(BENCH_LINE) char contender[BENCH_LINE];
    alignas(BENCH_LINE) _Atomic int64_t ball; /* of the latency probe */
    alignas(BENCH_LINE) atomic_int orders;    /* futex: how many have been given */
    atomic_int resting;                       /* futex: workers that have finished this one */
    bool quit;
    struct order order;
    int64_t order_ns;     /* when it was given */
    double latency_ns[2]; /* before and after the sample */
    int64_t histogram[BUCKETS];
    struct worker_record records[];
};
extern struct board *bench_board;

int64_t bench_now(void);
uint64_t bench_compute(uint64_t value, int64_t steps);
void bench_place(int id, enum placement placement);

/* Between samples: reports the last one, and sleeps until the next. False if the team is to end. */
bool bench_await_order(int id);

/* Workers 0 and 1 measure the one-way latency between their CPUs. The others pass through. */
void bench_probe(int id, double *latency_ns);

#endif
