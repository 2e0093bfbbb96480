#include "park/cpu_load.h"

/* A key that is further than this from a tree's own is taken for another tree's. */
enum { FOREIGN_AGE = 1 << 20 };

struct load_records process_records;
unsigned few_cpus;
static _Atomic uint32_t trees_seen;

struct load_table load_table_of_process(void)
{
    uint32_t number = sys_add(&trees_seen, 1, RELAXED);
    return (struct load_table){
        .records = &process_records,
        .lane = number % LOAD_LANES,
        .salt = number * UINT32_C(0x9e3779b9), /* spreads consecutive numbers far apart */
    };
}

unsigned load_count_cpus(const struct load_table *table, uint32_t phase, unsigned parties)
{
    unsigned cpus = 0;
    unsigned unknown = 0;
    for (unsigned cpu = 0; cpu < LOAD_CPUS; cpu++) {
        cpus += load_expected(table, cpu, phase + 1) > 0;
        uint64_t tally = sys_load(&load_record(table, cpu)->tally[table->lane], RELAXED);
        unknown += tally && table->salt + phase + 1 - (uint32_t)(tally >> 32) > FOREIGN_AGE;
    }
    unsigned guess = cpus + unknown < parties ? cpus + unknown : parties;
    return guess > cpus ? guess : cpus;
}

bool load_note_wait(const struct load_table *table, unsigned cpu, int thread_id)
{
    /* A change of thread scores two and a repeat takes one off, so one newcomer is not enough. */
    _Atomic uint64_t *last_waiter = &load_record(table, cpu)->last_waiter;
    uint64_t self = (uint64_t)thread_id << LOAD_SCORE_BITS;
    uint64_t last = sys_load(last_waiter, RELAXED);
    uint64_t score = last & LOAD_SCORE_MASK;
    if (last - score == self)
        score -= score > 0;
    else if (score + 2 <= LOAD_SCORE_MASK)
        score += 2;
    sys_store(last_waiter, self | score, RELAXED);
    return score > 2;
}
