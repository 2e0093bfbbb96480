/* Runs part of a test in a child process with one setting, and captures its standard error.
 * Settings are read once in a process, so a program that uses this makes no phaser outside it. */
#ifndef INSPECT_SCENARIO_H
#define INSPECT_SCENARIO_H

#include "common.h"

/* Memory that the child shares with the test, for thread ids and the like. Zeroed by each run. */
extern atomic_int *notes;

/* Returns all that the child printed, once it has exited cleanly. Valid until the next call. */
const char *run_scenario(const char *setting, const char *value, void (*scenario)(void));

/* In the child: how often it has printed `part` so far. */
int printed(const char *part);

/* What each of the watchdog's reports starts with. */
#define REPORT "libphaser: watchdog: thread "

/* run_scenario() with a watchdog of a few milliseconds. */
const char *watch(void (*scenario)(void));

/* In the child: waits on `p` until one more report has been printed. */
void stall(phaser_t *p);

#endif
