/* libphaser with anonymous parties: all that the JDK's Phaser also does, and notices. */
#include "harness.h"

#include <phaser.h>

#include <semaphore.h>
#include <stdalign.h>
#include <sys/eventfd.h>

#define HOUR_NS INT64_C(3600000000000)

static phaser_t **phasers; /* each worker's */
static phaser_cancel_t *token;

static struct {
    alignas(BENCH_LINE) long count;
} advances;

static phaser_t *make(int parties, const phaser_options_t *options)
{
    phaser_t *p;
    BENCH_REQUIRE(phaser_create(&p, parties, options) == 0);
    return p;
}

static void setup_with(const phaser_options_t *options)
{
    phasers = bench_allocate((size_t)(bench_job.threads + 1) * sizeof(phaser_t *));
    for (int id = 0; id < bench_job.threads; id++)
        phasers[id] = id % bench_job.parties ? phasers[id - 1] : make(bench_job.parties, options);
}

static void setup(void)
{
    setup_with(NULL);
}

static void barrier(struct bench_worker *w)
{
    phaser_t *p = phasers[w->id];
    while (bench_next(w))
        BENCH_REQUIRE(phaser_arrive_and_await(p) >= 0);
}

/* In each phase, every worker brings a guest who leaves at once. */
static void churn(struct bench_worker *w)
{
    phaser_t *p = phasers[w->id];
    while (bench_next(w)) {
        BENCH_REQUIRE(phaser_register(p) >= 0 && phaser_arrive_and_deregister(p) >= 0);
        BENCH_REQUIRE(phaser_arrive_and_await(p) >= 0);
    }
}

static void split(struct bench_worker *w)
{
    phaser_t *p = phasers[w->id];
    while (bench_next(w)) {
        int phase = phaser_arrive(p);
        bench_work(w);
        BENCH_REQUIRE(phaser_await(p, phase) >= 0);
    }
}

static bool count_advance(int phase, int parties, void *context)
{
    (void)phase, (void)parties, (void)context;
    advances.count++;
    return false;
}

static void setup_callback(void)
{
    setup_with(&(phaser_options_t){.on_advance = count_advance});
}

static void callback(struct bench_worker *w)
{
    phaser_t *p = phasers[w->id];
    long phases = 0;
    for (; bench_next(w); phases++)
        BENCH_REQUIRE(phaser_arrive_and_await(p) >= 0);
    BENCH_REQUIRE(advances.count == phases);
}

static void timed(struct bench_worker *w)
{
    phaser_t *p = phasers[w->id];
    while (bench_next(w))
        BENCH_REQUIRE(phaser_await_for(p, phaser_arrive(p), HOUR_NS, NULL) >= 0);
}

static void setup_token(void)
{
    setup();
    BENCH_REQUIRE(phaser_cancel_create(&token) == 0);
}

static void cancellable(struct bench_worker *w)
{
    phaser_t *p = phasers[w->id];
    while (bench_next(w))
        BENCH_REQUIRE(phaser_await_until(p, phaser_arrive(p), NULL, token) >= 0);
}

static void post(int result, void *semaphore)
{
    BENCH_REQUIRE(result >= 0);
    sem_post(semaphore);
}

static void notify(struct bench_worker *w)
{
    phaser_t *p = phasers[w->id];
    sem_t *semaphore = bench_allocate(sizeof *semaphore);
    sem_init(semaphore, 0, 0);
    while (bench_next(w)) {
        BENCH_REQUIRE(phaser_notify(p, phaser_arrive(p), post, semaphore, NULL) == 0);
        sem_wait(semaphore);
    }
}

static void notify_fd(struct bench_worker *w)
{
    phaser_t *p = phasers[w->id];
    int fd = eventfd(0, 0);
    for (eventfd_t fired; bench_next(w);) {
        BENCH_REQUIRE(phaser_notify_fd(p, phaser_arrive(p), fd, NULL) == 0);
        eventfd_read(fd, &fired);
    }
}

/* A binary tree of bench_job.size levels, in heap order, with the workers spread over its leaves.
 */
static void setup_tiers(void)
{
    int leaves = 1 << (bench_job.size - 1), threads = bench_job.threads;
    phasers = bench_allocate((size_t)(threads + 2 * leaves) * sizeof(phaser_t *));
    phaser_t **nodes = phasers + threads;
    for (int i = 1; i < 2 * leaves; i++)
        nodes[i] = make(0, &(phaser_options_t){.parent = nodes[i / 2]});
    for (int id = 0; id < threads; id++) {
        phasers[id] = nodes[leaves + id * leaves / threads];
        BENCH_REQUIRE(phaser_register(phasers[id]) == 0);
    }
}

/* Every phase is on a new phaser, which worker 0 makes during the phase before. */
static void create(struct bench_worker *w)
{
    for (int now = 0; bench_next(w); now ^= 1) {
        if (w->id == 0)
            phasers[!now] = make(bench_job.parties, NULL);
        BENCH_REQUIRE(phaser_arrive_and_await(phasers[now]) >= 0);
        if (w->id == 0)
            BENCH_REQUIRE(phaser_destroy(phasers[now]) == 0);
    }
}

int main(void)
{
    static const struct bench_routine routines[] = {
        {"phaser", "barrier", setup, barrier},
        {"phaser", "churn", setup, churn},
        {"phaser", "split", setup, split},
        {"phaser", "callback", setup_callback, callback},
        {"phaser", "timed", setup, timed},
        {"phaser", "cancellable", setup_token, cancellable},
        {"phaser", "notify", setup, notify},
        {"phaser", "notify-fd", setup, notify_fd},
        {"phaser", "tiers", setup_tiers, barrier},
        {"phaser", "create", setup, create},
        {0},
    };
    return bench_main(routines);
}
