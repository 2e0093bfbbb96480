/* Arrival: one CAS on a phaser, and one on each ancestor that this closes.
 *
 * A root cannot advance until every arrival has reached it, so the phase stands still for the whole
 * climb. Nothing writes to a child afterwards: it is reconciled when it is next touched. */
#ifndef CORE_ARRIVE_H
#define CORE_ARRIVE_H

#include "core/advance.h"

/* How to arrive. */
enum {
    ARRIVE_ANONYMOUS = 1 << 0,  /* for anonymous parties; otherwise for a handle or a child */
    ARRIVE_LEAVING = 1 << 1,    /* and deregister */
    ARRIVE_CANDIDATE = 1 << 2,  /* and stand for election */
    ARRIVE_INDIRECT = 1 << 3,   /* not for a party that runs on this thread */
    ARRIVE_NO_LISTENER = 1 << 4 /* the caller has found no listener, so nothing need look again */
};

struct arrival {
    int phase;        /* or an error */
    bool last;        /* it closed the root */
    bool advanced;    /* it completed the phase */
    uint16_t parties; /* of the phaser where it stopped: a hint for the wait policy */
};

enum { BLOCK_IS_SPLIT = WAIT_PENDING }; /* in place of a phase: nothing was done */

/* Waits a little after losing a CAS, to spread out the retries of many rivals. */
void core_back_off(unsigned losses, unsigned rivals);

/* Whether a phase has nothing to do between its last arrival and its advance. */
ALWAYS_INLINE bool is_plain_phase(const phaser_t *root, uint32_t flags, unsigned how)
{
    flags &= FLAG_COMBINE | FLAG_RESHAPE | (how & ARRIVE_CANDIDATE ? 0 : FLAG_ELECTION);
    return likely(!flags && !root->on_advance);
}

/* Advances a root's word, if it is closed and the phase is plain. Terms are folded first, while the
 * line is ours: the others have all written theirs, and read the last result. */
ALWAYS_INLINE state_t advance_plain_phase(struct waiter *waiter, phaser_t *root, uint32_t flags,
                                          state_t state, unsigned how)
{
    if (!is_plain_phase(root, flags, how))
        return state;
    /* A word that is not split has no terms. If it has been since, the caller's CAS will fail. */
    if (!(how & ARRIVE_ANONYMOUS) && flags & FLAG_TERMS && state_closed(state)) {
        if (!root->party_hooks->fold_terms(&root->block->terms))
            return state;
        waiter->result = root->block->terms.result;
    }
    return state_advance_if_closed(state);
}

/* The word that an arrival leaves, from one that has `count` parties unarrived. */
ALWAYS_INLINE state_t state_after_arrival(struct waiter *waiter, phaser_t *p, bool is_root,
                                          state_t state, unsigned count, unsigned how)
{
    state_t next = state_arrive(state, count, how & ARRIVE_LEAVING);
    /* RELAXED: each flag is set before an arrival, which the caller has acquired. Its CAS cannot
     * succeed across a later one, as the count of arrivals only grows unless FLAG_REOPENS. */
    uint32_t flags = sys_load(&p->block->flags, RELAXED);
    if (is_root)
        return likely(!(flags & FLAG_REOPENS)) ? advance_plain_phase(waiter, p, flags, next, how)
                                               : next;
    if (state_parties(next) == 0)
        return state_start(state_phase(state), 0); /* empty, so that it leaves its parent */
    bool may_combine = !(how & ARRIVE_ANONYMOUS) &&
                       flags & (FLAG_COMBINE | FLAG_REOPENS | FLAG_TERMS | FLAG_RESHAPE);
    return state_closed(next) && may_combine ? next | STATE_COMBINING : next;
}

/* A root with FLAG_REOPENS is closed first, which makes its flags certain. If they ask for nothing,
 * the advance follows before a spinner can take the line. Returns the word as we left it. */
