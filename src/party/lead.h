/* Parties that are ahead of the phase.
 *
 * The state word counts one phase at a time. A signal for a later phase, or a departure after one,
 * waits in the root's queue, and whoever begins that phase arrives in the party's stead. A seat is
 * never due later than the next phase, so two queues are enough. */
#ifndef PARTY_LEAD_H
#define PARTY_LEAD_H

#include "core/visit.h"
#include "party/roster.h"

/* Whether the present phase is waiting for this seat, and nobody else will arrive for it. It then
 * stays so until the seat's user acts. */
static inline bool seat_is_due(const phaser_t *root, const struct seat *seat)
{
    /* ACQUIRE pairs with the delivery that emptied the backlog, and shows its `due`. */
    return sys_load(&seat->backlog, ACQUIRE) == 0 &&
           state_holds(core_state(root), sys_load(&seat->due, RELAXED));
}

/* Queues a seat, if it is not queued, under the lock. lead_deliver() must follow. */
void lead_enqueue(phaser_t *root, struct seat *seat);

/* Puts a listed seat back in the emptied queues, if it belongs there, after a death in the lock. */
void lead_requeue(phaser_t *root, struct seat *seat);

/* Arrives for every queued seat that is due, through as many phases as that completes. */
void lead_deliver(phaser_t *root);

/* Blocks until max_lead permits the party a signal. Returns 0 or an error. */
int lead_await_allowance(phaser_party_t *party, struct visit *visit);

/* Follows a waiter's SEQ_CST move to a later phase, or its removal under the lock. */
static inline void lead_waiter_moved(phaser_t *root)
{
    if (unlikely(root->max_lead))
        gate_wake(&root->block->side, root->style.shared);
}

#endif
