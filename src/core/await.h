/* Waiting for a phase to complete. */
#ifndef CORE_AWAIT_H
#define CORE_AWAIT_H

#include "core/arrive.h"
#include "core/visit.h"

/* Work that a waiter on `p` can do towards the phase. Returns whether there was any. */
typedef bool (*helper_t)(phaser_t *p);

/* A wait on a tree, which its watchdog and its search for dead peers patrol. */
struct tree_wait {
    struct wait wait; /* first, so that each converts to the other */
    phaser_t *phaser;
    helper_t help;
};

/* A wait for `poll` at the root's side gate. `poll` must give up when the tree terminates. */
struct tree_wait core_side_wait(phaser_t *p, uint32_t phase, int (*poll)(struct wait *wait));

ALWAYS_INLINE int core_poll_phase(struct wait *wait)
{
    const struct tree_wait *self = (const struct tree_wait *)wait;
    phaser_t *p = self->phaser;
    if (!(wait->spinning && core_bell_holds(p->root, wait->phase))) {
        state_t root = sys_load(&p->root_block->state, SEQ_CST); /* pairs with the advance */
        if (!state_holds(root, wait->phase))
            return core_outcome(p, root, wait->phase);
        wait->unarrived = state_unarrived(root);
    }
    if (unlikely(self->help) && self->help(p))
        wait->worked = true;
    return WAIT_PENDING;
}

ALWAYS_INLINE bool core_times_waits(const phaser_t *p)
{
    return unlikely(p->observer) && p->observer->waited;
}

int core_block_slowly(phaser_t *p, struct visit *visit, uint32_t phase, unsigned parties,
                      struct limits limits, helper_t help);

/* Blocks for `phase`, which was current a moment ago. `parties` is a hint, and `help` optional. The
 * first step is taken here: each return from a deeper frame would add to every phase. */
ALWAYS_INLINE int core_block(phaser_t *p, struct visit *visit, uint32_t phase, unsigned parties,
                             struct limits limits, helper_t help)
{
    if (likely(limits.deadline_ns > 0 && !help && !core_times_waits(p))) {
        enum step step = pace_first_step(&p->style, phase);
        struct tree_wait first = {.wait = {.phase = phase, .spinning = true}, .phaser = p};
        int result = likely(step == STEP_SPIN) ? wait_spin(&first.wait, core_poll_phase)
                     : step == STEP_YIELD      ? core_poll_phase(&first.wait)
                                               : WAIT_PENDING;
        if (likely(result != WAIT_PENDING))
            return result;
    }
    return core_block_slowly(p, visit, phase, parties, limits, help);
}

/* Returns the current phase once it is not `phase`, or an error. */
ALWAYS_INLINE int core_await(phaser_t *p, struct visit *visit, uint32_t phase, struct limits limits,
                             helper_t help)
{
    state_t root = sys_load(&p->root_block->state, ACQUIRE); /* pairs with the advance */
    int result = core_outcome(p, root, phase);
    if (result != WAIT_PENDING)
        return result;
    return core_block(p, visit, phase, state_parties(root), limits, help);
}

/* core_await() straight after an arrival, which already knows whether there is anything to wait
 * for. A waiter that looks again too early only takes the line from the next arriver. */
ALWAYS_INLINE int core_await_arrival(phaser_t *p, struct visit *visit, struct arrival arrival,
                                     helper_t help)
{
    if (arrival.advanced)
        return (int)phase_after((uint32_t)arrival.phase);
    if (arrival.last)
        return core_await(p, visit, (uint32_t)arrival.phase, NO_LIMITS, help);
    return core_block(p, visit, (uint32_t)arrival.phase, arrival.parties, NO_LIMITS, help);
}

#endif
