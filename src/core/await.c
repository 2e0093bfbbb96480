#include "core/await.h"

#include "park/callback.h"

/* A wait this long is no longer about speed, so a periodic check costs it nothing. */
#define FIRST_CHECK_NS MILLISECOND
/* Most advances are over sooner, and their waiters need not search for their callers. */
#define SELF_WAIT_NS (20 * MICROSECOND)
/* The watcher of a release word first looks at the root once a phase of the largest team would be
 * over, and then at intervals that double up to the second. A look can cost an arriver a miss. */
#define FIRST_LOOK_NS (2 * MICROSECOND)
#define LONGEST_LOOK_NS (16 * MICROSECOND)

static int64_t help_to_reduce(struct wait *wait)
{
    const struct tree_wait *self = (const struct tree_wait *)wait;
    if (self->help && self->help(wait->waiter, self->phaser)) {
        wait->worked = true;
        wait->now_ns = 0;
    }
    return NEVER;
}

static int64_t refuse_to_wait_for_self(struct wait *wait)
{
    struct tree_wait *self = (struct tree_wait *)wait;
    phaser_t *root = self->phaser->root;
    if (!self->may_be_in_advance || !root->on_advance || wait->limits.deadline_ns != NEVER)
        return NEVER;
    if (wait_now(wait) - wait->started_ns < SELF_WAIT_NS && !callback_guess_advancer(root))
        return wait->started_ns + SELF_WAIT_NS;
    self->may_be_in_advance = false;
    if (core_in_on_advance(root))
        wait->refusal = PHASER_DEADLOCK;
    return NEVER;
}

/* Periodic work also runs as a wait times out, so that a loop of short waits does it too. */
static bool is_due(struct wait *wait, int64_t after_ns)
{
    return wait_now(wait) >= wait->limits.deadline_ns ||
           wait_now(wait) - wait->started_ns - FIRST_CHECK_NS >= after_ns;
}

static int64_t run_periodic_check(struct wait *wait)
{
    struct tree_wait *self = (struct tree_wait *)wait;
    phaser_t *root = self->phaser->root;
    if (!root->periodic_check)
        return NEVER;
    if (is_due(wait, self->check_after_ns)) {
        int64_t interval_ns = root->periodic_check(wait->waiter, root);
        wait->now_ns = 0;
        self->check_after_ns = wait_now(wait) - wait->started_ns - FIRST_CHECK_NS + interval_ns;
    }
    return time_after(wait->started_ns + FIRST_CHECK_NS, self->check_after_ns);
}

static int64_t report_stall(struct wait *wait)
{
    struct tree_wait *self = (struct tree_wait *)wait;
    if (!self->phaser->listener)
        return NEVER;
    if (is_due(wait, self->stall_after_ns)) {
        int64_t again_ns =
            core_emit(self->phaser, .kind = EVENT_STALLED, .phase = wait->policy.phase,
                      .waiter = wait->waiter, .time_ns = wait_now(wait) - wait->started_ns);
        self->stall_after_ns = again_ns - FIRST_CHECK_NS;
    }
    return time_after(wait->started_ns + FIRST_CHECK_NS, self->stall_after_ns);
}

const work_t tree_work[] = {help_to_reduce,
                            refuse_to_wait_for_self,
                            wait_run_callbacks,
                            wait_run_progress,
                            run_periodic_check,
                            report_stall,
                            NULL};
const work_t periodic_work[] = {run_periodic_check, report_stall, NULL};

struct tree_wait core_side_wait(struct waiter *waiter, phaser_t *p, const work_t *work)
{
    state_t root = core_root_state(p);
    return (struct tree_wait){
        .wait = {.waiter = waiter,
                 .policy = {.config = &p->config, .phase = state_phase(root)},
                 .event = &p->root_block->side,
                 .limits = NO_LIMITS,
                 .work = work,
                 .predicate = core_predicate(p)},
        .phaser = p,
        .may_be_in_advance = state_closed(root),
    };
}

int core_poll_phase_fully(struct tree_wait *self)
{
    phaser_t *p = self->phaser;
    uint32_t phase = self->wait.policy.phase;
    core_end_if_abandoned(self->wait.waiter, p->root, phase);
    return core_outcome(p, block_locate(p->root_block, &self->word, SEQ_CST), phase);
}

/* For a wait that has found a release word showing the phase after its own. */
static int released(const phaser_t *p, uint32_t phase)
{
    return core_outcome(p, state_start(phase_after(phase), 0), phase);
}

int core_poll_release_word(struct tree_wait *self)
{
    struct wait *wait = &self->wait;
    uint32_t phase = wait->policy.phase;
    int64_t waited_ns = wait->now_ns - wait->started_ns;
    bool is_overdue = waited_ns >= FIRST_LOOK_NS + self->look_after_ns;
    bool looks = !wait->spinning && (is_overdue || wait->policy.slept_at_ns || wait->refusal);
    /* On a shared CPU the forwarder may not be running. */
    bool volunteers = looks || wait->costliest > STEP_SPIN;
    if (fanout_poll(self->fanout, sys_cpu_current(), phase_after(phase), volunteers))
        return self->needs_present_phase ? core_poll_phase_fully(self)
                                         : released(self->phaser, phase);
    if (!looks)
        return WAIT_PENDING;
    self->look_after_ns = waited_ns + earlier_of(waited_ns, LONGEST_LOOK_NS);
    return core_poll_phase_fully(self);
}

int core_time_wait(struct tree_wait *self)
{
    struct wait *wait = &self->wait;
    bool is_poll = wait->limits.deadline_ns == 0;
    struct event event = {.kind = EVENT_WAIT_BEGINS,
                          .phase = wait->policy.phase,
                          .phaser = self->phaser,
                          .waiter = wait->waiter,
                          .wait = wait};
    if (!is_poll)
        event.time_ns = self->phaser->listener(&event);
    event.result = wait_until(wait, core_poll_phase);
    event.kind = EVENT_WAIT_ENDS;
    if (!is_poll)
        self->phaser->listener(&event);
    return event.result;
}

ALWAYS_INLINE int await(struct waiter *waiter, phaser_t *p, uint32_t phase, struct limits limits,
                        helper_t help, bool needs_present_phase)
{
    struct wait_hints hints = {&p->root_block->state, 0, true, needs_present_phase, false};
    struct fanout *fanout = core_fanout(p);
    const struct release_word *word = fanout ? fanout_word(fanout, sys_cpu_current()) : NULL;
    if (unlikely(word) && !needs_present_phase && release_word_shows(word, phase_after(phase)))
        return released(p, phase);
    if (likely(!word) || !release_word_shows(word, phase)) {
        state_t root =
            block_locate(p->root_block, &hints.word, ACQUIRE); /* pairs with the advance */
        int result = core_outcome(p, root, phase);
        if (result != WAIT_PENDING)
            return result;
        hints.parties = state_parties(root);
        hints.closed = state_closed(root);
    }
    return core_wait_for_phase(waiter, p, phase, hints, limits, help);
}

int core_await(struct waiter *waiter, phaser_t *p, uint32_t phase, struct limits limits)
{
    return await(waiter, p, phase, limits, NULL, true);
}

int core_await_end(struct waiter *waiter, phaser_t *p, uint32_t phase, struct limits limits,
                   helper_t help)
{
    return await(waiter, p, phase, limits, help, false);
}
