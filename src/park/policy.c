#include "park/policy.h"

#include "base/setting.h"
#include "park/quota.h"

/* To wake an idle CPU takes from 5 us to this, depending on the machine. */
#define WAKE_NS (25 * MICROSECOND)
/* Several times that. With a budget below it, two parties that have slept once keep each other
 * asleep for ever. */
#define ADAPTIVE_SPIN_NS (200 * MICROSECOND)
/* For the same reason, more for each CPU that the team has to wake. */
#define SPIN_PER_CPU_NS MICROSECOND
/* Longer than any phase that is worth a core, and still bounded. */
#define ACTIVE_SPIN_NS (10 * SECOND)
/* Under a tight quota, spin for about as much CPU time as a sleep would take. */
#define RATIONED_SPIN_NS (5 * MICROSECOND)
/* Some waiters spin for about two context switches, and then yield although no tally asks them to:
 * the last to arrive on a shared CPU, where a party may have moved in, and a blind one. */
#define PATIENCE_NS (2 * MICROSECOND)

enum {
    /* Each long wait halves the budget, down to about a microsecond. */
    MOST_HALVINGS = 7,
    /* Allowed beyond the budget, which one round of a large team can outlast. */
    FREE_YIELDS = 2,
    /* Up to here, tiers would be a single counter. */
    FEW_CPUS = 4
};

static struct sys_once defaults_once;
static phaser_wait_policy_t default_policy;
static int64_t default_spin_ns; /* 0: the policy's own */

static void read_defaults(void)
{
    int choice = setting_choice("PHASER_WAIT_POLICY", "adaptive, active, passive", 0);
    default_policy = (phaser_wait_policy_t)(PHASER_POLICY_ADAPTIVE + choice);
    static const unsigned few_by_choice[] = {FEW_CPUS, 0, UINT16_MAX};
    few_cpus = few_by_choice[setting_choice("PHASER_TIERS", "auto, always, never", 0)];
    int64_t spin_ns = setting_duration("PHASER_SPIN", -1);
    default_spin_ns = spin_ns < 0 ? 0 : spin_ns + (spin_ns == 0);
    current_thread_id(); /* the creator of a team may use CPUs that its members do not */
}

struct wait_config wait_config_from(const phaser_options_t *options,
                                    const struct wait_config *parent)
{
    sys_once(&defaults_once, read_defaults);
    struct wait_config config = parent ? *parent
                                       : (struct wait_config){.load = load_table_of_process(),
                                                              .policy = default_policy,
                                                              .spin_ns = default_spin_ns};
    if (options->wait_policy != PHASER_POLICY_DEFAULT)
        config.policy = options->wait_policy;
    if (options->spin_ns)
        config.spin_ns = options->spin_ns;
    if (options->progress) {
        config.progress = options->progress;
        config.context = options->context;
    }
    return config;
}

static int64_t full_budget(const struct policy *policy)
{
    const struct wait_config *config = policy->config;
    if (config->spin_ns)
        return config->spin_ns;
    if (config->policy == PHASER_POLICY_ACTIVE)
        return ACTIVE_SPIN_NS;
    return ADAPTIVE_SPIN_NS + earlier_of(policy->parties, sys_cpu_count()) * SPIN_PER_CPU_NS;
}

static int64_t budget(const struct policy *policy, const struct waiter *waiter)
{
    int64_t ns = full_budget(policy);
    if (policy->config->policy == PHASER_POLICY_ACTIVE)
        return ns;
    ns >>= waiter->spin_halvings;
    return policy->is_rationed ? earlier_of(ns, RATIONED_SPIN_NS) : ns;
}

static enum cpu_load load_here(struct policy *policy, const struct waiter *waiter)
{
    const struct load_table *table = &policy->config->load;
    struct thread_cache *cache = sys_local(thread_cache);
    policy->cpu = sys_cpu_current();
    if (!policy->noted) {
        policy->mixed = load_note_wait(table, policy->cpu, waiter_thread(waiter));
        policy->is_newcomer = !cache->has_waited;
        cache->has_waited = policy->noted = true;
    }
    enum cpu_load load = load_on(table, policy->cpu, policy->phase);
    policy->others_here = load == LOAD_ARRIVED;
    if (policy->mixed && !policy->others_here)
        return LOAD_DUE;
    return load == LOAD_UNKNOWN && policy->parties > sys_cpu_count() ? LOAD_DUE : load;
}

