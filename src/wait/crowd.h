/* Answers "is a party that has not arrived waiting for my CPU?"
 *
 * Each CPU tallies the arrivals made on it. As many are expected in this phase as came in the last,
 * and those still missing are due. A record is written only from its own CPU, so it stays in that
 * CPU's cache and needs no locked instruction. Preemption, migration or a shared lane can spoil a
 * tally, which costs time for one phase and never correctness: every access here is RELAXED. */
#ifndef WAIT_CROWD_H
#define WAIT_CROWD_H

#include "sys/atomic.h"
#include "sys/compiler.h"
#include "sys/cpu.h"
#include "sys/thread.h"

#include <stdbool.h>
#include <stdint.h>

enum {
    CROWD_CPUS = 512, /* higher CPUs share records; a power of two */
    CROWD_LANES = 11  /* trees tallied at once: what fits in a record */
};

enum crowding {
    CROWD_UNKNOWN, /* the CPU had no arrivals in the phase before */
    CROWD_ALONE,   /* it serves one party, which has arrived */
    CROWD_ARRIVED, /* it serves several, and all have arrived */
    CROWD_DUE      /* one is still due, or parties are moving in */
};

struct cpu_record {
    _Alignas(CACHE_SPAN) _Atomic uint64_t tally[CROWD_LANES]; /* key:32, expected:16, arrived:16 */
    _Atomic uint64_t resident;      /* the last thread to wait here; see crowd_note_wait() */
    _Atomic int64_t handed_over_ns; /* when a waiter last gave way on this CPU */
    _Atomic int64_t stalled_ns;     /* when it was last seen to have been lost for a time slice */
    _Atomic int64_t shun_until_ns;  /* sleep instead of yielding until then */
    _Atomic int64_t shun_ns;        /* how long that period is */
};

/* One tree's view of a table of CROWD_CPUS records. */
struct crowd {
    struct cpu_record *cpus;
    uint32_t lane;
    uint32_t salt; /* tells apart trees that share a lane */
};

/* A view of the process's own table, on the next lane in turn. */
struct crowd crowd_of_process(void);

static inline struct cpu_record *crowd_record(const struct crowd *crowd, unsigned cpu)
{
    return &crowd->cpus[cpu % CROWD_CPUS];
}

/* The tally as of `phase`, whichever phase it was last written in. */
static inline uint64_t crowd_tally(const struct crowd *crowd, unsigned cpu, uint32_t phase)
{
    uint64_t tally = sys_load(&crowd_record(crowd, cpu)->tally[crowd->lane], RELAXED);
    uint32_t key = crowd->salt + phase;
    uint32_t age = key - (uint32_t)(tally >> 32);
    if (age == 0)
        return tally;
    return (uint64_t)key << 32 | (age == 1 ? (uint32_t)tally << 16 : 0);
}

/* For a party that stays. One that leaves seems due for the rest of the phase, which is the cheaper
 * mistake. */
static inline void crowd_note_arrival(const struct crowd *crowd, uint32_t phase)
{
    unsigned cpu = sys_cpu_current();
    uint64_t tally = crowd_tally(crowd, cpu, phase);
    sys_store(&crowd_record(crowd, cpu)->tally[crowd->lane], tally + 1, RELAXED);
}

static inline enum crowding crowd_on(const struct crowd *crowd, unsigned cpu, uint32_t phase)
{
    uint64_t tally = crowd_tally(crowd, cpu, phase);
    unsigned expected = (uint16_t)(tally >> 16);
    unsigned arrived = (uint16_t)tally;
    if (arrived == expected && expected > 0)
        return expected == 1 ? CROWD_ALONE : CROWD_ARRIVED;
    return expected == 0 && arrived <= 1 ? CROWD_UNKNOWN : CROWD_DUE;
}

/* Its address names the thread, and leaves the low bits of `resident` for a score. */
enum { CROWD_SCORE_MASK = 7 };
extern SYS_THREAD_LOCAL uint64_t crowd_badge;

/* Whether nobody else has waited on `cpu` lately. */
static inline bool crowd_is_resident(const struct crowd *crowd, unsigned cpu)
{
    return sys_load(&crowd_record(crowd, cpu)->resident, RELAXED) ==
           (uintptr_t)sys_local(crowd_badge);
}

/* Notes a wait on `cpu`, and returns whether threads keep taking turns there. That shows those whom
 * no tally of this tree does: other teams, and parties that only wait. */
bool crowd_note_wait(const struct crowd *crowd, unsigned cpu);

bool crowd_begin_yield(struct cpu_record *record, int64_t now);
void crowd_end_yield(struct cpu_record *record, unsigned cpu);

/* Yields the CPU, unless yields have lately lost it to a stranger. Returns whether it did. Inline,
 * because after a context switch every return from a deeper frame is mispredicted. */
ALWAYS_INLINE bool crowd_yield(const struct crowd *crowd, unsigned cpu, int64_t now)
{
    struct cpu_record *record = crowd_record(crowd, cpu);
    if (!crowd_begin_yield(record, now))
        return false;
    sys_cpu_yield();
    crowd_end_yield(record, cpu);
    return true;
}

#endif
