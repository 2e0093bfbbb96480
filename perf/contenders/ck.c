/* Concurrency Kit's five barriers. They only spin, so they race on dedicated cores alone. */
#include "harness.h"

#include <ck_barrier.h>

/* Threads in one leaf of the combining tree. */
enum { GROUP = 4 };

static unsigned threads;
static void *barrier;
static ck_barrier_combining_group_t *groups;

static void setup(void)
{
    threads = (unsigned)bench_job.threads;
    barrier = bench_allocate(threads * (unsigned long)BENCH_LINE); /* enough for any of them */
}

static void central(struct bench_worker *w)
{
    ck_barrier_centralized_state_t state = CK_BARRIER_CENTRALIZED_STATE_INITIALIZER;
    while (bench_next(w))
        ck_barrier_centralized(barrier, &state, threads);
}

static void setup_combining(void)
{
    setup();
    groups = bench_allocate((threads / GROUP + 2) * sizeof *groups);
    ck_barrier_combining_init(barrier, &groups[0]);
    for (unsigned first = 0; first < threads; first += GROUP)
        ck_barrier_combining_group_init(barrier, &groups[1 + first / GROUP],
                                        threads - first < GROUP ? threads - first : GROUP);
}

static void combining(struct bench_worker *w)
{
    ck_barrier_combining_state_t state = {.sense = ~0U};
    while (bench_next(w))
        ck_barrier_combining(barrier, &groups[1 + w->id / GROUP], &state);
}

static void setup_dissemination(void)
{
    static ck_barrier_dissemination_flag_t **flags;
    setup();
    flags = bench_allocate(threads * sizeof(void *));
    for (unsigned i = 0; i < threads; i++)
        flags[i] = bench_allocate(ck_barrier_dissemination_size(threads) * sizeof **flags);
    ck_barrier_dissemination_init(barrier, flags, threads);
}

static void dissemination(struct bench_worker *w)
{
    ck_barrier_dissemination_state_t state;
    ck_barrier_dissemination_subscribe(barrier, &state);
    while (bench_next(w))
        ck_barrier_dissemination(barrier, &state);
}

static void setup_tournament(void)
{
    static ck_barrier_tournament_round_t **rounds;
    setup();
    rounds = bench_allocate(threads * sizeof(void *));
    for (unsigned i = 0; i < threads; i++)
        rounds[i] = bench_allocate(ck_barrier_tournament_size(threads) * sizeof **rounds);
    ck_barrier_tournament_init(barrier, rounds, threads);
}

static void tournament(struct bench_worker *w)
{
    ck_barrier_tournament_state_t state;
    ck_barrier_tournament_subscribe(barrier, &state);
    while (bench_next(w))
        ck_barrier_tournament(barrier, &state);
}

static void setup_mcs(void)
{
    setup();
    ck_barrier_mcs_init(barrier, threads);
}

static void mcs(struct bench_worker *w)
{
    ck_barrier_mcs_state_t state;
    ck_barrier_mcs_subscribe(barrier, &state);
    while (bench_next(w))
        ck_barrier_mcs(barrier, &state);
}

int main(void)
{
    static const struct bench_routine routines[] = {
        {"ck-central", "barrier", setup, central},
        {"ck-combining", "barrier", setup_combining, combining},
        {"ck-dissemination", "barrier", setup_dissemination, dissemination},
        {"ck-tournament", "barrier", setup_tournament, tournament},
        {"ck-mcs", "barrier", setup_mcs, mcs},
        {0},
    };
    return bench_main(routines);
}
