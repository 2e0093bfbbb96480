/* A *change* is the part of a call that brings the state word into line with the slots: an arrival
 * with any advance that it runs, a registration, a departure. It never waits for a phase.
 *
 * Each process counts its changes in progress. If it dies with one, the phaser has to be ended or
 * recounted. A recount freezes the segment, so that none begins, and waits for the live processes'
 * to end. A change is counted and then reads `frozen`; a recount sets that and then reads the
 * counts. All are SEQ_CST, so one of the two gives way. */
#ifndef SHARED_CHANGE_H
#define SHARED_CHANGE_H

#include "shared/attachment.h"

/* Starts with its phaser, which need not be shared. */
struct change {
    phaser_t *phaser;
    struct peer *counted_in;
};

/* Declares `name`. A change that is begun in it lasts at most to the end of the scope. */
#define CHANGE(name, p) struct change name ON_EXIT(change_end) = {.phaser = (p)}

int change_begin_shared(struct change *change, struct waiter *waiter, bool is_arrival,
                        int64_t deadline_ns);

/* Returns 0, or an error that refuses the call. */
ALWAYS_INLINE int change_begin(struct change *change, struct waiter *waiter)
{
    return likely(!change->phaser->attachment) ? 0
                                               : change_begin_shared(change, waiter, false, NEVER);
}

/* For an arrival of parties that stay. Where a death with parties ends the phaser anyway, that need
 * not be counted. */
ALWAYS_INLINE int change_begin_arrival(struct change *change, struct waiter *waiter,
                                       int64_t deadline_ns)
{
    return likely(!change->phaser->attachment)
               ? 0
               : change_begin_shared(change, waiter, true, deadline_ns);
}

/* For a process that has enrolled. Returns false, and does not wait, if the segment is frozen. */
bool change_try_begin(struct change *change);

/* party_hooks.deliver. Where arrivals are not counted, a delivery still is: it has the signals of
 * others in hand, and its process may hold no party that would make its death matter. */
void change_deliver(struct waiter *waiter, phaser_t *root);

/* Harmless if none has begun. */
ALWAYS_INLINE void change_end(struct change *change)
{
    /* RELEASE publishes the change to a recount. on_advance may have forked, and this be the child.
     */
    if (unlikely(change->counted_in) && change->counted_in == attachment_self(change->phaser))
        sys_sub(&change->counted_in->changes, 1, RELEASE);
    change->counted_in = NULL;
}

/* Within a change: adds to the places that this process's registrations have reserved. */
static inline void change_reserve(const struct change *change, int places)
{
    if (unlikely(change->counted_in))
        sys_add(&change->counted_in->reserved, (uint32_t)places, RELAXED);
}

/* Under the lock. The first returns false, with the segment thawed, if some change does not end
 * promptly. */
bool change_freeze(struct waiter *waiter, struct segment *segment);
void change_thaw(struct segment *segment);

#endif
