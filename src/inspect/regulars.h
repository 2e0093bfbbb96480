/* The threads that arrive at a tree anonymously, so that reports can name them.
 *
 * A thread finds its own entry without a lock, and writes only to that, on a line of its own.
 * Entries are given out under the tree's lock, and never move. Those of threads that have exited
 * are used again, so memory follows the number of live threads. */
#ifndef INSPECT_REGULARS_H
#define INSPECT_REGULARS_H

#include "inspect/observation.h"

struct regular {
    _Alignas(CACHE_LINE) _Atomic uint32_t mark; /* of its last arrival; none if that deregistered */
    struct party_record *record;                /* for statistics */
};

/* The entry of the calling thread, which is visiting the tree. NULL if there is no memory. */
struct regular *regulars_own(phaser_t *root);

/* Calls `function` for each thread whose last arrival was at `phase`. Needs the tree's lock. */
void regulars_last_seen_at(const phaser_t *root, uint32_t phase,
                           void (*function)(int thread_id, void *context), void *context);

void regulars_free(struct observation *observation);

#endif
