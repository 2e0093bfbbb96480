/* The one timing harness. Every contender, in every language, is this loop on each thread:
 *
 *     while (bench_next(worker))
 *         barrier();
 *
 * bench_next() works, keeps time, checks the barrier, and sleeps between samples.
 *
 * A runner takes its job from BENCH_JOB, sets up, and prints "ready". It then reads one order a
 * line from stdin, and answers each on stdout. It creates its threads only once it has the first
 * order, so that this sample can include their creation. An empty line ends the threads. */
#ifndef BENCH_HARNESS_H
#define BENCH_HARNESS_H

#include <stdbool.h>

#ifdef __cplusplus
extern "C" {
#endif

/* Two cache lines, since some processors fetch them in pairs. */
#define BENCH_LINE 128

struct bench_job {
    char kind[32];    /* which of the program's contenders */
    char feature[32]; /* what it does in each phase */
    int processes;
    int threads;     /* in each process */
    int teams;       /* independent barriers, over which the workers are divided evenly */
    int size;        /* the feature's parameter: elements, depth or coroutines */
    char board[512]; /* a file that the job's processes map */
    int process;     /* which of them this is */
    int parties;     /* workers in one team */
};
extern struct bench_job bench_job;

struct bench_worker {
    int id;      /* in the whole job */
    int team;    /* from 0 */
    int watched; /* whose arrival each wait must have seen; a contender may change it */
    double *in;  /* bench_job.size elements each, for reductions */
    double *out;
    double round; /* counts bench_contribute() calls */
};

/* A row of a program's table of contenders. The table ends with a NULL @kind. */
struct bench_routine {
    const char *kind;
    const char *feature; /* NULL matches any */
    void (*setup)(void); /* once in each process, before its threads start; may be NULL */
    void (*loop)(struct bench_worker *worker);
};

/* Forks the job's processes, and runs the matching routine on each one's threads. */
int bench_main(const struct bench_routine *routines);

/* The steps of bench_main(), for runtimes that start their own processes or threads.
 * bench_prepare() ends with bench_await_start(), after which the clock is running. */
void bench_open(int process);
const struct bench_routine *bench_prepare(const struct bench_routine *routines);
void bench_await_start(void);
void bench_run_threads(const struct bench_routine *routine);
struct bench_worker *bench_enter(int thread);

/* For a runner that outlives its threads: reads a line with the next job's threads and teams.
 * False at the end of stdin. */
bool bench_read_team_size(void);

/* Ends one phase and does the next one's work. False when the thread is to exit. */
bool bench_next(struct bench_worker *worker);

/* One more share of work, for the gap of a split phase. */
void bench_work(struct bench_worker *worker);

/* Give worker->in new values, and check that worker->out holds their sum over all workers. */
void bench_contribute(struct bench_worker *worker);
void bench_check_sum(const struct bench_worker *worker);

/* Zeroed cache lines, kept until exit. bench_shared() is one line that all processes see. */
void *bench_allocate(unsigned long bytes);
void *bench_shared(void);

__attribute__((noreturn)) void bench_fail(const char *what);

#define BENCH_REQUIRE(condition) ((condition) ? (void)0 : bench_fail("failed: " #condition))

static inline void bench_pause(void)
{
#if defined(__x86_64__) || defined(__i386__)
    __builtin_ia32_pause();
#elif defined(__aarch64__)
    __asm__ volatile("yield");
#endif
}

#ifdef __cplusplus
}
#endif
#endif
