#include "park/quota.h"

#include "sys/clock.h"
#include "sys/cpu.h"

/* A reading takes some 50 us. These keep it under 1% of one waiter's time, and then under 0.01%. */
#define SHORTEST_INTERVAL_NS (10 * MILLISECOND)
#define LONGEST_INTERVAL_NS (640 * MILLISECOND)
/* Threads are counted against a quota over periods of this length, a few of the quota's own. */
#define COUNT_PERIOD_NS (250 * MILLISECOND)

enum { MOST_CPUS = 1 << 20 }; /* more than any machine has */

static _Atomic uint32_t quota_mark; /* its whole CPUs plus one; 0 if there is none */
static _Atomic int64_t read_at_ns;  /* NEVER during a reading, so that there is one at a time */
static int64_t interval_ns;

/* The threads that have waited in the latest even and odd periods. Each is period:32, threads:32.
 */
static _Atomic uint64_t threads_in[2];

void quota_refresh(int64_t now_ns)
{
    /* ACQUIRE and RELEASE pass the interval, and the reader's buffers, to the next reader. */
    int64_t due_ns = sys_load(&read_at_ns, RELAXED);
    if (now_ns < due_ns || !sys_cas(&read_at_ns, &due_ns, NEVER, ACQUIRE, RELAXED))
        return;
    double quota = sys_cpu_quota();
    uint32_t mark = quota < (double)MOST_CPUS ? (uint32_t)quota + 1 : 0;
    bool is_new = sys_swap(&quota_mark, mark, RELAXED) != mark || interval_ns == 0;
    interval_ns = is_new ? SHORTEST_INTERVAL_NS : earlier_of(2 * interval_ns, LONGEST_INTERVAL_NS);
    sys_store(&read_at_ns, now_ns + interval_ns, RELEASE);
}

static uint32_t threads_during(uint32_t period)
{
    uint64_t word = sys_load(&threads_in[period & 1], RELAXED);
    return word >> 32 == period ? (uint32_t)word : 0;
}

/* Counts this thread, and returns how many have waited lately, on any phaser. */
static uint32_t count_threads(struct waiter *waiter, int64_t now_ns)
{
    uint32_t period = (uint32_t)(now_ns / COUNT_PERIOD_NS) + 1;
    if (waiter->counted_in != period) {
        waiter->counted_in = period;
        uint64_t seen = sys_load(&threads_in[period & 1], RELAXED);
        uint64_t none = (uint64_t)period << 32;
        while (!sys_cas(&threads_in[period & 1], &seen, (seen < none ? none : seen) + 1, RELAXED,
                        RELAXED))
            continue;
    }
    uint32_t before = threads_during(period - 1);
    uint32_t present = threads_during(period);
    return before > present ? before : present;
}

bool quota_is_tight(struct waiter *waiter, unsigned parties, int64_t now_ns)
{
    uint32_t mark = sys_load(&quota_mark, RELAXED);
    return mark && sys_cpu_count() >= mark &&
           (count_threads(waiter, now_ns) >= mark || parties >= mark);
}
