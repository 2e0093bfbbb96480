/* The two halves of a party's phase. */
#ifndef PARTY_SIGNAL_H
#define PARTY_SIGNAL_H

#include "core/await.h"
#include "party/chunks.h"
#include "party/combine.h"
#include "party/lead.h"

/* Signals the present phase, which is waiting for this party, with whatever its slot holds. */
ALWAYS_INLINE struct arrival party_arrive(struct waiter *waiter, phaser_party_t *party,
                                          unsigned how)
{
    /* RELEASE: whoever reads the slot sees the contribution, even before the arrival. */
    sys_store(&party->slot->next_phase, phase_after(party->phase), RELEASE);
    return core_arrive(waiter, party->phaser, 1, how, party->slot->leaf);
}

ALWAYS_INLINE helper_t party_helper(const phaser_party_t *party)
{
    return party->contributed && descriptor_has_chunks(party->slot->contribution.descriptor)
               ? chunks_help
               : NULL;
}

/* Ends the party's signal. Returns 0, or the error of the phase's reduction. */
ALWAYS_INLINE int party_collect(phaser_party_t *party)
{
    party->signalled = false;
    party->contributors = 0;
    /* RELAXED: the advance published the flags, which stay until this party has signalled again. */
    uint32_t flags = sys_load(&party->phaser->root_block->flags, RELAXED);
    if (flags & FLAG_TERMS && party->contributed)
        combine_collect_term(party);
    return (flags & (FLAG_TERMS | FLAG_COMBINE)) == FLAG_COMBINE ? combine_collect(party) : 0;
}

/* Moves the party on, if `result` says that its phase has completed. Returns as phaser_wait(). */
ALWAYS_INLINE int party_end_wait(phaser_party_t *party, int result)
{
    phaser_t *root = party->phaser->root;
    if (unlikely(result < 0)) {
        /* A phase at which on_advance ended the tree still has its reduction. */
        bool has_result = result == PHASER_TERMINATED && core_ending(root).by_callback;
        int error = has_result && party->signalled ? party_collect(party) : 0;
        return error < 0 ? error : result;
    }
    result = party->signalled ? party_collect(party) : 0;
    party->phase = phase_after(party->phase);
    lead_move(root, party->slot, phase_mark(party->phase));
    return result < 0 ? result : (int)party->phase;
}

#endif
