/* Between samples. Worker 0 talks to the driver while the rest sleep on a futex, so a runner uses
 * no CPU during its rivals' samples, whatever its own runtime would do with idle threads. */
#include "board.h"

#include <inttypes.h>
#include <limits.h>
#include <linux/futex.h>
#include <math.h>
#include <sched.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

/* The probe takes the best of a few rallies, so that an interrupt does not count. */
enum { RALLIES = 6, RALLY_STROKES = 64, PATIENT_SPINS = 1 << 14 };

static int workers(void)
{
    return bench_job.processes * bench_job.threads;
}

static void sleep_until(atomic_int *word, int value)
{
    /* Pairs with the increments in exchange(), which publish the board. */
    for (int seen; (seen = atomic_load(word)) != value;)
        syscall(SYS_futex, word, FUTEX_WAIT, seen, NULL);
}

static void wake(atomic_int *word)
{
    syscall(SYS_futex, word, FUTEX_WAKE, INT_MAX);
}

/* Phases, wall and CPU time per phase, both latencies, and then the histogram. */
static void report(const struct board *board)
{
    double phases = 0, wall_ns = 0, cpu_ns = 0, slowest_ns = 0;
    for (int id = 0; id < workers(); id++) {
        const struct worker_record *record = &board->records[id];
        cpu_ns += (double)record->cpu_ns;
        if (id % bench_job.parties == 0) {
            phases += (double)record->phases;
            wall_ns += (double)record->wall_ns;
            slowest_ns = fmax(slowest_ns, (double)record->wall_ns / (double)record->phases);
        }
    }
    /* A fixed amount of work is done when the last team has done it. */
    double phase_ns = board->order.phases ? slowest_ns : wall_ns / phases;
    printf("sample %.0f %.2f %.2f %.1f %.1f", phases, phase_ns, cpu_ns / phases,
           board->latency_ns[0], board->latency_ns[1]);
    for (int i = 0; i < BUCKETS; i++)
        if (board->histogram[i])
            printf(" %.0f:%" PRId64, exp2((i + 0.5) / BUCKETS_PER_OCTAVE), board->histogram[i]);
    printf("\n");
}

static bool read_order(struct order *order)
{
    char line[512], *rest = line;
    if (!fgets(line, sizeof line, stdin) || line[0] == '\n')
        return false;
    int64_t fields[sizeof *order / sizeof(int64_t)];
    for (size_t i = 0; i < sizeof fields / sizeof *fields; i++)
        fields[i] = strtoll(rest, &rest, 10);
    BENCH_REQUIRE(*rest == '\n');
    memcpy(order, fields, sizeof *order);
    return true;
}

static void wipe(struct board *board)
{
    /* Nobody else runs: the increment of `orders` publishes these. */
    board->resting = 0;
    memset(board->latency_ns, 0, sizeof board->latency_ns);
    memset(board->histogram, 0, sizeof board->histogram);
    for (int id = 0; id < workers(); id++) {
        board->records[id].arrived = 0;
        for (int leg = 0; leg < LEGS; leg++)
            board->records[id].last[leg] = INT64_MAX;
        if (board->order.phases)
            board->records[id].last[LEG_TIMED] = board->order.phases;
    }
}

/* Once all `callers` are here, caller 0 gives the driver its `answer` and takes the next order. */
static bool exchange(int id, int callers, void (*answer)(const struct board *board))
{
    struct board *board = bench_board;
    int orders_done = atomic_load(&board->orders);
    /* Publishes this worker's record to worker 0. */
    if (atomic_fetch_add(&board->resting, 1) + 1 == callers)
        wake(&board->resting);
    if (id == 0) {
        sleep_until(&board->resting, callers);
        answer(board);
        fflush(stdout);
        board->quit = !read_order(&board->order);
        wipe(board);
        board->order_ns = bench_now();
        atomic_fetch_add(&board->orders, 1); /* publishes the order to sleep_until() */
        wake(&board->orders);
    }
    sleep_until(&board->orders, orders_done + 1);
    return !board->quit;
}

bool bench_await_order(int id)
{
    return exchange(id, workers(), report);
}

static void say_ready(const struct board *board)
{
    (void)board;
    printf("ready\n");
}

void bench_await_start(void)
{
    if (!exchange(bench_job.process, bench_job.processes, say_ready))
        bench_fail("no order came");
}

/* Worker 0 hits the ball when its count is even, and worker 1 when it is odd. The ball carries no
 * data, so it is relaxed. */
static void hit(int id)
{
    _Atomic int64_t *ball = &bench_board->ball;
    int64_t count;
    for (int spins = 0; ((count = atomic_load_explicit(ball, memory_order_relaxed)) & 1) != id;)
        if (++spins % PATIENT_SPINS == 0)
            sched_yield();
    atomic_store_explicit(ball, count + 1, memory_order_relaxed);
}

void bench_probe(int id, double *latency_ns)
{
    if (id > 1 || workers() < 2 || bench_board->order.placement != PLACE_PINNED)
        return;
    double best = INFINITY;
    for (int rally = 0; rally < RALLIES; rally++) {
        int64_t start = bench_now();
        for (int stroke = 0; stroke < RALLY_STROKES; stroke += 2)
            hit(id);
        best = fmin(best, (double)(bench_now() - start) / RALLY_STROKES);
    }
    if (id == 0)
        *latency_ns = best;
}
