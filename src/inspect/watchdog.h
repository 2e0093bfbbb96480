/* Has a waiter that has waited too long print who holds it up, once for each stalled phase. It runs
 * in the wait loop's patrol, so there is no thread, and nothing happens in a short wait. */
#ifndef INSPECT_WATCHDOG_H
#define INSPECT_WATCHDOG_H

#include "core/object.h"

/* As observer_hooks.stalled, for waits of `limit_ns` or more. */
int64_t watchdog_patrol(phaser_t *p, uint32_t phase, int64_t waited_ns, int64_t limit_ns);

#endif
