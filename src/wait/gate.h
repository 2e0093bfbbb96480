/* A futex word on which threads sleep until some condition, kept elsewhere, changes.
 *
 *   sleeper: ticket = gate_arm(); check the condition; gate_sleep(ticket)
 *   waker:   change the condition; gate_wake()
 *
 * The change and the check must both be SEQ_CST, as the accesses here are. Then either the sleeper
 * sees the change or the waker sees the gate armed. The word only grows: odd means armed, and a
 * wake makes it the next even number, so a late waker cannot bring an old ticket back. */
#ifndef WAIT_GATE_H
#define WAIT_GATE_H

#include "sys/atomic.h"
#include "sys/cpu.h"
#include "sys/futex.h"

struct gate {
    _Atomic uint32_t word;
    _Atomic uint32_t waker_cpu; /* a hint for pacing */
};

static inline uint32_t gate_arm(struct gate *gate)
{
    return sys_or(&gate->word, 1U, SEQ_CST) | 1U;
}

static inline void gate_sleep(struct gate *gate, uint32_t ticket, int64_t deadline_ns, bool shared)
{
    sys_futex_wait(&gate->word, ticket, deadline_ns, shared);
}

/* Makes a system call, and returns true, only if the gate was armed. */
static inline bool gate_wake(struct gate *gate, bool shared)
{
    uint32_t seen = sys_load(&gate->word, SEQ_CST);
    /* Only another waker can change an odd word, and it then wakes these sleepers. */
    if (!(seen & 1U) || !sys_cas(&gate->word, &seen, seen + 1, SEQ_CST, RELAXED))
        return false;
    sys_store(&gate->waker_cpu, sys_cpu_current(), RELAXED);
    sys_futex_wake_all(&gate->word, shared);
    return true;
}

#endif
