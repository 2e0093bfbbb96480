/* Between samples. Worker 0 talks to the driver while the rest sleep on a futex, so a runner uses
 * no CPU during its rivals' samples, whatever its own runtime would do with idle threads. */
#include "board.h"

#include <inttypes.h>
#include <limits.h>
#include <linux/futex.h>
#include <math.h>
#include <sched.h>
#include <stdio.h>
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
    /* Pairs with the increments in bench_await_order(), which publish the board. */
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
    double phases = 0, wall_ns = 0, cpu_ns = 0;
    for (int id = 0; id < workers(); id++) {
        const struct seat *seat = &board->seats[id];
        cpu_ns += (double)seat->cpu_ns;
        if (id % bench_job.parties == 0) {
            phases += (double)seat->phases;
            wall_ns += (double)seat->wall_ns;
        }
    }
    printf("sample %.0f %.2f %.2f %.1f %.1f", phases, wall_ns / phases, cpu_ns / phases,
           board->latency_ns[0], board->latency_ns[1]);
    for (int i = 0; i < BUCKETS; i++)
        if (board->histogram[i])
            printf(" %.0f:%" PRId64, exp2((i + 0.5) / BUCKETS_PER_OCTAVE), board->histogram[i]);
    printf("\n");
    fflush(stdout);
}

static bool read_order(struct order *order)
{
    int64_t *fields[] = {&order->placement, &order->leg_ns[0], &order->leg_ns[1],
                         &order->leg_ns[2], &order->work,      &order->spread,
                         &order->late,      &order->rotates,   &order->seed};
    for (size_t i = 0; i < sizeof fields / sizeof *fields; i++)
        if (scanf("%" SCNd64, fields[i]) != 1)
            return false;
    return true;
}

static void wipe(struct board *board)
{
    /* Nobody else runs: the increment of `orders` publishes these. */
    board->resting = 0;
    memset(board->latency_ns, 0, sizeof board->latency_ns);
    memset(board->histogram, 0, sizeof board->histogram);
    for (int id = 0; id < workers(); id++) {
        board->seats[id].arrived = 0;
        for (int leg = 0; leg < LEGS; leg++)
            board->seats[id].last[leg] = INT64_MAX;
    }
}

bool bench_await_order(int id, int orders_done)
{
    struct board *board = bench_board;
    /* Publishes this worker's seat to worker 0. */
    if (atomic_fetch_add(&board->resting, 1) + 1 == workers())
        wake(&board->resting);
    if (id == 0) {
        sleep_until(&board->resting, workers());
        if (orders_done > 0)
            report(board);
        board->quit = !read_order(&board->order);
        wipe(board);
        atomic_fetch_add(&board->orders, 1); /* publishes the order to sleep_until() */
        wake(&board->orders);
    }
    sleep_until(&board->orders, orders_done + 1);
    return !board->quit;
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
