#include "core/await.h"

static int64_t patrol(struct wait *wait, int64_t waited_ns)
{
    phaser_t *p = ((const struct tree_wait *)wait)->phaser;
    int64_t again = p->observer ? p->observer->stalled(p, wait->phase, waited_ns) : NEVER;
    if (p->peers) {
        int64_t next_look = waited_ns + p->peers->patrol(p);
        again = next_look < again ? next_look : again;
    }
    return again;
}

static inline struct tree_wait tree_wait(phaser_t *p, uint32_t phase, int (*poll)(struct wait *),
                                         struct gate *gate)
{
    return (struct tree_wait){
        .wait = {.poll = poll,
                 .patrol = p->observer || p->peers ? patrol : NULL,
                 .style = &p->style,
                 .gate = gate,
                 .limits = NO_LIMITS,
                 .oracle = core_oracle(p),
                 .phase = phase},
        .phaser = p,
    };
}

struct tree_wait core_side_wait(phaser_t *p, uint32_t phase, int (*poll)(struct wait *wait))
{
    return tree_wait(p, phase, poll, &p->root_block->side);
}

int core_block_slowly(phaser_t *p, struct visit *visit, uint32_t phase, unsigned parties,
                      struct limits limits, helper_t help)
{
    /* Only a nested call, which has no standing record, can be inside a callback. */
    if (unlikely(visit != sys_local(standing_visit)) && limits.deadline_ns == NEVER &&
        core_in_callback(p))
        return PHASER_DEADLOCK;
    if (limits.deadline_ns > 0)
        visit_block_on(visit, phase);

    struct tree_wait self = tree_wait(p, phase, core_poll_phase, &p->root_block->parity[phase & 1]);
    self.help = help;
    self.wait.limits = limits;
    self.wait.parties = parties;
    self.wait.stack = p->peers ? NULL : &p->root->stacks[phase & 1];
    int64_t started = core_times_waits(p) ? sys_now_ns() : 0;
    int result = wait_until(&self.wait);
    if (core_times_waits(p))
        p->observer->waited(p, &self.wait, result, sys_now_ns() - started);
    return result;
}

static int await_within(phaser_t *p, int phase, struct limits limits)
{
    if (!p)
        return PHASER_INVALID;
    if (phase < 0)
        return phase;
    VISIT(visit, p);
    return core_await(p, visit, (uint32_t)phase, limits, NULL);
}

int phaser_await(phaser_t *p, int phase)
{
    return await_within(p, phase, NO_LIMITS);
}

int phaser_await_for(phaser_t *p, int phase, int64_t timeout_ns, phaser_cancel_t *cancel)
{
    return await_within(p, phase, limits_after(timeout_ns, cancel));
}

int phaser_await_until(phaser_t *p, int phase, const struct timespec *monotonic_deadline,
                       phaser_cancel_t *cancel)
{
    struct limits limits;
    if (!limits_until(&limits, monotonic_deadline, cancel))
        return PHASER_INVALID;
    return await_within(p, phase, limits);
}
