/* Answers "is a party that has not arrived waiting for my CPU?"
 *
 * Each CPU tallies the arrivals made on it. As many are expected in this phase as came in the last,
 * and those still missing are due. A record is written only from its own CPU, so it stays in that
 * CPU's cache and needs no locked instruction. Preemption, migration or a shared lane can spoil a
 * tally, which costs time for one phase and never correctness: every access here is RELAXED. */
#ifndef PARK_CPU_LOAD_H
#define PARK_CPU_LOAD_H

#include "sys/atomic.h"
#include "sys/compiler.h"
#include "sys/cpu.h"

#include <stdbool.h>
#include <stdint.h>

#ifndef LOAD_CPUS     /* the schedule explorer sets a small one */
#define LOAD_CPUS 512 /* higher CPUs share records; a power of two */
#endif

enum { LOAD_LANES = 12 /* trees tallied at once: what fits in a record */ };

enum cpu_load {
    LOAD_UNKNOWN, /* the CPU had no arrivals in the phase before */
    LOAD_ALONE,   /* it serves one party, which has arrived */
    LOAD_ARRIVED, /* it serves several, and all have arrived */
    LOAD_DUE      /* one is still due, or parties are moving in */
};

struct cpu_record {
    _Alignas(CACHE_SPAN) _Atomic uint64_t tally[LOAD_LANES]; /* key:32, expected:16, arrived:16 */
    _Atomic uint64_t last_waiter; /* the last thread to wait here; see load_note_wait() */

    /* See crowd.c. */
    _Atomic int64_t last_turn_ns;   /* of any wait here */
    _Atomic int64_t last_work_ns;   /* when a wait last began here */
    _Atomic int64_t share_check_ns; /* when the next is due */
};

/* A period in which crowded teams sleep. */
struct back_off {
    _Atomic int64_t until_ns;
    _Atomic int64_t period_ns;
};

/* What crowd.c keeps for all CPUs together. */
struct crowding {
    _Alignas(CACHE_SPAN) struct back_off rebalancing; /* after a CPU has idled */
    struct back_off no_yields;                        /* after a yield has lost a time slice */
    _Atomic uint32_t busiest_cpu; /* plus one: the last to end a phase while another idled */
    _Atomic int64_t gave_way_ns[LOAD_LANES];
    _Atomic uint32_t bad_phase[LOAD_LANES];
};

struct load_records {
    struct crowding crowding;
    struct cpu_record cpus[LOAD_CPUS];
};

/* One tree's view of the records of its process, or of its segment. */
struct load_table {
    struct load_records *records;
    uint32_t lane;
    uint32_t salt; /* tells apart trees that share a lane */
};

extern struct load_records process_records;

/* The most CPUs that one counter and one waker serve as well as several. PHASER_TIERS=always makes
 * it 0, and "never" more than any machine has. It is set before the first phaser is made. */
extern unsigned few_cpus;

/* A view of the process's own table, on the next lane in turn. */
struct load_table load_table_of_process(void);

static inline struct cpu_record *load_record(const struct load_table *table, unsigned cpu)
{
    return &table->records->cpus[cpu % LOAD_CPUS];
}

/* The tally as of `phase`, whichever phase it was last written in. */
static inline uint64_t load_tally(const struct load_table *table, unsigned cpu, uint32_t phase)
{
    uint64_t tally = sys_load(&load_record(table, cpu)->tally[table->lane], RELAXED);
    uint32_t key = table->salt + phase;
    uint32_t age = key - (uint32_t)(tally >> 32);
    if (age == 0)
        return tally;
    return (uint64_t)key << 32 | (age == 1 ? (uint32_t)tally << 16 : 0);
}

/* For a party that stays. One that leaves seems due for the rest of the phase, which is the cheaper
 * mistake. */
static inline void load_note_arrival(const struct load_table *table, uint32_t phase)
{
    unsigned cpu = sys_cpu_current();
    uint64_t tally = load_tally(table, cpu, phase);
    sys_store(&load_record(table, cpu)->tally[table->lane], tally + 1, RELAXED);
}

static inline unsigned load_expected(const struct load_table *table, unsigned cpu, uint32_t phase)
{
    return (uint16_t)(load_tally(table, cpu, phase) >> 16);
}

static inline enum cpu_load load_on(const struct load_table *table, unsigned cpu, uint32_t phase)
{
    uint64_t tally = load_tally(table, cpu, phase);
    unsigned expected = (uint16_t)(tally >> 16);
    unsigned arrived = (uint16_t)tally;
    if (arrived == expected && expected > 0)
        return expected == 1 ? LOAD_ALONE : LOAD_ARRIVED;
    return expected == 0 && arrived <= 1 ? LOAD_UNKNOWN : LOAD_DUE;
}

/* How many CPUs had arrivals in `phase`, which has just completed. Those whose tally another tree
 * has overwritten may have had some, and make the count up to `parties`. */
unsigned load_count_cpus(const struct load_table *table, uint32_t phase, unsigned parties);

/* `last_waiter` is a thread's id, above a score. */
enum { LOAD_SCORE_BITS = 3, LOAD_SCORE_MASK = (1 << LOAD_SCORE_BITS) - 1 };

/* Whether no other thread has waited on `cpu` lately. */
static inline bool load_is_only_waiter(const struct load_table *table, unsigned cpu, int thread_id)
{
    return sys_load(&load_record(table, cpu)->last_waiter, RELAXED) == (uint64_t)thread_id
                                                                           << LOAD_SCORE_BITS;
}

/* Notes a wait on `cpu`, and returns whether threads keep taking turns there. That shows those whom
 * no tally of this tree does: other teams, and parties that only wait. */
bool load_note_wait(const struct load_table *table, unsigned cpu, int thread_id);

#endif
