/* Arrival through the tiers. */
#include "core/tiers.h"

/* Takes `staying` and `leaving` parties from a counter, if `state` is what `*seen` means now. */
static bool try_counter(struct counter *counter, state_t *seen, state_t *state, unsigned staying,
                        unsigned leaving)
{
    *state = state_arrive(state_arrive(*state, staying, false), leaving, true);
    /* Publishes the party's writes and its term, and acquires earlier arrivals'. */
    return sys_cas(&counter->state, seen, *state | (*seen & STATE_RESERVED), ACQ_REL, ACQUIRE);
}

/* For parties that are known to be unarrived there, so that a closed word can only be lagging. */
static state_t arrive_at_counter(const phaser_t *p, struct counter *counter, unsigned staying,
                                 unsigned leaving)
{
    for (state_t seen = sys_load_for_update(&counter->state);;) {
        state_t state = state_closed(seen) ? state_advance(seen) : seen & ~STATE_RESERVED;
        sys_assert(state_unarrived(state) >= staying + leaving);
        core_annotate_arrival(p, state_phase(state), false);
        if (try_counter(counter, &seen, &state, staying, leaving))
            return state;
    }
}

static void pass_terms(phaser_t *p, struct counter *closed, struct counter *parent)
{
    /* RELAXED: FLAG_TERMS changes only while `p` is closed. FLAG_COMBINE only saves the work. */
    if ((sys_load(&p->block->flags, RELAXED) & (FLAG_TERMS | FLAG_COMBINE)) != FLAG_TERMS)
        return;
    if (p->root->party_hooks->fold_terms(&closed->terms))
        terms_put(parent ? &parent->terms : &p->block->terms, closed->terms.place,
                  closed->terms.result_tag, closed->terms.result);
    else
        block_set_flags(p->block, FLAG_COMBINE);
}

/* Goes on from a counter that the caller has left at `state`, and `leaving` parties with it.
 * Returns how many that stay have now to arrive at the phaser. */
static unsigned climb(phaser_t *p, struct tiers *tiers, struct counter *counter, state_t state,
                      unsigned leaving)
{
    for (;;) {
        unsigned staying = state_closed(state) ? state_parties(state) : 0;
        if (staying + leaving == 0)
            return 0; /* the phase may be over, and the tiers rebuilt */
        struct counter *parent = counter->parent ? &tiers->counters[counter->parent - 1] : NULL;
        if (staying > 0 && tiers->for_handles)
            pass_terms(p, counter, parent);
        if (!parent)
            return staying;
        counter = parent;
        state = arrive_at_counter(p, counter, staying, leaving);
    }
}

/* The rest of an arrival that has left a leaf at `state`. */
static struct arrival go_on(struct waiter *waiter, phaser_t *p, struct tiers *tiers,
                            struct counter *leaf, state_t state, unsigned how)
{
    bool leaves = how & ARRIVE_LEAVING;
    struct arrival arrival = {.phase = (int)state_phase(state),
                              .parties = (uint16_t)sys_load(&tiers->parties, RELAXED)};
    note_arrival(waiter, p->root, (struct arrival){.phase = arrival.phase}, how);
    unsigned staying = climb(p, tiers, leaf, state, leaves);
    how = (how & ARRIVE_CANDIDATE) | ARRIVE_INDIRECT;
    if (staying > 0)
        arrival = core_climb(waiter, p, staying, how);
    if (!leaves)
        return arrival;
    shape_note_change(p);
    return core_climb(waiter, p, 1, how | ARRIVE_LEAVING);
}

struct arrival core_climb_from_leaf(struct waiter *waiter, phaser_t *p, unsigned leaf, unsigned how)
{
    if (unlikely(core_is_ending(p)) && state_terminated(core_root_state(p)))
        return (struct arrival){.phase = core_end_code(p)};
    struct tiers *tiers = tiers_of(p);
    struct counter *counter = &tiers->counters[leaf - 1];
    bool leaves = how & ARRIVE_LEAVING;
    return go_on(waiter, p, tiers, counter, arrive_at_counter(p, counter, !leaves, leaves), how);
}

/* Takes one free place of a leaf, or all with `all`. Returns how many, and the word that it left.
 */
static unsigned take_places(const phaser_t *p, struct counter *leaf, state_t seen, unsigned how,
                            bool all, state_t *state)
{
    while (!(seen & STATE_RESERVED)) {
        *state = core_reconcile_nearby(p, seen);
        if (state_terminated(*state) || state_unarrived(*state) == 0)
            break;
        unsigned count = all ? state_unarrived(*state) : 1;
        unsigned leaving = how & ARRIVE_LEAVING ? count : 0;
        core_prepare_arrival(p, state_phase(*state), how, false);
        if (try_counter(leaf, &seen, state, count - leaving, leaving))
            return count;
    }
    return 0;
}

struct arrival tiers_arrive_anonymous(struct waiter *waiter, phaser_t *p, unsigned how,
                                      bool searches)
{
    struct tiers *tiers = tiers_of(p);
    unsigned leaves = tiers ? sys_load(&tiers->leaves, RELAXED) : 0;
    if (leaves == 0)
        return (struct arrival){.phase = PHASER_NOT_REGISTERED};
    /* Neighbouring CPUs start at one leaf. After one phase, each thread has a place of its own. */
    struct leaf_hint *hint = &waiter->leaf_hints[tiers->serial % LEAF_HINTS];
    unsigned first = hint->serial == tiers->serial ? hint->leaf : sys_cpu_current() / FAN_IN;
    for (unsigned step = 0; step < (searches ? leaves : 1); step++) {
        unsigned index = (first + step) % leaves;
        struct counter *leaf = &tiers->counters[index];
        /* ACQUIRE, as in core_state(). A search leaves the lines of full leaves where they are. */
        state_t seen =
            searches ? sys_load(&leaf->state, ACQUIRE) : sys_load_for_update(&leaf->state);
        state_t state;
        if (take_places(p, leaf, seen, how, false, &state)) {
            *hint = (struct leaf_hint){tiers->serial, (uint16_t)index};
            return go_on(waiter, p, tiers, leaf, state, how);
        }
    }
    return (struct arrival){.phase = PHASER_NOT_REGISTERED};
}

unsigned tiers_recall(struct waiter *waiter, phaser_t *p)
{
    sys_assert(core_is_locked(p));
    struct tiers *tiers = tiers_of(p);
    unsigned recalled = 0;
    for (unsigned index = 0; tiers && index < sys_load(&tiers->leaves, RELAXED); index++) {
        struct counter *leaf = &tiers->counters[index];
        state_t state;
        unsigned places =
            take_places(p, leaf, sys_load(&leaf->state, ACQUIRE), ARRIVE_LEAVING, true, &state);
        unsigned staying = places > 0 ? climb(p, tiers, leaf, state, places) : 0;
        if (staying > 0) /* this is not the last arrival, as the recalled have yet to make theirs */
            core_climb(waiter, p, staying, ARRIVE_INDIRECT);
        recalled += places;
    }
    if (recalled > 0) /* there is no hurry: the next bulk arrival would recall them again */
        sys_store(&p->shape.has_changed, true, RELAXED);
    return recalled;
}
