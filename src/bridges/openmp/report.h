/* Counts where regions ran, and with PHASER_STATS says so at exit. Tells a user of the watchdog
 * which regions it cannot see. */
#ifndef OPENMP_REPORT_H
#define OPENMP_REPORT_H

#include <stdbool.h>

/* That a region ran on phasers, or why it did not. */
enum verdict {
    ON_PHASERS,
    PASS_ONE_THREAD,
    PASS_NESTED,
    PASS_TASKS,
    PASS_CHANGING,
    PASS_CANCELLATION,
    PASS_DYNAMIC,
    PASS_THREAD_LIMIT,
    PASS_PROC_BIND,
    PASS_DISPLAY_AFFINITY,
    PASS_TARGET,
    PASS_CONSTRUCT,
    PASS_BYPASSED,
    PASS_NO_ROOM,
    PASS_UNKNOWN_LIBGOMP,
    PASS_OTHER_RUNTIME,
    VERDICTS
};

void report_region(enum verdict verdict);

/* For a region that leaves the phasers part of the way through, and may never end. */
void report_unwatched(enum verdict verdict);

/* Whether statistics or the watchdog is on. */
bool report_is_diagnosed(void);

#endif
