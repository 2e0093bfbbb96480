/* The process's phasers, found by a barrier's address and count.
 *
 * A thread holds an entry for as long as it may be inside the phaser. So nobody has arrived at an
 * entry without holders: it can be freed, and made again when the barrier is next used. */
#ifndef PTHREAD_TABLE_H
#define PTHREAD_TABLE_H

#include <phaser/core.h>

#include <pthread.h>
#include <sys/queue.h>

struct entry {
    const pthread_barrier_t *barrier; /* only ever compared: the memory may be gone */
    unsigned count;
    phaser_t *phaser;

    /* Under the table's lock. */
    unsigned holders;
    LIST_ENTRY(entry) in_bucket;
    TAILQ_ENTRY(entry) in_idle; /* while it has no holders */
};

static inline bool entry_serves(const struct entry *entry, const pthread_barrier_t *barrier,
                                unsigned count)
{
    return entry->barrier == barrier && entry->count == count;
}

/* Fibonacci hashing, which spreads the elements of an array evenly. */
static inline size_t hash_address(const pthread_barrier_t *barrier, unsigned bits)
{
    return (size_t)((uintptr_t)barrier / sizeof *barrier * UINT64_C(0x9e3779b97f4a7c15) >>
                    (64 - bits));
}

/* Holds the barrier's entry. NULL means that memory ran out, and the barrier is now glibc's. */
struct entry *table_hold(pthread_barrier_t *barrier, unsigned count);

void table_release(struct entry *entry);

#endif
