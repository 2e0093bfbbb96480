/* What the workers of a job share, in a file mapping so that they may be in several processes.
 * It starts as zeroes. During a sample, each phase writes only the worker's own seat. */
#ifndef BENCH_BOARD_H
#define BENCH_BOARD_H

#include "harness.h"

#include <stdalign.h>
#include <stdatomic.h>
#include <stdint.h>

/* A sample runs its legs back to back. The traced leg reads the clock in every phase, which is
 * why the mean comes from another one. */
enum leg { LEG_WARM, LEG_TIMED, LEG_TRACED, LEGS };

enum placement { PLACE_FREE, PLACE_PINNED, PLACE_ONE_CPU };

/* Phase times are counted in buckets 2^(1/16) wide, from 1 ns to 18 minutes. */
enum { BUCKETS_PER_OCTAVE = 16, BUCKETS = 40 * BUCKETS_PER_OCTAVE };

/* One line of stdin. Work is in steps of the compute loop. */
struct order {
    int64_t placement;
    int64_t leg_ns[LEGS];
    int64_t work;
    int64_t spread;  /* each share of work is off by up to this much, either way */
    int64_t late;    /* extra work for one party */
    int64_t rotates; /* whether the parties take turns at being late */
    int64_t seed;
};

struct seat {
    alignas(BENCH_LINE) _Atomic int64_t arrived; /* the phase that the worker has got to */
    int64_t phases, wall_ns, cpu_ns;             /* of the timed leg */
    /* A team's first seat only: the phase that ends each leg, or INT64_MAX until that is known. */
    alignas(BENCH_LINE) _Atomic int64_t last[LEGS];
};

struct board {
    alignas(BENCH_LINE) char contender[BENCH_LINE];
    alignas(BENCH_LINE) _Atomic int64_t ball; /* of the latency probe */
    alignas(BENCH_LINE) atomic_int orders;    /* futex: how many have been given */
    atomic_int resting;                       /* futex: workers that have finished this one */
    bool quit;
    struct order order;
    double latency_ns[2]; /* before and after the sample */
    int64_t histogram[BUCKETS];
    struct seat seats[];
};
extern struct board *bench_board;

int64_t bench_now(void);
uint64_t bench_compute(uint64_t value, int64_t steps);
void bench_place(int id, enum placement placement);

/* Between samples: reports the last one, if any, and sleeps until the next. False at the end. */
bool bench_await_order(int id, int orders_done);

/* Workers 0 and 1 measure the one-way latency between their CPUs. The others pass through. */
void bench_probe(int id, double *latency_ns);

#endif