ALWAYS_INLINE state_t advance_if_plain(struct waiter *waiter, phaser_t *root, state_t closed,
                                       unsigned how)
{
    state_t seen = closed;
    /* RELAXED: the closing CAS has acquired every arrival, and with them their flags. */
    state_t next =
        advance_plain_phase(waiter, root, sys_load(&root->block->flags, RELAXED), closed, how);
    /* Publishes the arrivals, and is the change that sleepers check for; see park/eventcount.h. */
    return next != closed && sys_cas(&root->block->state, &seen, next, SEQ_CST, RELAXED) ? next
                                                                                         : closed;
}

/* A phase with no candidate may have left its election open. Its number comes round again. */
void core_close_old_election(const phaser_t *p, uint32_t phase);

/* Comes between finding that `phase` has room for an arrival and its CAS. */
ALWAYS_INLINE void core_prepare_arrival(const phaser_t *p, uint32_t phase, unsigned how,
                                        bool is_last)
{
    if (how & ARRIVE_CANDIDATE) {
        block_set_flags(p->root_block, FLAG_ELECTION);
        /* ACQUIRE pairs with core_finish_phase(): a mark that is new comes with its phase's end. */
        if (unlikely(sys_load(&p->root_block->unelected[phase & 1], ACQUIRE) == phase_mark(phase)))
            core_close_old_election(p, phase);
    }
    core_annotate_arrival(p, phase, is_last);
}

/* Arrives at `p` alone. Returns the phase, an error or BLOCK_IS_SPLIT, and leaves the word it wrote
 * in `written`. `is_root` is a constant, so that each kind of phaser gets the shortest loop. */
ALWAYS_INLINE int arrive_here(struct waiter *waiter, phaser_t *p, bool is_root, unsigned count,
                              unsigned how, state_t *written)
{
    _Atomic state_t *word = how & ARRIVE_ANONYMOUS ? &p->block->anonymous : &p->block->state;
    /* Whoever began a phase is usually first to arrive in it, and with its last write as a guess
     * its one CAS leaves no gap in which a rival can take the line. A guess must lead to nothing
     * but a CAS that leaves the phaser open. */
    state_t seen = waiter->last_state;
    if (!is_root || state_unarrived(seen) <= count || sanitizer_listens())
        seen = sys_load_for_update(word); /* ACQUIRE, as in core_state() */
    for (unsigned losses = 0;; losses++) {
        if (how & ARRIVE_ANONYMOUS && unlikely(seen & STATE_SPLIT))
            return BLOCK_IS_SPLIT;
        state_t state = is_root ? seen : core_reconcile_nearby(p, seen);
        if (unlikely(state_terminated(state)))
            return core_end_code(p);
        if (unlikely(state_unarrived(state) < count))
            return PHASER_NOT_REGISTERED;
        core_prepare_arrival(p, state_phase(state), how,
                             is_root && state_unarrived(state) == count);
        state_t next = state_after_arrival(waiter, p, is_root, state, count, how);
        /* Publishes the party's writes, and acquires earlier arrivals'. SEQ_CST, because it is the
         * change that sleepers check for; see park/eventcount.h. */
        if (likely(sys_cas(word, &seen, next, SEQ_CST, ACQUIRE))) {
            if (is_root && !(how & ARRIVE_ANONYMOUS) && unlikely(state_closed(next)))
                next = advance_if_plain(waiter, p, next, how);
            *written = next;
            if (is_root)
                waiter->last_state = next;
            return (int)state_phase(state);
        }
        if (losses > 0)
            core_back_off(losses, state_unarrived(state));
    }
}

/* Comes before any wake, which may cost the arriver its CPU. */
ALWAYS_INLINE void note_arrival(struct waiter *waiter, phaser_t *root, struct arrival arrival,
                                unsigned how)
{
    bool is_direct = !(how & ARRIVE_INDIRECT);
    if (!(how & ARRIVE_NO_LISTENER) && (is_direct || arrival.last))
        core_emit(root, .kind = EVENT_ARRIVED, .phase = (uint32_t)arrival.phase, .waiter = waiter,
                  .how = how, .last = arrival.last, .advanced = arrival.advanced);
    if (!is_direct)
        return;
    sys_probe(arrive, root, arrival.phase);
    if (!(how & ARRIVE_LEAVING))
        load_note_arrival(&root->config.load, (uint32_t)arrival.phase);
}

