/* Signals and departures that are ahead of the phase.
 *
 * The state word counts one phase at a time. A signal for a later phase, or a departure after one,
 * goes into its slot's backlog, and whoever begins that phase *delivers* it: arrives in the party's
 * stead. A slot with a backlog is on one of the root's two stacks, or in its deliverer's hands. It
 * is never due later than the next phase, so two are enough. Nothing here takes a lock.
 *
 * A slot is pushed and then the phase is read; the phase is changed and then the stack is looked
 * at. All are SEQ_CST, so one of the two threads delivers it. */
#ifndef PARTY_PENDING_H
#define PARTY_PENDING_H

#include "party/slot.h"

/* Whether the present phase is waiting for this slot, and nobody else will arrive for it. It then
 * stays so until the slot's user acts. */
static inline bool slot_is_due(const phaser_t *root, const struct slot *slot)
{
    /* RELAXED: the phase began after the delivery that emptied the backlog, and publishes it. */
    return sys_load(&slot->backlog, RELAXED) == 0 &&
           state_holds(core_root_state(root), sys_load(&slot->next_phase, RELAXED));
}

/* Signals the slot's next phase, which was not due a moment ago. Returns that phase, or how the
 * tree has ended. It may run on_advance. */
int pending_signal(struct waiter *waiter, phaser_t *root, struct slot *slot);

/* Deregisters a slot that can signal, now or after its signals. It may run on_advance. */
void pending_leave(struct waiter *waiter, phaser_t *root, struct slot *slot);

/* The same, but if the slot is due already, someone must still call pending_deliver(). */
void pending_leave_later(phaser_t *root, struct slot *slot);

/* Puts a slot that has a backlog on the stack for `due`. */
void pending_push(phaser_t *root, struct slot *slot, uint32_t due);

/* Whether there is something to deliver now. */
bool pending_is_due(const phaser_t *root);

/* Delivers what is due, through as many phases as that completes. party_hooks.deliver */
void pending_deliver(struct waiter *waiter, phaser_t *root);

#endif
