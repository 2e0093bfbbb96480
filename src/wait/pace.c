#include "wait/pace.h"

#include "base/setting.h"
#include "sys/clock.h"
#include "sys/thread.h"

/* Several times the cost of waking an idle CPU (about 25 us). With a budget below that cost, two
 * parties that have slept once keep each other asleep for ever. */
#define ADAPTIVE_SPIN_NS (200 * MICROSECOND)
/* Longer than any phase that is worth a core, and still bounded. */
#define ACTIVE_SPIN_NS (10 * SECOND)
/* Under a tight quota, spin for about as much CPU time as a sleep would take. */
#define RATIONED_SPIN_NS (5 * MICROSECOND)
/* Some waiters spin for about two context switches, and then yield although no tally asks them to:
 * the last to arrive on a shared CPU, where a party may have moved in, and one with a progress
 * hook, which waits for another process that may need this CPU. */
#define PATIENCE_NS (2 * MICROSECOND)

enum {
    /* Each long wait halves the budget, down to about a microsecond. */
    MOST_HALVINGS = 7,
    /* Allowed beyond the budget, which one round of a large team can outlast. */
    FREE_YIELDS = 2
};

static struct sys_once defaults_once;
static phaser_wait_policy_t default_policy;
static int64_t default_spin_ns; /* 0: the policy's own */
static double quota_cpus;
/* Hints, about the threads that use phasers. */
static _Atomic int threads;
static _Atomic unsigned usable_cpus;

static SYS_THREAD_LOCAL unsigned halvings;

static void read_defaults(void)
{
    int choice = setting_choice("PHASER_WAIT_POLICY", "adaptive, active, passive", 0);
    default_policy = (phaser_wait_policy_t)(PHASER_POLICY_ADAPTIVE + choice);
    int64_t spin_ns = setting_duration("PHASER_SPIN", -1);
    default_spin_ns = spin_ns < 0 ? 0 : spin_ns + (spin_ns == 0);
    sys_cpu_count(); /* the creator of a team may use CPUs that its first member does not */
    quota_cpus = sys_cpu_quota();
}

struct wait_style wait_style_from(const phaser_options_t *options, const struct wait_style *parent)
{
    sys_once(&defaults_once, read_defaults);
    struct wait_style style = parent ? *parent
                                     : (struct wait_style){.crowd = crowd_of_process(),
                                                           .policy = default_policy,
                                                           .spin_ns = default_spin_ns};
    if (options->wait_policy != PHASER_POLICY_DEFAULT)
        style.policy = options->wait_policy;
    if (options->spin_ns)
        style.spin_ns = options->spin_ns;
    if (options->progress) {
        style.progress = options->progress;
        style.context = options->context;
    }
    return style;
}

void pace_count_threads(int change)
{
    sys_add(&threads, change, RELAXED);
    if (change > 0)
        sys_store(&usable_cpus, sys_cpu_count(), RELAXED);
}

static int64_t full_budget(const struct wait_style *style)
{
    if (style->spin_ns)
        return style->spin_ns;
    return style->policy == PHASER_POLICY_ACTIVE ? ACTIVE_SPIN_NS : ADAPTIVE_SPIN_NS;
}

static int64_t budget(const struct pace *pace)
{
    int64_t ns = full_budget(pace->style);
    if (pace->style->policy == PHASER_POLICY_ACTIVE)
        return ns;
    ns >>= *sys_local(halvings);
    bool rationed = pace->parties > quota_cpus || sys_load(&threads, RELAXED) > quota_cpus;
    return rationed && ns > RATIONED_SPIN_NS ? RATIONED_SPIN_NS : ns;
}

static enum crowding crowding(struct pace *pace)
{
    pace->cpu = sys_cpu_current();
    enum crowding crowding = crowd_on(&pace->style->crowd, pace->cpu, pace->phase);
    pace->others_here = crowding == CROWD_ARRIVED;
    if (pace->mixed && !pace->others_here)
        return CROWD_DUE;
    if (crowding != CROWD_UNKNOWN)
        return crowding;
    return pace->parties > sys_load(&usable_cpus, RELAXED) ? CROWD_DUE : CROWD_ALONE;
}

bool pace_opens_with_spin(struct pace *pace)
{
    pace->mixed = crowd_note_wait(&pace->style->crowd, sys_cpu_current());
    return pace->style->policy != PHASER_POLICY_PASSIVE && crowding(pace) != CROWD_DUE;
}

static enum step choose(struct pace *pace, int64_t now_ns)
{
    const struct wait_style *style = pace->style;
    if (style->policy == PHASER_POLICY_PASSIVE)
        return STEP_SLEEP;
    if (!pace->started_ns)
        pace->started_ns = now_ns;
    int64_t spent = now_ns - pace->started_ns;
    bool in_budget = spent < budget(pace);
    enum crowding here = crowding(pace);
    bool give_way =
        here == CROWD_DUE || ((here == CROWD_ARRIVED || style->progress) && spent >= PATIENCE_NS);
    if (give_way && (in_budget || pace->yields < FREE_YIELDS)) {
        pace->yields += pace->yields < FREE_YIELDS;
        if (crowd_yield(&style->crowd, pace->cpu, now_ns))
            return STEP_YIELD;
        if (style->policy == PHASER_POLICY_ACTIVE) {
            sys_cpu_yield();
            return STEP_YIELD;
        }
        pace->gave_way = here == CROWD_DUE;
        if (pace->gave_way)
            return STEP_SLEEP;
    }
    pace->ran_out = !in_budget;
    return in_budget ? STEP_SPIN : STEP_SLEEP;
}

enum step pace_next(struct pace *pace, int64_t now_ns)
{
    if (pace->slept_at_ns)
        return STEP_SLEEP;
    enum step step = choose(pace, now_ns);
    if (step == STEP_SLEEP)
        pace->slept_at_ns = now_ns;
    return step;
}

void pace_restart(struct pace *pace)
{
    pace->yields = 0;
    pace->started_ns = 0;
    pace->gave_way = pace->ran_out = false;
    pace->slept_at_ns = 0;
}

void pace_learn(const struct pace *pace, const struct gate *gate)
{
    unsigned *count = sys_local(halvings);
    if (!pace->slept_at_ns) {
        *count = 0;
    } else if (pace->ran_out) {
        /* A spin failed. A longer one would have done, unless it held up the waker. */
        bool near_miss = sys_now_ns() - pace->slept_at_ns < full_budget(pace->style);
        if (near_miss && sys_load(&gate->waker_cpu, RELAXED) != pace->cpu)
            *count = 0;
        else if (*count < MOST_HALVINGS)
            ++*count;
    }
}