/* The caller has closed the root. Leaves the election to the waiters if it is no candidate, and
 * returns as core_advance(). */
bool core_finish_phase(struct waiter *waiter, phaser_t *root, state_t closed, unsigned how);

ALWAYS_INLINE struct arrival arrive_at_root(struct waiter *waiter, phaser_t *root, unsigned count,
                                            unsigned how)
{
    state_t next = 0;
    int phase = arrive_here(waiter, root, true, count, how, &next);
    struct arrival arrival = {.phase = phase, .parties = (uint16_t)state_parties(next)};
    if (unlikely(phase < 0))
        return arrival;
    arrival.advanced = state_phase(next) != (uint32_t)phase;
    arrival.last = arrival.advanced || state_closed(next);
    note_arrival(waiter, root, arrival, how);
    if (arrival.advanced)
        core_completed(waiter, root, (uint32_t)phase, arrival.parties);
    else if (arrival.last)
        arrival.advanced = core_finish_phase(waiter, root, next, how);
    return arrival;
}

/* Arrives at any phaser, and advances if that completes the phase. If it was last, the caller then
 * owes core_deliver(). */
struct arrival core_climb(struct waiter *waiter, phaser_t *p, unsigned count, unsigned how);

/* The same for a handle that has a leaf in the tiers of `p`, given as its index plus one. */
struct arrival core_climb_from_leaf(struct waiter *waiter, phaser_t *p, unsigned leaf,
                                    unsigned how);

/* Whether anonymous arrivals should leave the state's line alone. RELAXED: either way is right. */
ALWAYS_INLINE bool core_starts_in_tiers(const phaser_t *p, unsigned how)
{
    return how & ARRIVE_ANONYMOUS && unlikely(sys_load(&p->block->flags, RELAXED) & FLAG_TIERED);
}

/* Delivers signals that were made ahead of the phase that has just begun. */
ALWAYS_INLINE void core_deliver(struct waiter *waiter, phaser_t *root)
{
    /* SEQ_CST after the advance. A party that queues a signal sets the flag and then reads the
     * phase, so one of the two of us delivers it. */
    if (unlikely(sys_load(&root->block->flags, SEQ_CST) & FLAG_DELIVER))
        root->party_hooks->deliver(waiter, root);
}

/* A whole arrival. `leaf` may be 0. */
ALWAYS_INLINE struct arrival core_arrive(struct waiter *waiter, phaser_t *p, unsigned count,
                                         unsigned how, unsigned leaf)
{
    phaser_t *root = p->root;
    struct arrival arrival = {.phase = BLOCK_IS_SPLIT};
    if (unlikely(leaf))
        arrival = core_climb_from_leaf(waiter, p, leaf, how);
    else if (likely(p == root) && !core_starts_in_tiers(p, how))
        arrival = arrive_at_root(waiter, p, count, how);
    if (unlikely(arrival.phase == BLOCK_IS_SPLIT))
        arrival = core_climb(waiter, p, count, how);
    if (arrival.last)
        core_deliver(waiter, root);
    return arrival;
}

/* Whether a candidate whose wait has returned is the one elected. */
static inline bool core_is_elected(const phaser_t *p, struct arrival arrival)
{
    /* RELAXED: the end of the phase published the mark, and the CAS only has to have one winner. */
    _Atomic uint32_t *unelected = &p->root_block->unelected[arrival.phase & 1];
    uint32_t mark = phase_mark((uint32_t)arrival.phase);
    return arrival.last ||
           (sys_load(unelected, RELAXED) == mark && sys_cas(unelected, &mark, 0, RELAXED, RELAXED));
}

#endif
