/* The calling thread's references to entries: a small set-associative cache in front of the table.
 *
 * A thread keeps its references between waits, until newer ones push them out or it exits. A wait
 * on a barrier that it has used lately therefore takes no lock, and writes no shared memory but the
 * phaser's. */
#ifndef PTHREAD_CACHE_H
#define PTHREAD_CACHE_H

#include "table.h"

/* 64 barriers. Several ways, so that two busy barriers with one hash do not evict each other. */
enum { CACHE_SET_BITS = 4, CACHE_SETS = 1 << CACHE_SET_BITS, CACHE_WAYS = 4 };

struct cache_set {
    struct entry *ways[CACHE_WAYS]; /* the newest first, and the empty ones last */
};

struct cache {
    struct cache_set *sets; /* on the heap, since thread-locals come out of every thread's stack */
    struct entry *waiting_in; /* set for the length of a wait */
};

#define CACHE_STORAGE _Thread_local __attribute__((tls_model("initial-exec")))

extern CACHE_STORAGE struct cache cache;

/* table_acquire(), with the reference kept in the cache. */
struct entry *cache_load(pthread_barrier_t *barrier, unsigned count, enum table_mode mode);

/* For use outside a wait. If one is still recorded, cancellation or a signal handler has taken the
 * thread out of it. */
static inline void cache_notice_abandoned_wait(void)
{
    if (cache.waiting_in) {
        entry_abandon(cache.waiting_in);
        cache.waiting_in = NULL;
    }
}

/* What table_acquire() gives, valid until the thread's next call. */
static inline struct entry *cache_get(pthread_barrier_t *barrier, unsigned count,
                                      enum table_mode mode)
{
    cache_notice_abandoned_wait();
    if (cache.sets) {
        struct entry **ways = cache.sets[hash_address(barrier, CACHE_SET_BITS)].ways;
        for (int way = 0; way < CACHE_WAYS && ways[way]; way++)
            if (entry_serves(ways[way], barrier, count))
                return ways[way];
    }
    return cache_load(barrier, count, mode);
}

#endif
