/* Finishing what a dead process began, under PHASER_DEATH_DEREGISTERS.
 *
 * The truth is in the slots' roles and next phases, the word of anonymous parties, and the peers'
 * reservations. Each change reaches the state word last when it lets the phase go on, and first
 * when it holds it up. So a death can only leave the state waiting for too much, or closed with
 * nobody advancing it: the phase sticks, and never completes early. With the segment frozen, a
 * recount builds the state word, the backlogs and their stacks anew from the truth. */
#ifndef SHARED_RECOUNT_H
#define SHARED_RECOUNT_H

#include "core/object.h"

/* Recounts if the segment is unsettled, gives up its lock, and then runs any advance that is owed.
 * The segment stays unsettled if a live process is in the way. The caller has enrolled. */
void recount_and_unlock(struct waiter *waiter, phaser_t *root);

#endif
