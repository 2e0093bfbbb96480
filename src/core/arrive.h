/* Arrival: one CAS on a phaser, and one on each ancestor that this closes.
 *
 * A root cannot advance until every arrival has reached it, so the phase stands still for the whole
 * climb. Nothing writes to a child afterwards: it is reconciled when it is next touched. */
#ifndef CORE_ARRIVE_H
#define CORE_ARRIVE_H

#include "core/advance.h"

struct arrival {
    int phase;        /* or an error */
    bool last;        /* it closed the root */
    unsigned parties; /* of the phaser where it stopped: a hint for pacing */
};

/* Waits a little after losing a CAS, so that retries stay linear in the number of parties. */
void core_back_off(unsigned losses, unsigned rivals);

/* Whether the last arrival can start the next phase with its own CAS, without closing the root. */
ALWAYS_INLINE bool advances_at_once(const phaser_t *root, state_t closed)
{
    /* RELAXED: a contributor sets the duty before its arrival, which `closed` has acquired. The CAS
     * cannot succeed across a later one: within a phase, the count of arrivals only grows. */
    return !root->on_advance && state_parties(closed) > 0 &&
           !(sys_load(&root->block->duties, RELAXED) & DUTY_COMBINE);
}

/* Arrives at `p` alone. Returns the phase or an error, and leaves the word it wrote in `next`. */
ALWAYS_INLINE int arrive_here(phaser_t *p, unsigned count, bool leaving, state_t *next)
{
    _Atomic state_t *word = &p->block->state;
    sys_cpu_claim_line(word);
    state_t seen = sys_load(word, ACQUIRE); /* as in core_state() */
    for (unsigned losses = 0;; losses++) {
        state_t state = core_reconcile(p, seen);
        uint32_t phase = state_phase(state);
        if (unlikely(state_terminated(state)))
            return core_end_code(p);
        if (unlikely(state_unarrived(state) < count))
            return PHASER_NOT_REGISTERED;
        sanitizer_release(core_sanitizer_tag(p, phase));
        *next = state_arrive(state, count, leaving);
        if (state_closed(*next)) {
            if (!p->parent && advances_at_once(p, *next)) {
                core_annotate_advance(p, phase);
                *next = state_advance(*next);
            } else if (p->parent && state_parties(*next) == 0) {
                *next = state_start(phase, 0); /* never closed, or a registration would wait */
            }
        }
        /* Publishes the party's writes, acquires earlier arrivals', and is the gates' condition. */
        if (likely(sys_cas(word, &seen, *next, SEQ_CST, ACQUIRE)))
            return (int)phase;
        if (losses > 0)
            core_back_off(losses, state_unarrived(state));
    }
}

/* Arrives, and advances if that completes the phase. The caller then owes core_deliver(). `own` is
 * false for an arrival in another's stead. */
ALWAYS_INLINE struct arrival core_climb(phaser_t *p, unsigned count, bool leaving, bool own)
{
    for (;; p = p->parent, count = 1, own = false) {
        state_t next = 0;
        int phase = arrive_here(p, count, leaving, &next);
        struct arrival arrival = {.phase = phase, .parties = state_parties(next)};
        if (unlikely(phase < 0))
            return arrival;
        if (own) { /* before any wake, which may cost us the CPU */
            sys_probe(arrive, p->root, phase);
            crowd_note_arrival(&p->style.crowd, (uint32_t)phase, leaving);
        }
        if (!p->parent) {
            arrival.last = state_closed(next) || state_phase(next) != (uint32_t)phase;
            if (state_closed(next))
                core_advance(p, next);
            else if (arrival.last)
                core_completed(p, (uint32_t)phase);
            return arrival;
        }
        leaving = state_empty(next);
        if (state_closed(next))
            core_combine(p, (uint32_t)phase);
        else if (!leaving)
            return arrival;
    }
}

/* Delivers signals that were made ahead of the phase that has just begun. */
ALWAYS_INLINE void core_deliver(phaser_t *root)
{
    /* SEQ_CST after the advance. A party that queues a signal sets the duty and then reads the
     * phase, so one of the two of us delivers it. */
    if (unlikely(sys_load(&root->block->duties, SEQ_CST) & DUTY_DELIVER))
        root->party_hooks->deliver(root);
}

/* A whole arrival by the calling thread, which is visiting the tree. `party` may be NULL. */
ALWAYS_INLINE struct arrival core_arrive(phaser_t *p, unsigned count, bool leaving,
                                         phaser_party_t *party)
{
    if (unlikely(p->observer))
        p->observer->arriving(p, party);
    struct arrival arrival = core_climb(p, count, leaving, true);
    if (arrival.last)
        core_deliver(p->root);
    return arrival;
}

#endif
