/* A futex word on which threads sleep until some condition, kept elsewhere, changes.
 *
 *   sleeper: ticket = gate_arm(); check the condition; gate_sleep(ticket)
 *   waker:   change the condition; gate_wake()
 *
 * The change and the check must both be SEQ_CST, as the accesses here are. Then either the sleeper
 * sees the change or the waker sees the gate armed. The word only grows: odd means armed, and a
 * wake makes it the next even number, so a late waker cannot bring an old ticket back.
 *
 * Waking a thread on another CPU costs several times as much as on one's own. So a sleeper may join
 * its CPU's group, and a waiter that is spinning there may act as that group's relay. A waker skips
 * the groups that have a relay, and a relay that stands down passes on any wake it may have
 * absorbed. */
#ifndef WAIT_GATE_H
#define WAIT_GATE_H

#include "sys/atomic.h"
#include "sys/compiler.h"
#include "sys/cpu.h"
#include "sys/futex.h"

#define GROUP_DIRECT (UINT32_C(1) << 31) /* never has a relay */

struct gate {
    _Atomic uint32_t word;
    _Atomic uint32_t relays;    /* one bit for each group that has one */
    _Atomic uint32_t waker_cpu; /* a hint for pacing */
};

static inline uint32_t gate_group(unsigned cpu)
{
    return UINT32_C(1) << cpu % 31;
}

static inline uint32_t gate_arm(struct gate *gate)
{
    return sys_or(&gate->word, 1U, SEQ_CST) | 1U;
}

/* Makes a system call only if the gate was armed. */
static inline void gate_wake(struct gate *gate, bool shared)
{
    uint32_t seen = sys_load(&gate->word, SEQ_CST);
    /* Only another waker can change an odd word, and it then wakes these sleepers. */
    if (likely(!(seen & 1U)) || !sys_cas(&gate->word, &seen, seen + 1, SEQ_CST, RELAXED))
        return;
    sys_store(&gate->waker_cpu, sys_cpu_current(), RELAXED);
    uint32_t skipped = sys_load(&gate->relays, SEQ_CST);
    /* A relay that began after the gate was armed again knows nothing of this wake. */
    if (skipped && sys_load(&gate->word, SEQ_CST) != seen + 1)
        skipped = 0;
    sys_futex_wake(&gate->word, ~skipped, shared);
}

/* Becomes the relay of `group`, if anyone sleeps and it has none. Returns the word as it was
 * before, or zero if not. */
static inline uint32_t gate_begin_relay(struct gate *gate, uint32_t group)
{
    uint32_t seen = sys_load(&gate->word, SEQ_CST);
    return (seen & 1U) && !(sys_or(&gate->relays, group, SEQ_CST) & group) ? seen : 0;
}

/* A waker changes the word and then reads the relays; we leave them and then read the word. With
 * `early`, the group is woken first, while a waker that is still on its way will skip it. */
static inline void gate_end_relay(struct gate *gate, uint32_t group, uint32_t seen, bool early,
                                  bool shared)
{
    if (early) {
        seen = sys_load(&gate->word, SEQ_CST);
        sys_futex_wake(&gate->word, group, shared);
    }
    sys_and(&gate->relays, ~group, SEQ_CST);
    if (sys_load(&gate->word, SEQ_CST) != seen)
        sys_futex_wake(&gate->word, group, shared);
}

#endif
