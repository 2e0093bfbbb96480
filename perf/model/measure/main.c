/* Runs the model's scenario `together` on two real pinned threads, and prints samples as CSV.
 *
 * A sample times one contender's phases and the same work with no barrier, between two probes of
 * the latency. It lasts about a millisecond, so that few samples see an interrupt or a move of a
 * virtual CPU. The probes also keep the two threads in step. */
#include "contenders/contender.h"

#include <math.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

enum {
    THREADS = 2,
    WORK_NS = 2000, /* as in the model */
    WARM_UP_PHASES = 20,
    TIMED_PHASES = 200,
    STROKES = 200, /* of a rally, by both threads */
    RALLIES = 3,   /* of a probe, which takes the fastest */
    CALIBRATION_STEPS = 100000,
    CALIBRATION_TRIES = 100,
    DEFAULT_ROUNDS = 500,
    MOST_ROUNDS = 100000,
    EXIT_USAGE = 2
};

static const struct contender *const contenders[] = {&default_contender,
                                                     &allreduce_contender,
                                                     &central_contender,
                                                     &hypercube_contender,
                                                     &distributed_contender,
                                                     &dissemination_contender,
                                                     NULL};

static struct flag ball;

static struct {
    _Alignas(CACHE_SPAN) long rounds;
    long work_steps;
    size_t cpus[THREADS];
} plan;

static struct {
    _Alignas(CACHE_SPAN) double ns; /* a probe publishes it */
} work_alone[THREADS];

static void require(bool condition, const char *expectation)
{
    if (condition)
        return;
    fprintf(stderr, "phaser_model_measure: expected %s\n", expectation);
    exit(EXIT_FAILURE);
}

static double now_ns(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec * 1e9 + (double)now.tv_nsec;
}

/* A chain of dependent multiplications, whose speed depends little on a sibling hardware thread. */
static NEVER_INLINE void compute(long steps)
{
    uint64_t value = 3;
    for (long step = 0; step < steps; step++) {
        value *= value;
        __asm__ volatile("" : "+r"(value));
    }
}

static long calibrate_work(void)
{
    double best_ns = INFINITY;
    for (int i = 0; i < CALIBRATION_TRIES; i++) {
        double start = now_ns();
        compute(CALIBRATION_STEPS);
        best_ns = fmin(best_ns, now_ns() - start);
    }
    return lround(WORK_NS / best_ns * CALIBRATION_STEPS);
}

/* The time from one thread's store to the other's, in a ping-pong on one line with no pauses. */
static double probe_latency(int index)
{
    double best_ns = INFINITY;
    for (int rally = 0; rally < RALLIES; rally++) {
        double start = now_ns();
        for (int stroke = 0; stroke < STROKES; stroke += THREADS) {
            uint32_t count;
            while ((count = sys_load(&ball.epoch, ACQUIRE)) % THREADS != (uint32_t)index)
                continue;
            flag_set(&ball, count + 1);
        }
        best_ns = fmin(best_ns, (now_ns() - start) / STROKES);
    }
    return best_ns;
}

/* The mean time of a phase. With no contender, that of the work alone. */
static double run_phases(const struct contender *contender, struct member *self, int phases)
{
    double start = now_ns();
    for (int phase = 0; phase < phases; phase++) {
        compute(plan.work_steps);
        if (contender) {
            self->epoch++;
            require(contender->meet(self), "a correct result");
        }
    }
    return (now_ns() - start) / phases;
}

static void take_sample(const struct contender *contender, int index)
{
    struct member self = {.index = index, .parties = THREADS};
    require(index != 0 || contender->create(THREADS), "a barrier");
    double before_ns = probe_latency(index);
    work_alone[index].ns = run_phases(NULL, &self, TIMED_PHASES);
    run_phases(contender, &self, WARM_UP_PHASES);
    double phase_ns = run_phases(contender, &self, TIMED_PHASES);
    double after_ns = probe_latency(index);
    if (index != 0)
        return;
    require(!contender->destroy || contender->destroy(), "a barrier that can be destroyed");
    printf("%s,%.1f,%.1f,%.1f,%.1f\n", contender->name, before_ns, after_ns, phase_ns,
           fmax(work_alone[0].ns, work_alone[1].ns));
}

static void take_samples(int index)
{
    cpu_set_t cpu;
    CPU_ZERO(&cpu);
    CPU_SET(plan.cpus[index], &cpu);
    require(sched_setaffinity(0, sizeof cpu, &cpu) == 0, "to pin a thread");
    for (long round = 0; round < plan.rounds; round++)
        for (int i = 0; contenders[i]; i++)
            take_sample(contenders[i], index);
}

static void *run_second_thread(void *unused)
{
    take_samples(1);
    return unused;
}

static bool choose_cpus(void)
{
    cpu_set_t allowed;
    require(sched_getaffinity(0, sizeof allowed, &allowed) == 0, "an affinity mask");
    int found = 0;
    for (size_t cpu = 0; cpu < CPU_SETSIZE && found < THREADS; cpu++)
        if (CPU_ISSET(cpu, &allowed))
            plan.cpus[found++] = cpu;
    return found == THREADS;
}

int main(int argc, char **argv)
{
    char *end = NULL;
    plan.rounds = argc > 1 ? strtol(argv[1], &end, 10) : DEFAULT_ROUNDS;
    if (argc > 2 || (end && *end) || plan.rounds < 1 || plan.rounds > MOST_ROUNDS) {
        fprintf(stderr, "usage: phaser_model_measure [samples of each contender, from 1 to %d]\n",
                MOST_ROUNDS);
        return EXIT_USAGE;
    }
    if (!choose_cpus()) {
        fprintf(stderr, "phaser_model_measure: this needs two CPUs\n");
        return EXIT_FAILURE;
    }
    plan.work_steps = calibrate_work();
    printf("contender,latency_before_ns,latency_after_ns,phase_ns,work_ns\n");
    pthread_t second;
    require(pthread_create(&second, NULL, run_second_thread, NULL) == 0, "a second thread");
    take_samples(0);
    pthread_join(second, NULL);
    return EXIT_SUCCESS;
}
