#include "wait/crowd.h"

#include "sys/clock.h"

/* A yield that reaches a party comes back to some waiter within microseconds. One that reaches a
 * busy stranger gives away a time slice, which is 700 us at the least. */
#define SLOW_YIELD_NS (500 * MICROSECOND)

/* Each repeat shuns yields for this many times longer. At the cap, a stranger that stays costs
 * about one slice in that time. */
enum { SHUN_GROWTH = 8 };
#define LONGEST_SHUN_NS (256 * MILLISECOND)
/* A busy stranger stalls the team every few slices, so after this long without a stall it is gone.
 */
#define CALM_NS (16 * MILLISECOND)

static struct cpu_record process_cpus[CROWD_CPUS];
static _Atomic uint32_t trees_seen;

SYS_THREAD_LOCAL uint64_t crowd_badge;

struct crowd crowd_of_process(void)
{
    uint32_t number = sys_add(&trees_seen, 1, RELAXED);
    return (struct crowd){
        .cpus = process_cpus,
        .lane = number % CROWD_LANES,
        .salt = number * UINT32_C(0x9e3779b9), /* spreads consecutive numbers far apart */
    };
}

bool crowd_note_wait(const struct crowd *crowd, unsigned cpu)
{
    /* A change of thread scores two and a repeat takes one off, so one newcomer is not enough. */
    _Atomic uint64_t *resident = &crowd_record(crowd, cpu)->resident;
    uint64_t self = (uintptr_t)sys_local(crowd_badge);
    uint64_t last = sys_load(resident, RELAXED);
    uint64_t score = last & CROWD_SCORE_MASK;
    if (last - score == self)
        score -= score > 0;
    else if (score + 2 <= CROWD_SCORE_MASK)
        score += 2;
    sys_store(resident, self | score, RELAXED);
    return score > 2;
}

static void shun_yields(struct cpu_record *record, int64_t now, int64_t lost)
{
    int64_t period = sys_load(&record->shun_ns, RELAXED);
    int64_t quiet = now - lost - sys_load(&record->shun_until_ns, RELAXED);
    if (quiet < 0)
        return; /* another waiter has already answered this stranger */
    /* One slow yield may be a page fault or the hypervisor, so it costs little. */
    period = quiet < lost ? period * SHUN_GROWTH : 0;
    period = period > lost ? period : lost;
    period = period < LONGEST_SHUN_NS ? period : LONGEST_SHUN_NS;
    sys_store(&record->stalled_ns, now, RELAXED);
    sys_store(&record->shun_ns, period, RELAXED);
    sys_store(&record->shun_until_ns, now + period, RELAXED);
}

/* Called while yields are shunned, by a waiter that would have given way. */
static bool stranger_remains(struct cpu_record *record, int64_t now)
{
    if (now - sys_load(&record->handed_over_ns, RELAXED) > SLOW_YIELD_NS)
        sys_store(&record->stalled_ns, now, RELAXED);
    if (now - sys_load(&record->stalled_ns, RELAXED) < CALM_NS)
        return true;
    sys_store(&record->shun_until_ns, now, RELAXED);
    return false;
}

bool crowd_begin_yield(struct cpu_record *record, int64_t now)
{
    bool shunned = now < sys_load(&record->shun_until_ns, RELAXED) && stranger_remains(record, now);
    sys_store(&record->handed_over_ns, now, RELAXED);
    return !shunned;
}

void crowd_end_yield(struct cpu_record *record, unsigned cpu)
{
    /* Timed from the last hand-over by anyone, so a long round of the team's own is not slow. */
    int64_t now = sys_now_ns();
    int64_t lost = now - sys_load(&record->handed_over_ns, RELAXED);
    if (lost > SLOW_YIELD_NS && sys_cpu_current() == cpu)
        shun_yields(record, now, lost);
}
