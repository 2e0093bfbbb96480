/* Late threads and long serial sections, for the watchdog and the statistics to see. */
#include "scenario.h"

#include <omp.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { LONG_US = 30000 }; /* many times any spin, and more than the watchdog's limit */

enum { GAP_US = 2000 }; /* a serial section that workers should sleep through */

static void slow_worker(void)
{
#pragma omp parallel
    {
        if (omp_get_thread_num() == 1)
            usleep(LONG_US);
#pragma omp barrier
    }
    puts("done");
}

/* Sends standard error to a pipe until the next call, and returns the end to read. */
static int divert_errors(void)
{
    static int saved = -1;
    if (saved >= 0)
        return dup2(saved, STDERR_FILENO);
    int ends[2];
    REQUIRE((saved = dup(STDERR_FILENO)) >= 0 && pipe(ends) == 0);
    REQUIRE(dup2(ends[1], STDERR_FILENO) >= 0 && close(ends[1]) == 0);
    return ends[0];
}

/* Under the drop-in, one thread stays in the region until the watchdog has printed `text`. */
static void stuck(int thread, bool makes_a_task, const char *text)
{
    const char *preload = getenv("LD_PRELOAD");
    bool is_watched = preload && strstr(preload, "phaser");
    FILE *errors = fdopen(divert_errors(), "r");
#pragma omp parallel
    if (is_watched && omp_get_thread_num() == thread) {
        if (makes_a_task) {
#pragma omp task
            usleep(1);
        }
        for (char line[256]; fgets(line, sizeof line, errors) && !strstr(line, text);)
            continue;
    }
    divert_errors();
    puts("released");
}

static void stuck_0(void)
{
    stuck(0, false, "\"OpenMP thread 0\"");
}

static void stuck_2(void)
{
    stuck(2, false, "\"OpenMP thread 2\"");
}

static void stuck_after_a_task(void)
{
    stuck(1, true, "watchdog: cannot see OpenMP regions that used tasks");
}

static void *exit_at_a_deadlock(void *errors)
{
    for (char line[512]; fgets(line, sizeof line, errors) && !strstr(line, "deadlock:");)
        continue;
    REQUIRE(write(STDOUT_FILENO, "held\n", 5) == 5);
    _exit(EXIT_SUCCESS);
}

/* Its arrival at the end of the region must not pass for one at the barrier. */
static void thread_0_skips(void)
{
    pthread_t reader;
    REQUIRE(pthread_create(&reader, NULL, exit_at_a_deadlock, fdopen(divert_errors(), "r")) == 0);
#pragma omp parallel num_threads(3)
    if (omp_get_thread_num() != 0) {
#pragma omp barrier
    }
    _exit(EXIT_FAILURE);
}

/* A loaded machine may be reported inside a region, so only the gap is listened to. */
static void serial_section(void)
{
    int entered = 0;
#pragma omp parallel reduction(+ : entered)
    entered++;
    int errors = divert_errors();
    usleep(LONG_US);
    divert_errors();
    char report[1024] = "";
    REQUIRE(read(errors, report, sizeof report - 1) >= 0 && !strstr(report, "for phase 1"));
#pragma omp parallel reduction(+ : entered)
    entered++;
    printf("%d entered\n", entered);
}

/* Workers change between the phaser for short gaps and that for long ones. */
static void gaps(void)
{
    int entered = 0;
    for (int period = 3; period >= 1; period--) {
        for (int round = 1; round <= 5 * period; round++) {
#pragma omp parallel reduction(+ : entered)
            entered++;
            if (round % period == 0)
                usleep(GAP_US);
        }
    }
#pragma omp parallel num_threads(2) reduction(+ : entered) /* ends a team that is asleep */
    entered++;
    printf("%d entered\n", entered);
}

const struct scenario scenarios[] = {{"slow_worker", slow_worker},
                                     {"stuck_0", stuck_0},
                                     {"stuck_2", stuck_2},
                                     {"stuck_after_a_task", stuck_after_a_task},
                                     {"thread_0_skips", thread_0_skips},
                                     {"gaps", gaps},
                                     {"serial_section", serial_section},
                                     {0}};
