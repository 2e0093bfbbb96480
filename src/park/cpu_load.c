#include "park/cpu_load.h"

#include "sys/clock.h"

/* A yield that reaches a party comes back to some waiter within microseconds. One that reaches a
 * busy foreign task gives away a time slice, which is 700 us at the least. */
#define SLOW_YIELD_NS (500 * MICROSECOND)

/* Each repeat turns yields off for this many times longer. At the cap, a foreign task that stays
 * costs about one slice in that time. */
enum { BACK_OFF_GROWTH = 8 };
#define LONGEST_BACK_OFF_NS (256 * MILLISECOND)
/* A busy foreign task stalls the team every few slices, so after this long without a stall it is
 * gone.
 */
#define CALM_NS (16 * MILLISECOND)

struct cpu_record process_cpus[LOAD_CPUS];
unsigned few_cpus;
static _Atomic uint32_t trees_seen;

struct load_table load_table_of_process(void)
{
    uint32_t number = sys_add(&trees_seen, 1, RELAXED);
    return (struct load_table){
        .cpus = process_cpus,
        .lane = number % LOAD_LANES,
        .salt = number * UINT32_C(0x9e3779b9), /* spreads consecutive numbers far apart */
    };
}

unsigned load_count_cpus(const struct load_table *table, uint32_t phase)
{
    unsigned cpus = 0;
    for (unsigned cpu = 0; cpu < LOAD_CPUS; cpu++)
        cpus += (uint16_t)(load_tally(table, cpu, phase + 1) >> 16) > 0;
    return cpus;
}

bool load_note_wait(const struct load_table *table, unsigned cpu, const void *thread)
{
    /* A change of thread scores two and a repeat takes one off, so one newcomer is not enough. */
    _Atomic uint64_t *last_waiter = &load_record(table, cpu)->last_waiter;
    uint64_t self = (uintptr_t)thread;
    uint64_t last = sys_load(last_waiter, RELAXED);
    uint64_t score = last & LOAD_SCORE_MASK;
    if (last - score == self)
        score -= score > 0;
    else if (score + 2 <= LOAD_SCORE_MASK)
        score += 2;
    sys_store(last_waiter, self | score, RELAXED);
    return score > 2;
}

static void back_off(struct cpu_record *record, int64_t now, int64_t lost)
{
    int64_t period = sys_load(&record->back_off_ns, RELAXED);
    int64_t quiet = now - lost - sys_load(&record->no_yield_until_ns, RELAXED);
    if (quiet < 0)
        return; /* another waiter has already answered this foreign task */
    /* One slow yield may be a page fault or the hypervisor, so it costs little. */
    period = quiet < lost ? period * BACK_OFF_GROWTH : 0;
    period = period > lost ? period : lost;
    period = period < LONGEST_BACK_OFF_NS ? period : LONGEST_BACK_OFF_NS;
    sys_store(&record->stalled_ns, now, RELAXED);
    sys_store(&record->back_off_ns, period, RELAXED);
    sys_store(&record->no_yield_until_ns, now + period, RELAXED);
}

/* Called while yields are off, by a waiter that would have given way. */
static bool foreign_task_remains(struct cpu_record *record, int64_t now)
{
    if (now - sys_load(&record->handed_over_ns, RELAXED) > SLOW_YIELD_NS)
        sys_store(&record->stalled_ns, now, RELAXED);
    if (now - sys_load(&record->stalled_ns, RELAXED) < CALM_NS)
        return true;
    sys_store(&record->no_yield_until_ns, now, RELAXED);
    return false;
}

bool load_begin_yield(struct cpu_record *record, int64_t now)
{
    bool backs_off =
        now < sys_load(&record->no_yield_until_ns, RELAXED) && foreign_task_remains(record, now);
    sys_store(&record->handed_over_ns, now, RELAXED);
    return !backs_off;
}

void load_end_yield(struct cpu_record *record, unsigned cpu)
{
    /* Timed from the last hand-over by anyone, so a long round of the team's own is not slow. */
    int64_t now = sys_now_ns();
    int64_t lost = now - sys_load(&record->handed_over_ns, RELAXED);
    if (lost > SLOW_YIELD_NS && sys_cpu_current() == cpu)
        back_off(record, now, lost);
}
