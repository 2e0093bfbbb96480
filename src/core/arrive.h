/* Arrival: one CAS on a phaser, and one on each ancestor that this closes.
 *
 * A root cannot advance until every arrival has reached it, so the phase stands still for the whole
 * climb. Nothing writes to a child afterwards: it is reconciled when it is next touched. */
#ifndef CORE_ARRIVE_H
#define CORE_ARRIVE_H

#include "core/advance.h"
#include "sys/thread.h"

struct arrival {
    int phase;        /* or an error */
    bool last;        /* it closed the root */
    bool advanced;    /* its own CAS completed the phase */
    unsigned parties; /* of the phaser where it stopped: a hint for pacing */
};

/* What this thread last wrote to a state word. Whoever began a phase is usually first to arrive in
 * it, and with this as a guess its one CAS leaves no gap in which a rival can take the line. */
extern SYS_THREAD_LOCAL state_t last_written;

/* Waits a little after losing a CAS, to spread out the retries of many rivals. */
void core_back_off(unsigned losses, unsigned rivals);

/* Whether the last arrival can start the next phase with its own CAS, without closing the root. */
ALWAYS_INLINE bool advances_at_once(const phaser_t *root)
{
    /* RELAXED: a contributor sets the duty before its arrival, which the caller has acquired. The
     * CAS cannot succeed across a later one: within a phase, the count of arrivals only grows. */
    return !root->on_advance && !(sys_load(&root->block->duties, RELAXED) & DUTY_COMBINE);
}

/* Arrives at `p` alone. Returns the phase or an error, and leaves the word it wrote in `written`.
 * `is_root` is a constant, so that each kind of phaser gets the shortest loop. */
ALWAYS_INLINE int arrive_here(phaser_t *p, bool is_root, unsigned count, bool leaving,
                              state_t *written)
{
    _Atomic state_t *word = &p->block->state;
    /* A guess must lead to nothing but a CAS that leaves the phaser open. */
    state_t seen = *sys_local(last_written);
    if (!is_root || state_unarrived(seen) <= count || sanitizer_listens())
        seen = sys_load_for_update(word); /* ACQUIRE, as in core_state() */
    for (unsigned losses = 0;; losses++) {
        state_t state = is_root ? seen : core_reconcile(p, seen);
        uint32_t phase = state_phase(state);
        if (unlikely(state_terminated(state)))
            return core_end_code(p);
        if (unlikely(state_unarrived(state) < count))
            return PHASER_NOT_REGISTERED;
        state_t next = state_arrive(state, count, leaving);
        core_annotate_arrival(p, phase, is_root && state_closed(next));
        if (is_root && likely(advances_at_once(p)))
            next = state_advance_if_closed(next);
        else if (!is_root && state_parties(next) == 0)
            next = state_start(phase, 0); /* never closed, or a registration would wait */
        /* Publishes the party's writes, acquires earlier arrivals', and is the gates' condition. */
        if (likely(sys_cas(word, &seen, next, SEQ_CST, ACQUIRE))) {
            *written = next;
            if (is_root)
                *sys_local(last_written) = next;
            return (int)phase;
        }
        if (losses > 0)
            core_back_off(losses, state_unarrived(state));
    }
}

/* Comes before any wake, which may cost the arriver its CPU. */
ALWAYS_INLINE void note_arrival(const phaser_t *p, int phase, bool leaving)
{
    sys_probe(arrive, p->root, phase);
    if (!leaving)
        crowd_note_arrival(&p->style.crowd, (uint32_t)phase);
}

ALWAYS_INLINE struct arrival arrive_at_root(phaser_t *root, unsigned count, bool leaving, bool own)
{
    state_t next = 0;
    int phase = arrive_here(root, true, count, leaving, &next);
    struct arrival arrival = {.phase = phase, .parties = state_parties(next)};
    if (unlikely(phase < 0))
        return arrival;
    if (own)
        note_arrival(root, phase, leaving);
    arrival.advanced = state_phase(next) != (uint32_t)phase;
    arrival.last = arrival.advanced || state_closed(next);
    if (arrival.advanced)
        core_completed(root, (uint32_t)phase);
    else if (arrival.last)
        core_advance(root, next);
    return arrival;
}

/* Arrives at any phaser, and advances if that completes the phase. The caller then owes
 * core_deliver(). `own` is false for an arrival in another's stead. */
struct arrival core_climb(phaser_t *p, unsigned count, bool leaving, bool own);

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
    struct arrival arrival =
        p->parent ? core_climb(p, count, leaving, true) : arrive_at_root(p, count, leaving, true);
    if (arrival.last)
        core_deliver(p->root);
    return arrival;
}

#endif