static enum step begin_sleeping(struct policy *policy, int64_t now_ns)
{
    policy->slept_at_ns = now_ns ? now_ns : sys_now_ns();
    return STEP_SLEEP;
}

/* For a waiter that has been awake in vain, which is when a quota matters. */
static enum step give_up(struct policy *policy, int64_t now_ns, int64_t spent_ns)
{
    if (spent_ns > 0 && policy->config->policy != PHASER_POLICY_ACTIVE)
        quota_refresh(now_ns);
    return begin_sleeping(policy, now_ns);
}

/* A thread's first wait is often for the thread that is creating the team, which may need this CPU.
 * A crowded team yields to it instead: only threads that stay awake get spread evenly. */
static bool may_be_in_the_way(const struct policy *policy)
{
    return policy->is_newcomer && policy->parties <= sys_cpu_count() && !policy->is_blind &&
           policy->config->policy != PHASER_POLICY_ACTIVE;
}

enum step policy_weigh(struct policy *policy, struct waiter *waiter, int64_t now_ns)
{
    if (policy->slept_at_ns)
        return STEP_SLEEP;
    if (policy->config->policy == PHASER_POLICY_PASSIVE)
        return begin_sleeping(policy, now_ns);
    bool is_first = !now_ns;
    if (!policy->started_ns)
        policy->started_ns = now_ns;
    int64_t spent = now_ns - policy->started_ns;
    now_ns = is_first ? sys_now_ns() : now_ns;
    policy->is_rationed = quota_is_tight(waiter, policy->parties, now_ns);
    bool in_budget = is_first || spent < budget(policy, waiter);
    enum cpu_load here = load_here(policy, waiter);
    enum crowd_advice advice = crowd_advise(policy, here, now_ns, spent);
    if (may_be_in_the_way(policy) && (here == LOAD_DUE || spent >= PATIENCE_NS))
        return begin_sleeping(policy, now_ns);
    policy->advice = (uint8_t)advice;
    policy->left_idle = advice == CROWD_SLEEP && here != LOAD_DUE;
    if (advice >= CROWD_SLEEP)
        return give_up(policy, now_ns, spent);
    bool gives_way =
        here == LOAD_DUE || ((here == LOAD_ARRIVED || policy->is_blind) && spent >= PATIENCE_NS);
    if (gives_way && advice == CROWD_YIELD && (in_budget || policy->yields < FREE_YIELDS)) {
        if (!is_first && policy->yields < FREE_YIELDS)
            policy->yields++;
        return STEP_YIELD;
    }
    policy->ran_out = !in_budget;
    return in_budget ? STEP_SPIN : give_up(policy, now_ns, spent);
}

void policy_restart(struct policy *policy)
{
    policy->yields = 0;
    policy->started_ns = 0;
    policy->advice = CROWD_YIELD;
    policy->left_idle = policy->ran_out = false;
    policy->slept_at_ns = 0;
}

void policy_learn(const struct policy *policy, struct waiter *waiter,
                  const struct eventcount *event)
{
    if (!policy->slept_at_ns) {
        waiter->spin_halvings = 0;
    } else if (policy->left_idle) {
        crowd_note_idle(policy, sys_load(&event->waker_cpu, RELAXED));
    } else if (policy->ran_out) {
        /* A spin failed. A full one might have done, unless it held up the waker. */
        bool near_miss = sys_now_ns() - policy->started_ns - WAKE_NS < full_budget(policy);
        if (near_miss && sys_load(&event->waker_cpu, RELAXED) != (uint16_t)policy->cpu)
            waiter->spin_halvings = 0;
        else if (waiter->spin_halvings < MOST_HALVINGS)
            waiter->spin_halvings++;
    }
}
