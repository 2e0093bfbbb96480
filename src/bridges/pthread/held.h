/* The entries that the calling thread holds: a small set-associative cache in front of the table.
 *
 * A thread keeps its holds between waits, until newer ones push them out or it exits. A wait on a
 * barrier that it has used lately therefore takes no lock and writes nothing of its own. */
#ifndef PTHREAD_HELD_H
#define PTHREAD_HELD_H

#include "table.h"

/* 64 barriers in 512 bytes of each thread's storage. Several ways, so that two busy barriers with
 * one hash do not keep evicting each other. */
enum { HELD_SET_BITS = 4, HELD_SETS = 1 << HELD_SET_BITS, HELD_WAYS = 4 };

#define HELD_STORAGE _Thread_local __attribute__((tls_model("initial-exec")))

/* Each set has its newest entry first, and its empty ways last. */
extern HELD_STORAGE struct entry *held[HELD_SETS][HELD_WAYS];

/* table_hold(), with the hold kept in the cache. */
struct entry *held_add(pthread_barrier_t *barrier, unsigned count);

/* The barrier's entry, or NULL if the barrier has become glibc's. */
static inline struct entry *held_entry(pthread_barrier_t *barrier, unsigned count)
{
    struct entry **set = held[hash_address(barrier, HELD_SET_BITS)];
    for (int way = 0; way < HELD_WAYS && set[way]; way++)
        if (entry_serves(set[way], barrier, count))
            return set[way];
    return held_add(barrier, count);
}

#endif
