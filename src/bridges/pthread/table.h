/* The process's phasers, found by a barrier's address and count.
 *
 * A thread has a reference to an entry for as long as it may be inside the phaser. So nobody has
 * arrived at an entry without references: it can be freed, and made again when the barrier is next
 * used. The exception is an entry in which a wait was abandoned. That is never freed, because
 * phaser_destroy() could wait for ever for the call to return. */
#ifndef PTHREAD_TABLE_H
#define PTHREAD_TABLE_H

#include "core.h"

#include <pthread.h>
#include <stdatomic.h>
#include <sys/queue.h>

struct entry {
    /* Only ever compared: the memory may be gone. NULL once the entry is retired. */
    _Atomic(const pthread_barrier_t *) barrier;
    unsigned count;
    _Atomic bool abandoned;
    phaser_t *phaser;

    /* Under the table's lock. */
    size_t references;
    LIST_ENTRY(entry) in_bucket;
    TAILQ_ENTRY(entry) in_idle; /* while it has no references, unless it is abandoned */
};

static inline bool entry_serves(const struct entry *entry, const pthread_barrier_t *barrier,
                                unsigned count)
{
    /* Relaxed: pairs with table_retire(), which the program orders before the barrier's waits. */
    return atomic_load_explicit(&entry->barrier, memory_order_relaxed) == barrier &&
           entry->count == count;
}

/* The caller has a reference. The entry goes on serving its barrier, where the arrival counts. */
static inline void entry_abandon(struct entry *entry)
{
    /* Relaxed: the table's lock publishes it with the release of that reference. */
    atomic_store_explicit(&entry->abandoned, true, memory_order_relaxed);
}

static inline bool entry_is_abandoned(const struct entry *entry)
{
    return atomic_load_explicit(&entry->abandoned, memory_order_relaxed); /* see entry_abandon() */
}

/* Fibonacci hashing, which spreads the elements of an array evenly. */
static inline size_t hash_address(const pthread_barrier_t *barrier, unsigned bits)
{
    return (size_t)((uintptr_t)barrier / sizeof *barrier * UINT64_C(0x9e3779b97f4a7c15) >>
                    (64 - bits));
}

/* What to do for a barrier that has no entry. */
enum table_mode {
    TABLE_FIND,  /* give NULL */
    TABLE_CREATE /* make one; NULL means that memory ran out, and the barrier is now glibc's */
};

/* Takes a reference to the barrier's entry. */
struct entry *table_acquire(pthread_barrier_t *barrier, unsigned count, enum table_mode mode);

void table_release(struct entry *entry);

/* No later wait finds the entry. Threads that are blocked in it stay there. The caller has a
 * reference. */
void table_retire(struct entry *entry);

#endif
