#include "park/crowd.h"

#include "park/policy.h"
#include "park/quota.h"

/* After this much work, a sleep adds about 5% more than a yield, and has neither of its risks. */
#define LONG_WORK_NS (40 * MICROSECOND)

/* After a loss the team sleeps for so many times as long, and if the loss comes straight back the
 * period grows. Idling gets little of either, as the program's next phases may be short again. */
enum { SLEEP_PER_LOST_SLICE = 16, LOST_SLICE_GROWTH_PERCENT = 400 };
enum { SLEEP_PER_IDLING = 2, IDLING_GROWTH_PERCENT = 125 };
#define LONGEST_BACK_OFF_NS (256 * MILLISECOND)
/* Idling that recurs within this many phases comes from the placement, not from a serial section.
 */
enum { RECENT_PHASES = 2 };

/* A CPU may idle for as long as a phase of sleeps would take: for each of its share of the threads,
 * for each CPU that has to be woken, and at the least. */
#define IDLE_PER_THREAD_NS (4 * MICROSECOND)
#define IDLE_PER_CPU_NS (MICROSECOND / 2)
#define LEAST_IDLE_NS (20 * MICROSECOND)
#define LEAST_RATIONED_IDLE_NS (2 * MICROSECOND)
/* How often a CPU with more than its share of a team has one waiter sleep. That finds CPUs which
 * the team does not use, where nobody would notice the idling. */
#define SHARE_CHECK_NS MILLISECOND
/* A team counts as crowded for this long after one of its waiters has had to give way. */
#define CROWDED_NS (2 * MILLISECOND)

/* A yield that reaches a party comes back to some waiter within microseconds, or once the team has
 * been woken or created. One that reaches a busy foreign task gives away a slice, of 700 us or
 * more. */
#define SLOW_YIELD_NS (500 * MICROSECOND)
#define WAKE_PER_PARTY_NS (2 * MICROSECOND)
#define CREATE_PER_PARTY_NS (50 * MICROSECOND)
/* A yield that finds nothing else to run is back sooner. */
#define SWITCHED_YIELD_NS (3 * MICROSECOND / 2)
/* Beside a foreign task, the last on a CPU spins for this long, to wake the others there. */
#define PROXY_SPIN_NS (20 * MICROSECOND)
/* With more threads on a CPU, a proxy or a queued waiter does worse than a plain sleep. */
enum { FEW_THREADS = 4 };

static struct crowding *crowding_of(const struct policy *policy)
{
    return &policy->config->load.records->crowding;
}

static struct cpu_record *record_of(const struct policy *policy)
{
    return load_record(&policy->config->load, policy->cpu);
}

static unsigned threads_here(const struct policy *policy)
{
    return load_expected(&policy->config->load, policy->cpu, policy->phase);
}

static bool is_on(const struct back_off *self, int64_t now)
{
    return now < sys_load(&self->until_ns, RELAXED);
}

static void back_off(struct back_off *self, int64_t now, int64_t period, int growth_percent)
{
    int64_t grown = sys_load(&self->period_ns, RELAXED) * growth_percent / 100;
    period = earlier_of(grown > period ? grown : period, LONGEST_BACK_OFF_NS);
    sys_store(&self->period_ns, period, RELAXED);
    sys_store(&self->until_ns, now + period, RELAXED);
}

void crowd_end_yield(const struct policy *policy)
{
    /* Timed from the last turn of any waiter there, so a long round of the team's own is not slow.
     */
    int64_t now = sys_now_ns();
    int64_t lost = now - sys_load(&record_of(policy)->last_turn_ns, RELAXED);
    int64_t own_ns =
        policy->parties * (policy->is_newcomer ? CREATE_PER_PARTY_NS : WAKE_PER_PARTY_NS);
    if (likely(lost <= SLOW_YIELD_NS + own_ns)) {
        /* A waiter that polls for another process may have just yielded to it. That counts as
         * another thread waiting here, so the next waits yield at once. */
        if (unlikely(policy->config->progress) && lost > SWITCHED_YIELD_NS)
            load_note_wait(&policy->config->load, policy->cpu, 0);
        return;
    }
    struct back_off *no_yields = &crowding_of(policy)->no_yields;
    int64_t quiet = now - lost - sys_load(&no_yields->until_ns, RELAXED);
    if (quiet < 0)
        return; /* another waiter has already answered this foreign task */
    back_off(no_yields, now, SLEEP_PER_LOST_SLICE * lost,
             quiet < sys_load(&no_yields->period_ns, RELAXED) ? LOST_SLICE_GROWTH_PERCENT : 0);
    quota_refresh(now); /* being throttled looks the same */
}

static bool team_is_crowded(const struct policy *policy, enum cpu_load here, int64_t now)
{
    _Atomic int64_t *gave_way = &crowding_of(policy)->gave_way_ns[policy->config->load.lane];
    int64_t since = now - sys_load(gave_way, RELAXED);
    if (here == LOAD_DUE && since > CROWDED_NS / 4)
        sys_store(gave_way, now, RELAXED);
    return here == LOAD_DUE || here == LOAD_ARRIVED || since < CROWDED_NS ||
           policy->parties > sys_cpu_count();
}

static int64_t allowed_idle_ns(const struct policy *policy)
{
    int64_t share_ns = policy->parties * IDLE_PER_THREAD_NS / sys_cpu_count();
    /* Under a quota, idling wastes what the sleeps would spend, and the delay of a wake is free. */
    return policy->is_rationed ? LEAST_RATIONED_IDLE_NS + share_ns / 4
                               : LEAST_IDLE_NS + share_ns + sys_cpu_count() * IDLE_PER_CPU_NS;
}

