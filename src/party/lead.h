/* max_lead: holds signal-only parties to so many phases ahead of the slowest waiter.
 *
 * The root's `floor` is a phase that every waiter, and the tree itself, is known to have reached.
 * Signals go by the floor. Whoever might be able to raise it tries to: a producer that needs more
 * room, and while producers sleep, each waiter that moves. Only a rise wakes them.
 *
 * A waiter moves and then looks for sleepers. A producer prepares to sleep and then looks at the
 * waiters. All are SEQ_CST, so one of the two raises the floor. */
#ifndef PARTY_LEAD_H
#define PARTY_LEAD_H

#include "party/slot.h"

/* Returns the floor. */
uint32_t lead_raise_floor(phaser_t *root);

/* Follows a SEQ_CST change to a waiter's position, or to the phase. */
static inline void lead_update(phaser_t *root)
{
    if (unlikely(root->max_lead) && eventcount_has_sleepers(&root->block->side))
        lead_raise_floor(root);
}

/* Gives a slot its next position, or none. */
ALWAYS_INLINE void lead_move(phaser_t *root, struct slot *slot, uint32_t position)
{
    if (likely(!root->max_lead)) {
        sys_store(&slot->position, position, RELAXED); /* for reports alone */
        return;
    }
    sanitizer_release(&root->block->side);
    sys_store(&slot->position, position, SEQ_CST); /* also orders its reads of a ring buffer */
    lead_update(root);
}

/* Blocks until max_lead permits the party a signal. Returns 0 or an error. */
int lead_await_allowance(struct waiter *waiter, phaser_party_t *party, struct limits limits);

#endif
