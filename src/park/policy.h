/* The wait policy: whether a waiter spins, yields or sleeps next.
 *
 * It gives way while a party is due on its CPU, spins while its budget lasts, and then sleeps.
 * crowd.h says how to give way. Each thread's budget follows what its own waits have shown. Spins
 * and yields are bounded, so every wait ends in a sleep. Nothing here affects correctness, and
 * every atomic is a RELAXED hint. */
#ifndef PARK_POLICY_H
#define PARK_POLICY_H

#include "park/crowd.h"
#include "park/eventcount.h"
#include "park/waiter.h"
#include "sys/clock.h"

/* How the waiters of one phaser behave. */
struct wait_config {
    struct load_table load;
    phaser_wait_policy_t policy;
    int64_t spin_ns;
    bool (*progress)(void *context);
    void *context;
};

/* A root's, or with `parent` a child's: the options over the parent's or the environment. */
struct wait_config wait_config_from(const phaser_options_t *options,
                                    const struct wait_config *parent);

/* In order of cost. */
enum step { STEP_NONE, STEP_SPIN, STEP_YIELD, STEP_SLEEP };

/* What the policy knows of one wait. Starts zeroed, but for the first four. */
struct policy {
    const struct wait_config *config;
    uint32_t phase;
    unsigned parties;
    bool is_blind; /* no tally counts the thread that it waits for, which may need this CPU */

    bool noted;       /* it has left its mark on the CPU */
    bool mixed;       /* other threads have lately waited on its CPU */
    bool is_newcomer; /* it is its thread's first */
    bool is_rationed; /* by a quota */
    bool is_advised;  /* by crowd.h */
    bool worked_long; /* since it got its CPU */
    bool others_here; /* it shares its CPU with parties that have arrived */
    bool left_idle;   /* it slept on advice, as the last on its CPU */
    uint8_t advice;   /* the last enum crowd_advice */
    bool ran_out;     /* it slept because its budget was spent */
    uint8_t yields;
    unsigned cpu;
    int64_t started_ns;
    int64_t slept_at_ns;
};

enum step policy_weigh(struct policy *policy, struct waiter *waiter, int64_t now_ns);

/* The one function that decides a wait's next step. `now_ns` is 0 for the first, so that the usual
 * wait, of a party with a CPU to itself, reads no clock and makes no call. */
ALWAYS_INLINE enum step policy_next_step(struct policy *policy, struct waiter *waiter,
                                         int64_t now_ns)
{
    const struct wait_config *config = policy->config;
    if (likely(!now_ns && config->policy != PHASER_POLICY_PASSIVE)) {
        unsigned cpu = sys_cpu_current();
        if (likely(load_on(&config->load, cpu, policy->phase) == LOAD_ALONE &&
                   load_is_only_waiter(&config->load, cpu, waiter_thread(waiter))))
            return STEP_SPIN;
    }
    return policy_weigh(policy, waiter, now_ns);
}

/* Takes a STEP_YIELD. Inline: after a context switch, each return from a frame is mispredicted. */
ALWAYS_INLINE void policy_yield(const struct policy *policy)
{
    sys_cpu_yield();
    crowd_end_yield(policy);
}

/* Starts the budget afresh, after the waiter did useful work. */
void policy_restart(struct policy *policy);

/* Learns from a wait that was satisfied, after its first step. */
void policy_learn(const struct policy *policy, struct waiter *waiter,
                  const struct eventcount *event);

#endif
