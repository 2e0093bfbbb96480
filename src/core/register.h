/* Registration. */
#ifndef CORE_REGISTER_H
#define CORE_REGISTER_H

#include "core/visit.h"

/* Adds from 1 to PHASER_MAX_PARTIES parties to `p`, without blocking. Returns the phase joined, an
 * error, or WAIT_PENDING if the phase `*closed` must complete first. */
int core_try_register(phaser_t *p, unsigned parties, uint32_t *closed);

/* core_try_register(), or a function that wraps it. */
typedef int (*registrar_t)(phaser_t *p, unsigned parties, uint32_t *closed);

/* Calls `registrar` until it is no longer held up. Returns an error, or the phase joined, and the
 * caller then owes core_deliver(). */
int core_register(phaser_t *p, struct visit *visit, unsigned parties, registrar_t registrar);

/* core_register() for parties without a handle. */
int core_register_anonymous(phaser_t *p, unsigned parties);

#endif
