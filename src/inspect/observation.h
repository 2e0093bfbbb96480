/* What diagnosis keeps about a tree. Only a root has one, and only while diagnosis is on. A thread
 * that is not in a call on the tree may reach it only under the tree's lock. */
#ifndef INSPECT_OBSERVATION_H
#define INSPECT_OBSERVATION_H

#include "inspect/records.h"

/* Who arrived last at a phase; see statistics.c. */
struct last_arrival {
    _Alignas(CACHE_SPAN) _Atomic uint32_t mark; /* of the phase */
    _Atomic(struct party_record *) record;
    _Atomic int64_t time_ns; /* NEVER unless a remote party came later */
};

struct observation {
    _Atomic(struct thread_table *) threads; /* the newest table */
    const phaser_t *root;
    bool counts;             /* statistics are on */
    _Atomic bool has_remote; /* RELAXED, like the two below: they only affect figures */
    /* Waits that gave up, until it is known who was last, and the site of the latest. */
    _Atomic uint64_t given_up_ns;
    _Atomic(const void *) given_up_at;

    struct records records;
    _Atomic uint64_t other_phases; /* those at which no record was last */

    /* Under the watchdog's lock. Phases are given as phase_mark() gives them. */
    uint32_t reported;   /* the last phase that was reported */
    int64_t reported_ns; /* when that was */
    uint32_t in_cycle;   /* the last phase that was printed as part of a cycle */

    /* The process table's. */
    struct link live;
    _Atomic uint32_t listed_in; /* the generation of the process that listed it */

    struct last_arrival last[2]; /* by the phase's parity */
};

/* A thread that arrives at the tree anonymously or waits long on it. Only that thread writes here.
 */
struct thread_entry {
    /* The phase_mark() of its last arrival, or 0 if that deregistered. */
    _Alignas(CACHE_LINE) _Atomic uint32_t mark;
    struct party_record *record;

    /* The watchdog's sum of its waits for one phase. */
    uint32_t stalled_in;
    int64_t waited_ns;
    int64_t counted_until_ns;
};

/* The entry of the calling thread, which is in a call on the tree. NULL if there is no memory. */
struct thread_entry *thread_table_own(const phaser_t *root);

/* Calls `function` for each thread whose last arrival was at `phase`. Needs the tree's lock. */
void thread_table_last_seen_at(const phaser_t *root, uint32_t phase,
                               void (*function)(int thread_id, void *context), void *context);

void thread_table_free(struct observation *observation);

#endif
