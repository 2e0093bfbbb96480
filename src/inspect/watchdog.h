/* Has a waiter that has waited too long print who holds it up, once for each stalled phase. It runs
 * as a waiter's periodic work, so there is no thread, and nothing happens in a short wait. */
#ifndef INSPECT_WATCHDOG_H
#define INSPECT_WATCHDOG_H

#include "core/object.h"

/* Answers EVENT_STALLED, for waits of `limit_ns` or more. */
int64_t watchdog_check(phaser_t *p, uint32_t phase, int64_t waited_ns, int64_t limit_ns);

#endif
