/* An eventcount: a futex word on which threads sleep until some condition, kept elsewhere, changes.
 *
 *   sleeper: key = eventcount_prepare(); check the condition; eventcount_sleep(key)
 *   waker:   change the condition; eventcount_wake()
 *
 * The change and the check must both be SEQ_CST, as the accesses here are. Then either the sleeper
 * sees the change or the waker sees the sleeper. The word only grows: odd means that someone may
 * sleep, and a wake makes it the next even number, so a late waker cannot bring an old key back.
 *
 * Waking a thread on another CPU costs several times as much as on one's own. So a sleeper may join
 * its CPU's group, and a waiter that is spinning there may act as that group's wake proxy. A waker
 * skips the groups that have a proxy, and a proxy that stops passes on any wake that it may have
 * absorbed. */
#ifndef PARK_EVENTCOUNT_H
#define PARK_EVENTCOUNT_H

#include "sys/atomic.h"
#include "sys/compiler.h"
#include "sys/cpu.h"
#include "sys/futex.h"

#include <limits.h>

#define GROUP_DIRECT (UINT32_C(1) << 31) /* never has a proxy */

struct eventcount {
    _Atomic uint32_t word;
    _Atomic uint32_t proxies;   /* one bit for each group that has one */
    _Atomic uint32_t waking;    /* RELAXED: a hint. The groups that a waker could use help with. */
    _Atomic uint16_t waker_cpu; /* RELAXED: a hint for the wait policy */
    bool is_mapped;             /* in several address spaces, so the futex cannot be private */
};

/* See eventcount.c. */
void eventcount_wake_groups(struct eventcount *event, uint32_t groups);
void eventcount_help_to_wake(struct eventcount *event, uint32_t groups);

static inline uint32_t eventcount_group(unsigned cpu)
{
    return UINT32_C(1) << cpu % 31;
}

static inline uint32_t eventcount_prepare(struct eventcount *event)
{
    return sys_or(&event->word, 1U, SEQ_CST) | 1U;
}

static inline void eventcount_sleep(struct eventcount *event, uint32_t key, uint32_t group,
                                    int64_t deadline_ns)
{
    sys_futex_wait(&event->word, key, group, deadline_ns, event->is_mapped);
    uint32_t waking = sys_load(&event->waking, RELAXED);
    if (unlikely(waking))
        eventcount_help_to_wake(event, waking);
}

/* For a waker with work to do before it knows whether the condition has changed. */
static inline bool eventcount_has_sleepers(const struct eventcount *event)
{
    return sys_load(&event->word, SEQ_CST) & 1U;
}

/* Makes a system call only if someone may sleep. */
static inline void eventcount_wake(struct eventcount *event)
{
    uint32_t seen = sys_load(&event->word, SEQ_CST);
    /* Only another waker can change an odd word, and it then wakes these sleepers. */
    if (likely(!(seen & 1U)) || !sys_cas(&event->word, &seen, seen + 1, SEQ_CST, RELAXED))
        return;
    sys_store(&event->waker_cpu, (uint16_t)sys_cpu_current(), RELAXED);
    uint32_t skipped = sys_load(&event->proxies, SEQ_CST);
    /* A proxy that began after the next sleeper came knows nothing of this wake. */
    if (skipped && sys_load(&event->word, SEQ_CST) != seen + 1)
        skipped = 0;
    eventcount_wake_groups(event, ~skipped);
}

/* Becomes the proxy of `group`, if anyone sleeps and it has none. Returns the word as it was
 * before, or zero if not. */
static inline uint32_t eventcount_begin_proxy(struct eventcount *event, uint32_t group)
{
    uint32_t seen = sys_load(&event->word, SEQ_CST);
    return (seen & 1U) && !(sys_or(&event->proxies, group, SEQ_CST) & group) ? seen : 0;
}

/* A waker changes the word and then reads the proxies; we leave them and then read the word. With
 * `early`, the group is woken first, while a waker that is still on its way will skip it. */
static inline void eventcount_end_proxy(struct eventcount *event, uint32_t group, uint32_t seen,
                                        bool early)
{
    if (early) {
        seen = sys_load(&event->word, SEQ_CST);
        sys_futex_wake(&event->word, group, INT_MAX, event->is_mapped);
    }
    sys_and(&event->proxies, ~group, SEQ_CST);
    if (sys_load(&event->word, SEQ_CST) != seen)
        sys_futex_wake(&event->word, group, INT_MAX, event->is_mapped);
}

/* For when a proxy may never end. One that is still at work can do without its bit. */
static inline void eventcount_dismiss_proxies(struct eventcount *event)
{
    uint32_t groups = sys_swap(&event->proxies, 0, SEQ_CST);
    if (groups)
        sys_futex_wake(&event->word, groups, INT_MAX, event->is_mapped);
}

#endif
