/* The threads that arrive at a tree anonymously, so that reports can name them.
 *
 * A thread finds its own entry without a lock, and writes only to that, on a line of its own.
 * Entries are given out under the tree's lock, and never move. Those of threads that have exited
 * are used again, so memory follows the number of live threads. */
#ifndef INSPECT_THREAD_TABLE_H
#define INSPECT_THREAD_TABLE_H

#include "inspect/observation.h"

struct thread_entry {
    _Alignas(CACHE_LINE) _Atomic uint32_t mark; /* of its last arrival; none if that deregistered */
    struct party_record *record;                /* for statistics */

    /* The watchdog's sum of its waits for one phase. */
    uint32_t stalled_in;
    int64_t waited_ns;
    int64_t counted_until_ns;
};

/* The entry of the calling thread, which is visiting the tree. NULL if there is no memory. */
struct thread_entry *thread_table_own(phaser_t *root);

/* Calls `function` for each thread whose last arrival was at `phase`. Needs the tree's lock. */
void thread_table_last_seen_at(const phaser_t *root, uint32_t phase,
                               void (*function)(int thread_id, void *context), void *context);

void thread_table_free(struct observation *observation);

#endif
