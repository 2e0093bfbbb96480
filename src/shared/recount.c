/* Atomics are RELAXED unless they say otherwise: the freeze orders them against every change. */
#include "shared/recount.h"

#include "core/advance.h"
#include "core/counts.h"
#include "party/pending.h"
#include "party/terms.h"
#include "shared/change.h"
#include "shared/lock.h"
#include "shared/slots.h"

struct counts {
    unsigned parties;
    unsigned unarrived;
    unsigned signal_waiters;
};

/* The signals that a slot has made from `phase` on. Its next phase gives the low bits, and its
 * backlog, which is out by two at most, gives the rest. */
static uint64_t signals_from(const struct slot *slot, uint32_t phase)
{
    uint64_t estimate = sys_load(&slot->backlog, RELAXED) / BACKLOG_SIGNAL;
    /* ACQUIRE: with the contribution of a signal that never reached the state. */
    uint32_t next_phase = sys_load(&slot->next_phase, ACQUIRE);
    uint32_t error = phases_between(phase + (uint32_t)estimate, next_phase);
    return error <= PHASE_MASK / 2 ? estimate + error : estimate + error - PHASE_MASK - 1;
}

static void count_slot(phaser_t *root, struct shared_slot *shared, uint32_t phase,
                       struct counts *counts)
{
    struct slot *slot = &shared->slot;
    uint64_t left = sys_load(&slot->backlog, RELAXED) & BACKLOG_LEFT;
    uint64_t signals = slot_can_signal(slot) ? signals_from(slot, phase) : 0;
    if (left && signals == 0 && (uint32_t)sys_load(&shared->lease, RELAXED) != OWNER_NONE)
        slot_release(root, slot);
    if (!slot_can_signal(slot))
        return;
    counts->parties++;
    counts->unarrived += signals == 0;
    counts->signal_waiters += slot_has_mode(slot, PHASER_SIGNAL_WAIT);
    uint64_t backlog = (signals - (signals > 0)) * BACKLOG_SIGNAL + left;
    sys_store(&slot->backlog, backlog, RELAXED);
    if (backlog)
        pending_push(root, slot, phase_after(phase));
}

/* Returns the new state. */
static state_t recount(phaser_t *root)
{
    struct segment *segment = segment_of(root);
    _Atomic state_t *word = block_split(root->block);
    state_t seen = sys_load(word, ACQUIRE); /* pairs with the arrivals of the dead */
    if (state_terminated(seen))
        return seen;
    state_t anonymous = core_anonymous_counts(root);
    struct counts counts = {state_parties(anonymous), state_unarrived(anonymous), 0};
    for (const struct peer *peer = segment->peers; peer < peers_end(segment); peer++) {
        counts.parties += sys_load(&peer->reserved, RELAXED);
        counts.unarrived += state_closed(seen) ? 0 : sys_load(&peer->reserved, RELAXED);
    }
    terms_suspend(root); /* the dead may have been half-way through arranging them */
    sys_store(&segment->table.pending[0].top, 0, RELAXED);
    sys_store(&segment->table.pending[1].top, 0, RELAXED);
    sys_store(&segment->table.handoff, 0, RELAXED);
    for (struct shared_slot *slot = segment_slots(segment); slot < slots_end(segment); slot++)
        count_slot(root, slot, state_phase(seen), &counts);
    sys_store(&segment->table.signal_waiters, counts.signal_waiters, RELAXED);
    sys_assert(!state_closed(seen) || counts.unarrived == 0);
    sys_assert(counts.parties <= state_parties(seen));

    state_t next = state_empty(seen)
                       ? seen
                       : state_recounted(state_phase(seen), counts.parties, counts.unarrived);
    /* As an arrival's. Only termination can have changed it. */
    return sys_cas(word, &seen, next, SEQ_CST, RELAXED) ? next : seen;
}

void recount_and_unlock(struct waiter *waiter, phaser_t *root)
{
    struct segment *segment = segment_of(root);
    bool needed = root->attachment->survives_deaths && sys_load(&segment->unsettled, RELAXED) &&
                  core_phase(root) >= 0;
    bool recounts = needed && change_freeze(waiter, segment);
    state_t state = recounts ? recount(root) : STATE_TERMINATED;
    CHANGE(change, root);
    if (recounts) {
        change_thaw(segment);
        change_try_begin(&change); /* keeps the next recount from advancing too */
    }
    /* If we die from here on, our own reaping sets it again. */
    sys_store(&segment->unsettled, needed && !recounts, RELAXED);
    segment_unlock(root);
    if (state_terminated(state))
        return;
    if (state_closed(state))
        core_advance(waiter, root, &root->block->state, state);
    pending_deliver(waiter, root);
}
