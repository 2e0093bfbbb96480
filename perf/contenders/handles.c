/* libphaser through party handles: the barrier, trees, reductions and a pipeline. */
#include "harness.h"

#include <phaser.h>

/* How far the pipeline's producer may run ahead, in phases: a small ring buffer. */
enum { PIPELINE_LEAD = 16 };

static phaser_party_t **parties;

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

static void next(struct bench_worker *w)
{
    phaser_party_t *party = parties[w->id];
    while (bench_next(w))
        BENCH_REQUIRE(phaser_next(party) >= 0);
}

static void allreduce(struct bench_worker *w)
{
    phaser_party_t *party = parties[w->id];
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
        {0},
    };
    return bench_main(routines);
}
