#include "core/counts.h"

#include "core/tiers.h"

static state_t anonymous_word(const phaser_t *p)
{
    state_t own = sys_load(&p->block->anonymous, ACQUIRE); /* as in core_state() */
    return state_reconcile(own, core_root_state(p));
}

state_t core_counts(const phaser_t *p)
{
    state_t state = core_state(p);
    if (!tiers_of(p) || state_unarrived(state) == 0)
        return state;
    struct tier_counts tiers = tiers_count(p, state_phase(state));
    state_t anonymous = anonymous_word(p);
    if (state_phase(anonymous) != state_phase(state)) /* it started from none in the meantime */
        return state_start(state_phase(anonymous), state_parties(core_state(p))) |
               (anonymous & STATE_TERMINATED);
    /* The first sum misses arrivals that are between two counters. The second misses handles and
     * children that have no leaf. Neither counts anyone twice. */
    unsigned by_top = state_arrived(state) + tiers.held;
    unsigned by_leaves = tiers.arrived + state_arrived(anonymous);
    unsigned more = (by_leaves > by_top ? by_leaves : by_top) - state_arrived(state);
    return state_arrive(state, more < state_unarrived(state) ? more : state_unarrived(state),
                        false);
}

state_t core_anonymous_counts(const phaser_t *p)
{
    for (;;) {
        uint32_t phase = state_phase(core_root_state(p));
        struct tier_counts tiers = tiers_count(p, phase);
        state_t own = anonymous_word(p);
        if (tiers.anonymous == 0)
            return own;
        if (state_phase(own) == phase)
            return state_arrive(state_register(own, tiers.anonymous), tiers.anonymous - tiers.free,
                                false);
    }
}
