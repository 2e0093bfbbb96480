#include "park/wait.h"

#include "park/callback.h"
#include "park/cancel.h"
#include "sys/probe.h"

/* A sleeper that nobody wakes naps for a quarter of its wait so far, within these bounds. */
#define SHORTEST_NAP_NS (20 * MICROSECOND)
#define LONGEST_NAP_NS (900 * MICROSECOND)
/* A proxy can be held up for any time, by a signal handler or a debugger. After this long, which is
 * several time slices, a sleeper stops relying on one. */
#define PROXY_TRUST_NS (20 * MILLISECOND)

/* Long enough for a thread on an idle CPU to wake up and finish. */
const struct wait_config brief_waits = {.load = {.records = &process_records},
                                        .policy = PHASER_POLICY_ADAPTIVE,
                                        .spin_ns = 50 * MICROSECOND};

struct limits limits_after(int64_t timeout_ns, phaser_cancel_t *cancel)
{
    int64_t deadline = timeout_ns <= 0 ? 0 : time_after(sys_now_ns(), timeout_ns);
    return (struct limits){.deadline_ns = deadline, .cancel = cancel};
}

bool limits_until(struct limits *out, const struct timespec *deadline, phaser_cancel_t *cancel)
{
    *out = (struct limits){.deadline_ns = NEVER, .cancel = cancel};
    if (!deadline)
        return true;
    if (deadline->tv_nsec < 0 || deadline->tv_nsec >= SECOND)
        return false;
    if (deadline->tv_sec < NEVER / SECOND)
        out->deadline_ns = deadline->tv_sec < 0 ? 0 : deadline->tv_sec * SECOND + deadline->tv_nsec;
    return true;
}

int64_t wait_now(struct wait *wait)
{
    if (!wait->now_ns)
        wait->now_ns = sys_now_ns();
    if (!wait->started_ns)
        wait->started_ns = wait->now_ns;
    return wait->now_ns;
}

static int64_t end_of_nap(struct wait *wait)
{
    int64_t now = wait_now(wait);
    int64_t asleep = wait->policy.slept_at_ns ? now - wait->policy.slept_at_ns : 0;
    return now + earlier_of(SHORTEST_NAP_NS + asleep / 4, LONGEST_NAP_NS);
}

static void end_proxy(struct wait *wait, bool satisfied)
{
    if (wait->proxy)
        eventcount_end_proxy(wait->event, wait->proxy_group, wait->proxy, satisfied);
    wait->proxy = 0;
}

int64_t wait_run_callbacks(struct wait *wait)
{
    if (sys_load(&wait->waiter->deferred, RELAXED) && wait->limits.deadline_ns > 0) {
        end_proxy(wait, false);
        callback_run_deferred(wait->waiter);
        wait->now_ns = 0;
    }
    return NEVER;
}

int64_t wait_run_progress(struct wait *wait)
{
    const struct wait_config *config = wait->policy.config;
    if (!config->progress)
        return NEVER;
    wait->worked |= callback_invoke(wait->waiter, config->progress, config->context, false);
    wait->policy.is_blind = true; /* it usually waits for another process */
    wait->now_ns = 0;
    return end_of_nap(wait);
}

void wait_do_work(struct wait *wait)
{
    wait->now_ns = 0;
    wait->wake_at_ns = wait->limits.deadline_ns;
    for (const work_t *work = wait->work; work && *work; work++)
        wait->wake_at_ns = earlier_of(wait->wake_at_ns, (*work)(wait));
    if (wait_now(wait) >= wait->limits.deadline_ns)
        wait->refusal = PHASER_TIMED_OUT;
    if (phaser_cancel_requested(wait->limits.cancel))
        wait->refusal = PHASER_CANCELLED;
    if (wait->worked)
        policy_restart(&wait->policy);
    wait->worked = false;
}

/* Without a node, cancelling also wakes the others at the common eventcount, which is only slower.
 */
static void move_to_node(struct wait *wait)
{
    wait_now(wait); /* a wait that has read the clock is concluded */
    wait->node = node_create(NODE_THREAD, wait->policy.phase);
    if (wait->node) {
        wait->event = &wait->node->event;
        node_stack_push(wait->waiter, wait->stack, wait->node, wait->predicate);
    }
    wait->stack = NULL;
}

bool wait_prepare_step(struct wait *wait, enum step step)
{
    if (step == STEP_SPIN) {
        if (!wait->now_ns && wait->event) { /* the first step, on a CPU where others sleep */
            wait->proxy_group = eventcount_group(wait->policy.cpu);
            wait->proxy = eventcount_begin_proxy(wait->event, wait->proxy_group);
        }
        return true;
    }
    end_proxy(wait, false);
    if (step != STEP_SLEEP)
        return true;
    if (wait->limits.cancel && wait->stack) {
        /* If this fires notices, the wait may be over. They then run outside the phaser. */
        move_to_node(wait);
        return false;
    }
    if (!wait->now_ns)
        wait_do_work(wait); /* none may be left undone over a sleep */
    if (wait->event)
        wait->key = eventcount_prepare(wait->event);
    return true;
}

void wait_sleep(struct wait *wait)
{
    const struct policy *policy = &wait->policy;
    if (wait->refusal || !policy->slept_at_ns)
        return; /* that work has changed the plan */
    if (!wait->event) {
        sys_nap(earlier_of(wait->wake_at_ns, end_of_nap(wait)));
        return;
    }
    int64_t trusted_until = policy->slept_at_ns + PROXY_TRUST_NS;
    bool trusts_proxy = policy->advice == CROWD_SLEEP_FOR_PROXY && wait->now_ns < trusted_until;
    struct subscription subscription = {.event = wait->event};
    phaser_cancel_t *cancel = wait->limits.cancel;
    if (!cancel || !cancel_subscribe(cancel, &subscription)) {
        sys_probe(sleep, wait->predicate.root, policy->phase);
        eventcount_sleep(wait->event, wait->key,
                         trusts_proxy ? eventcount_group(policy->cpu) : GROUP_DIRECT,
                         earlier_of(wait->wake_at_ns, trusts_proxy ? trusted_until : NEVER));
        sys_probe(wake, wait->predicate.root, policy->phase);
    }
    if (cancel)
        cancel_unsubscribe(cancel, &subscription);
}

void wait_conclude(struct wait *wait, bool satisfied)
{
    end_proxy(wait, satisfied);
    if (satisfied && wait->costliest != STEP_NONE && wait->policy.config != &brief_waits &&
        wait->event)
        policy_learn(&wait->policy, wait->waiter, wait->event);
    if (wait->node)
        node_let_go(wait->node, NODE_WITHDRAWN | NODE_ASKER_DONE);
}

int wait_for(struct wait *wait, poll_t poll)
{
    int result = poll(wait);
    return result != WAIT_PENDING ? result : wait_until(wait, poll);
}
