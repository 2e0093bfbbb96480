/* Has a waiter that has waited too long print who holds it up, once for each stalled phase. It runs
 * as a waiter's periodic work, so there is no thread, and nothing happens in a short wait. It takes
 * no lock that another process can hold. */
#ifndef INSPECT_WATCHDOG_H
#define INSPECT_WATCHDOG_H

#include "core/object.h"

/* Once in a process, before any check. */
void watchdog_start(void);

/* Answers EVENT_STALLED, for a watchdog that is set to `limit_ns`. */
int64_t watchdog_check(const struct event *event, int64_t limit_ns);

#endif
