/* Has a waiter that has waited too long print who holds it up, once for each stalled phase. It runs
 * as a waiter's periodic work, so there is no thread, and nothing happens in a short wait. It takes
 * no lock that another process can hold. */
#ifndef INSPECT_WATCHDOG_H
#define INSPECT_WATCHDOG_H

#include "core/object.h"

/* Once in a process, before any check. */
void watchdog_start(int64_t limit_ns);

/* Answers EVENT_STALLED. */
int64_t watchdog_check(phaser_t *p, uint32_t phase, int64_t waited_ns);

#endif