static _Atomic uint32_t *bad_phase_of(const struct policy *policy)
{
    return &crowding_of(policy)->bad_phase[policy->config->load.lane];
}

/* Records a phase in which the team idled or, with `slept`, rebalanced. Returns the one before. */
static uint32_t note_bad_phase(const struct policy *policy, bool slept)
{
    uint32_t before = sys_load(bad_phase_of(policy), RELAXED);
    if (before >> 1 != policy->phase)
        sys_store(bad_phase_of(policy), policy->phase << 1 | slept, RELAXED);
    return before;
}

/* A CPU has idled for as long as only waiters have run there. That waiter sleeps, and if it happens
 * in most phases so does the team. A newcomer waits for threads to be created, whatever their
 * place. */
static bool needs_rebalancing(const struct policy *policy, int64_t now, int64_t spent_ns)
{
    struct back_off *rebalancing = &crowding_of(policy)->rebalancing;
    if (is_on(rebalancing, now)) {
        note_bad_phase(policy, true);
        return true;
    }
    int64_t idle = earlier_of(spent_ns, now - sys_load(&record_of(policy)->last_work_ns, RELAXED));
    if (likely(idle <= LEAST_RATIONED_IDLE_NS) || policy->is_newcomer ||
        idle <= allowed_idle_ns(policy))
        return false;
    uint32_t before = note_bad_phase(policy, false);
    uint32_t phases_ago = policy->phase - (before >> 1);
    if (phases_ago > 0 && phases_ago <= RECENT_PHASES)
        back_off(rebalancing, now, SLEEP_PER_IDLING * allowed_idle_ns(policy),
                 before & 1 ? IDLING_GROWTH_PERCENT : 0);
    return true;
}

void crowd_note_idle(const struct policy *policy, unsigned waker_cpu)
{
    _Atomic uint32_t *busiest = &crowding_of(policy)->busiest_cpu;
    if (waker_cpu != policy->cpu && sys_load(busiest, RELAXED) != waker_cpu + 1)
        sys_store(busiest, waker_cpu + 1, RELAXED);
}

/* Once most CPUs are busy, a wake no longer searches for an idle one. The kernel's balancer then
 * has to pull a thread from a queue, so the few threads of the busiest CPU stay in theirs. */
static bool should_stay_queued(const struct policy *policy, enum cpu_load here)
{
    uint32_t phases_ago = policy->phase - (sys_load(bad_phase_of(policy), RELAXED) >> 1);
    return phases_ago <= RECENT_PHASES && here == LOAD_DUE && !policy->is_rationed &&
           threads_here(policy) <= FEW_THREADS &&
           sys_load(&crowding_of(policy)->busiest_cpu, RELAXED) == policy->cpu + 1;
}

static bool has_more_than_its_share(const struct policy *policy, int64_t now)
{
    _Atomic int64_t *check_at = &record_of(policy)->share_check_ns;
    if (likely(now < sys_load(check_at, RELAXED)))
        return false;
    sys_store(check_at, now + SHARE_CHECK_NS, RELAXED);
    sys_cpu_note_thread(); /* it may have been allowed more CPUs since its first call */
    unsigned threads = threads_here(policy);
    return threads > 1 && (threads - 1) * sys_cpu_count() >= policy->parties;
}

static enum crowd_advice beside_foreign_task(const struct policy *policy, enum cpu_load here,
                                             int64_t spent_ns)
{
    bool uses_proxy = threads_here(policy) > 1 && threads_here(policy) <= FEW_THREADS;
    if (here == LOAD_DUE)
        return uses_proxy ? CROWD_SLEEP_FOR_PROXY : CROWD_SLEEP;
    return uses_proxy && spent_ns < PROXY_SPIN_NS ? CROWD_SPIN : CROWD_SLEEP;
}

enum crowd_advice crowd_advise(struct policy *policy, enum cpu_load here, int64_t now_ns,
                               int64_t spent_ns)
{
    struct cpu_record *record = record_of(policy);
    int64_t gap_ns = now_ns - sys_load(&record->last_turn_ns, RELAXED);
    sys_store(&record->last_turn_ns, now_ns, RELAXED);
    if (!policy->is_advised) {
        sys_store(&record->last_work_ns, now_ns, RELAXED);
        policy->worked_long = gap_ns > LONG_WORK_NS;
        policy->is_advised = true;
    }
    if (policy->config->policy == PHASER_POLICY_ACTIVE)
        return CROWD_YIELD;
    bool foreign = is_on(&crowding_of(policy)->no_yields, now_ns);
    /* A blind waiter may get no wake, and its idling says nothing about the placement. */
    if (policy->is_blind || !team_is_crowded(policy, here, now_ns))
        return !foreign ? CROWD_YIELD : here == LOAD_DUE ? CROWD_SLEEP : CROWD_SPIN;
    if (foreign)
        return beside_foreign_task(policy, here, spent_ns);
    if (needs_rebalancing(policy, now_ns, spent_ns) || (here == LOAD_DUE && policy->worked_long))
        return should_stay_queued(policy, here) ? CROWD_YIELD : CROWD_SLEEP;
    if (here == LOAD_DUE && has_more_than_its_share(policy, now_ns))
        return CROWD_SLEEP;
    return policy->worked_long ? CROWD_SPIN : CROWD_YIELD;
}
