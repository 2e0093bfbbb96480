#include "park/policy.h"

#include "base/setting.h"
#include "park/quota.h"

/* Several times the cost of waking an idle CPU (about 25 us). With a budget below that cost, two
 * parties that have slept once keep each other asleep for ever. */
#define ADAPTIVE_SPIN_NS (200 * MICROSECOND)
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

static int64_t full_budget(const struct wait_config *config)
{
    if (config->spin_ns)
        return config->spin_ns;
    return config->policy == PHASER_POLICY_ACTIVE ? ACTIVE_SPIN_NS : ADAPTIVE_SPIN_NS;
}

static int64_t budget(const struct policy *policy, struct waiter *waiter, int64_t now_ns)
{
    int64_t ns = full_budget(policy->config);
    if (policy->config->policy == PHASER_POLICY_ACTIVE)
        return ns;
    ns >>= waiter->spin_halvings;
    return quota_is_tight(waiter, policy->parties, now_ns) ? earlier_of(ns, RATIONED_SPIN_NS) : ns;
}

static enum cpu_load load_here(struct policy *policy)
{
    const struct load_table *table = &policy->config->load;
    policy->cpu = sys_cpu_current();
    if (!policy->noted)
        policy->mixed = load_note_wait(table, policy->cpu, sys_local(thread_cache));
    policy->noted = true;
    enum cpu_load load = load_on(table, policy->cpu, policy->phase);
    policy->others_here = load == LOAD_ARRIVED;
    if (policy->mixed && !policy->others_here)
        return LOAD_DUE;
    if (load != LOAD_UNKNOWN)
        return load;
    return policy->parties > sys_cpu_count() ? LOAD_DUE : LOAD_ALONE;
}

static enum step begin_sleeping(struct policy *policy, int64_t now_ns)
{
    policy->slept_at_ns = now_ns ? now_ns : sys_now_ns();
    return STEP_SLEEP;
}

enum step policy_weigh(struct policy *policy, struct waiter *waiter, int64_t now_ns)
{
    const struct wait_config *config = policy->config;
    if (policy->slept_at_ns)
        return STEP_SLEEP;
    if (config->policy == PHASER_POLICY_PASSIVE)
        return begin_sleeping(policy, now_ns);
    if (!policy->started_ns)
        policy->started_ns = now_ns;
    int64_t spent = now_ns - policy->started_ns;
    bool in_budget = !now_ns || spent < budget(policy, waiter, now_ns);
    enum cpu_load here = load_here(policy);
    bool give_way =
        here == LOAD_DUE || ((here == LOAD_ARRIVED || policy->is_blind) && spent >= PATIENCE_NS);
    if (give_way && (in_budget || policy->yields < FREE_YIELDS)) {
        if (now_ns && policy->yields < FREE_YIELDS)
            policy->yields++;
        now_ns = now_ns ? now_ns : sys_now_ns();
        if (load_begin_yield(load_record(&config->load, policy->cpu), now_ns) ||
            config->policy == PHASER_POLICY_ACTIVE)
            return STEP_YIELD;
        policy->gave_way = here == LOAD_DUE;
        if (policy->gave_way)
            return begin_sleeping(policy, now_ns);
    }
    policy->ran_out = !in_budget;
    if (policy->ran_out && config->policy != PHASER_POLICY_ACTIVE)
        quota_refresh(now_ns);
    return in_budget ? STEP_SPIN : begin_sleeping(policy, now_ns);
}

void policy_restart(struct policy *policy)
{
    policy->yields = 0;
    policy->started_ns = 0;
    policy->gave_way = policy->ran_out = false;
    policy->slept_at_ns = 0;
}

void policy_learn(const struct policy *policy, struct waiter *waiter,
                  const struct eventcount *event)
{
    if (!policy->slept_at_ns) {
        waiter->spin_halvings = 0;
    } else if (policy->ran_out) {
        /* A spin failed. A longer one would have done, unless it held up the waker. */
        bool near_miss = sys_now_ns() - policy->slept_at_ns < full_budget(policy->config);
        if (near_miss && sys_load(&event->waker_cpu, RELAXED) != (uint16_t)policy->cpu)
            waiter->spin_halvings = 0;
        else if (waiter->spin_halvings < MOST_HALVINGS)
            waiter->spin_halvings++;
    }
}
