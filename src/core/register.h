/* Registration. It joins the current phase, unless the root is advancing. It then reserves places
 * in the next phase, which cannot complete without them, and waits for that phase to begin:
 *
 *   phase = core_register(r);
 *   if (phase == WAIT_PENDING)
 *       phase = core_await_reservation(r) < 0 ? core_cancel_reservation(r) : core_register(r);
 */
#ifndef CORE_REGISTER_H
#define CORE_REGISTER_H

#include "core/object.h"

struct registration {
    struct waiter *waiter;
    phaser_t *phaser;
    unsigned parties; /* from 1 to PHASER_MAX_PARTIES */
    bool anonymous;

    /* Starts zeroed. */
    unsigned reserved; /* places in the root */
    uint32_t reserved_during;
};

/* Returns the phase joined, an error, or WAIT_PENDING once it has reserved. It may run on_advance,
 * but never waits for a phase. */
int core_register(struct registration *self);

/* Returns a phase or an error. */
int core_await_reservation(const struct registration *self);

void core_cancel_reservation(struct registration *self);

/* Comes before a child of `parent` that the user can register on gets any party. A reopened child
 * takes back its arrival, so an ancestor's word can return to a value that it had, and no last
 * arrival there may trust the flags that it read before its CAS. */
void core_allow_reopening(phaser_t *parent);

#endif
