/* Waiting for a phase to complete. */
#ifndef CORE_AWAIT_H
#define CORE_AWAIT_H

#include "core/arrive.h"

/* Work that a waiter on `p` can do towards the phase. Returns whether there was any. */
typedef bool (*helper_t)(struct waiter *waiter, phaser_t *p);

/* A wait on a tree. */
struct tree_wait {
    struct wait wait; /* first, so that each converts to the other */
    phaser_t *phaser;
    _Atomic state_t *word;    /* where the root's state was last found */
    struct fanout *fanout;    /* if it watches a release word instead */
    int64_t look_after_ns;    /* and when it next looks at the root, as time waited */
    bool needs_present_phase; /* and not just any later one */
    helper_t help;
    bool may_be_in_advance; /* it may have been called by the on_advance that it waits for */
    /* When these are next due, as time waited beyond FIRST_CHECK_NS. */
    int64_t check_after_ns;
    int64_t stall_after_ns;
};

/* What waiters on a tree do meanwhile. The second is for those whom others are waiting for. */
extern const work_t tree_work[];
extern const work_t periodic_work[];

/* A wait at the root's side eventcount, in the current phase. Its condition must give up when the
 * tree terminates. */
struct tree_wait core_side_wait(struct waiter *waiter, phaser_t *p, const work_t *work);

int core_poll_phase_fully(struct tree_wait *self);
int core_poll_release_word(struct tree_wait *self);

ALWAYS_INLINE int core_poll_phase(struct wait *wait)
{
    struct tree_wait *self = (struct tree_wait *)wait;
    uint32_t phase = wait->policy.phase;
    if (unlikely(self->fanout))
        return core_poll_release_word(self);
    /* Pairs with the advance. The look that comes before a sleep is core_poll_phase_fully()'s. */
    state_t root = sys_load(self->word, ACQUIRE);
    if (unlikely(root & STATE_FLAG))
        return core_poll_phase_fully(self);
    if (!state_holds(root, phase))
        return core_outcome(self->phaser, root, phase);
    wait->unarrived = state_unarrived(root);
    return likely(wait->spinning) ? WAIT_PENDING : core_poll_phase_fully(self);
}

/* Waits for a phase, and tells the listener before and after, unless it only polls. */
int core_time_wait(struct tree_wait *self);

/* What the caller of core_wait_for_phase() knows, from its arrival or its look at the state. */
struct wait_hints {
    _Atomic state_t *word;
    unsigned parties;
    bool closed;
    bool needs_present_phase;
    bool has_no_listener; /* as ARRIVE_NO_LISTENER */
};

/* Blocks for `phase`, which was current a moment ago. `help` is optional. */
ALWAYS_INLINE int core_wait_for_phase(struct waiter *waiter, phaser_t *p, uint32_t phase,
                                      struct wait_hints hints, struct limits limits, helper_t help)
{
    struct eventcount *event = &p->root_block->parity[phase & 1];
    struct tree_wait self = {
        .wait = {.waiter = waiter,
                 .policy = {.config = &p->config, .phase = phase, .parties = hints.parties},
                 .event = event,
                 .limits = limits,
                 .work = tree_work,
                 .expects_work = help != NULL,
                 /* Those who advance a mapped block do not all see our stacks. */
                 .stack = limits.cancel && !event->is_mapped ? &p->root->stacks[phase & 1] : NULL,
                 .predicate = core_predicate(p)},
        .phaser = p,
        .word = hints.word,
        .fanout = core_fanout(p),
        .needs_present_phase = hints.needs_present_phase,
        .help = help,
        .may_be_in_advance = hints.closed,
    };
    if (limits.deadline_ns > 0)
        waiter_block_on(waiter, phase_mark(phase));
    return !hints.has_no_listener && unlikely(p->times_waits)
               ? core_time_wait(&self)
               : wait_until(&self.wait, core_poll_phase);
}

/* Returns the current phase once it is not `phase`, or an error. */
int core_await(struct waiter *waiter, phaser_t *p, uint32_t phase, struct limits limits);

/* The same for a `phase` that has begun, but the phase that it returns may be over too. */
int core_await_end(struct waiter *waiter, phaser_t *p, uint32_t phase, struct limits limits,
                   helper_t help);

/* core_await() straight after an arrival, which already knows whether there is anything to wait
 * for. A waiter that looks again too early only takes the line from the next arriver. */
ALWAYS_INLINE int core_await_arrival(struct waiter *waiter, phaser_t *p, unsigned how,
                                     struct arrival arrival, helper_t help)
{
    if (arrival.advanced)
        return (int)phase_after((uint32_t)arrival.phase);
    if (unlikely(arrival.last))
        return core_end_code(p);
    struct block *block = p->root_block;
    bool may_be_unsplit = how & ARRIVE_ANONYMOUS && !p->parent;
    struct wait_hints hints = {may_be_unsplit ? &block->anonymous : &block->state, arrival.parties,
                               false, false, how & ARRIVE_NO_LISTENER};
    return core_wait_for_phase(waiter, p, (uint32_t)arrival.phase, hints, NO_LIMITS, help);
}

#endif
