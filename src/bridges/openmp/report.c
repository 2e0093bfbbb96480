#include "report.h"

#include <phaser.h>

#include <pthread.h>
#include <stdatomic.h>
#include <stdio.h>

static const char *const reasons[VERDICTS] = {
    [PASS_ONE_THREAD] = "had one thread",
    [PASS_NESTED] = "were nested",
    [PASS_TASKS] = "used tasks",
    [PASS_CHANGING] = "came while the team's size or settings kept changing",
    [PASS_CANCELLATION] = "had cancellation enabled",
    [PASS_DYNAMIC] = "had dynamic teams enabled",
    [PASS_THREAD_LIMIT] = "had a thread limit",
    [PASS_PROC_BIND] = "had a proc_bind clause",
    [PASS_DISPLAY_AFFINITY] = "had OMP_DISPLAY_AFFINITY set",
    [PASS_TARGET] = "were in or after a target or teams construct",
    [PASS_CONSTRUCT] = "began with a call that only libgomp can run",
    [PASS_BYPASSED] = "followed a region that bypassed the drop-in",
    [PASS_NO_ROOM] = "had too many threads, or too little memory",
    [PASS_UNKNOWN_LIBGOMP] = "were on an unknown version of libgomp",
    [PASS_OTHER_RUNTIME] = "were on a runtime other than libgomp",
};

enum { LONGEST_LINE = 100 }; /* with any figures */

/* Of a job's ranks, only the first warns. */
enum { IS_READ = 1, COUNTS = 2, WARNS = 4 };
static atomic_uint wanted; /* sequentially consistent, from read_settings() to is_wanted() */
static atomic_ullong counts[VERDICTS];

static void forget_after_fork(void)
{
    for (int verdict = 0; verdict < VERDICTS; verdict++)
        counts[verdict] = 0;
}

static phaser_diagnosis_t diagnosis(void)
{
    phaser_diagnosis_t answer;
    phaser_diagnosis(&answer);
    return answer;
}

static void read_settings(void)
{
    phaser_diagnosis_t asked = diagnosis();
    if (asked.prints_statistics)
        pthread_atfork(NULL, NULL, forget_after_fork);
    wanted = IS_READ | (asked.prints_statistics ? COUNTS : 0) |
             (asked.watchdog_ns && asked.rank <= 0 ? WARNS : 0);
}

static bool is_wanted(unsigned what)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    if (!wanted)
        pthread_once(&once, read_settings);
    return wanted & what;
}

void report_unwatched(enum verdict verdict)
{
    static atomic_bool was_said[VERDICTS]; /* sequentially consistent; it publishes nothing */
    if (is_wanted(WARNS) && !was_said[verdict] && !atomic_exchange(&was_said[verdict], true))
        phaser_report("watchdog: cannot see OpenMP regions that ", NULL, reasons[verdict]);
}

void report_region(enum verdict verdict)
{
    if (is_wanted(COUNTS))
        counts[verdict]++;
    /* One thread cannot hang at a barrier, and the enclosing region shows a nested one's hang. */
    if (verdict != ON_PHASERS && verdict != PASS_ONE_THREAD && verdict != PASS_NESTED)
        report_unwatched(verdict);
}

bool report_is_diagnosed(void)
{
    return diagnosis().is_on;
}

__attribute__((destructor)) static void print_report(void)
{
    unsigned long long ran = counts[ON_PHASERS];
    unsigned long long passed = 0;
    for (int verdict = ON_PHASERS + 1; verdict < VERDICTS; verdict++)
        passed += counts[verdict];
    if (ran + passed == 0)
        return;
    char text[VERDICTS * LONGEST_LINE];
    char *end =
        text + snprintf(text, LONGEST_LINE, "%llu region%s ran on phasers, %llu passed through",
                        ran, ran == 1 ? "" : "s", passed);
    for (int verdict = ON_PHASERS + 1; verdict < VERDICTS; verdict++)
        if (counts[verdict])
            end += snprintf(end, LONGEST_LINE, "\n  %12llu  %s", counts[verdict] + 0,
                            reasons[verdict]);
    phaser_report("OpenMP: ", NULL, text);
}
