/* libphaser through party handles: the barrier, trees, reductions, a pipeline and processes. */
#include "harness.h"

#include <phaser.h>

#include <stdatomic.h>
#include <stdio.h>
#include <string.h>

/* How far the pipeline's producer may run ahead, in phases: a small ring buffer. */
enum { PIPELINE_LEAD = 16 };

static phaser_party_t **parties; /* this process's */
static phaser_t *shared;

static void allocate_parties(void)
{
    parties = bench_allocate((size_t)bench_job.threads * sizeof(phaser_party_t *));
}

static void join_all(const phaser_options_t *options, phaser_mode_t first, phaser_mode_t rest)
{
    phaser_t *p;
    allocate_parties();
    BENCH_REQUIRE(phaser_create(&p, 0, options) == 0);
    for (int id = 0; id < bench_job.threads; id++)
        BENCH_REQUIRE(phaser_join(p, id ? rest : first, &parties[id]) == 0);
}

static void setup(void)
{
    join_all(NULL, PHASER_SIGNAL_WAIT, PHASER_SIGNAL_WAIT);
}

static void setup_statistics(void)
{
    join_all(&(phaser_options_t){.statistics = true}, PHASER_SIGNAL_WAIT, PHASER_SIGNAL_WAIT);
}

static void setup_pipeline(void)
{
    join_all(&(phaser_options_t){.max_lead = PIPELINE_LEAD}, PHASER_SIGNAL_ONLY, PHASER_WAIT_ONLY);
}

static void setup_tree(void)
{
    phaser_t *root;
    allocate_parties();
    BENCH_REQUIRE(phaser_create_tree(&root, bench_job.threads, parties, NULL, NULL) == 0);
}

/* One party in each process. */
static void setup_shared(void)
{
    char name[PHASER_MAX_NAME];
    snprintf(name, sizeof name, "bench-%.64s", strrchr(bench_job.board, '/') + 1);
    phaser_options_t options = {.max_handles = bench_job.processes,
                                .max_reduce_bytes = (size_t)bench_job.size * sizeof(double)};
    BENCH_REQUIRE(phaser_open(&shared, name, bench_job.processes, &options) == 0);
    /* The last to open it removes the name, so that a run that is killed leaves nothing behind. */
    if (atomic_fetch_add((atomic_int *)bench_shared(), 1) + 1 == bench_job.processes)
        BENCH_REQUIRE(phaser_unlink(name) == 0);
}

/* The anonymous parties hold phase 0 open until every process has its handle. */
static void setup_shared_handle(void)
{
    setup_shared();
    allocate_parties();
    BENCH_REQUIRE(phaser_join(shared, PHASER_SIGNAL_WAIT, &parties[0]) == 0);
    BENCH_REQUIRE(phaser_arrive_and_deregister(shared) == 0);
}

static void shared_barrier(struct bench_worker *w)
{
    while (bench_next(w))
        BENCH_REQUIRE(phaser_arrive_and_await(shared) >= 0);
}

static void next(struct bench_worker *w)
{
    phaser_party_t *party = parties[w->id];
    while (bench_next(w))
        BENCH_REQUIRE(phaser_next(party) >= 0);
}

static void allreduce(struct bench_worker *w)
{
    phaser_party_t *party = parties[w->id % bench_job.threads];
    while (bench_next(w)) {
        bench_contribute(w);
        BENCH_REQUIRE(
            phaser_allreduce(party, w->in, w->out, bench_job.size, PHASER_DOUBLE, PHASER_SUM) >= 0);
        bench_check_sum(w);
    }
}

/* Worker 0 produces, and the others consume. */
static void pipeline(struct bench_worker *w)
{
    phaser_party_t *party = parties[w->id];
    w->watched = 0;
    while (bench_next(w))
        BENCH_REQUIRE((w->id == 0 ? phaser_signal(party) : phaser_wait(party)) >= 0);
}

int main(void)
{
    static const struct bench_routine routines[] = {
        {"next", "barrier", setup, next},
        {"next", "allreduce", setup, allreduce},
        {"next", "pipeline", setup_pipeline, pipeline},
        {"tree", "barrier", setup_tree, next},
        {"tree", "allreduce", setup_tree, allreduce},
        {"lock-step", NULL, setup, next},
        {"watchdog", NULL, setup, next},
        {"statistics", NULL, setup_statistics, next},
        {"phaser_open", "shared", setup_shared, shared_barrier},
        {"phaser_open", "allreduce", setup_shared_handle, allreduce},
        {0},
    };
    return bench_main(routines);
}
