/* Counts the waits on a tree, and charges each to the party that arrived last at its phase.
 *
 * Each party leaves its record in `last` just before it arrives. The arrival publishes that, so
 * once a phase has completed, its waiters and its advancer all find the same record there. */
#ifndef INSPECT_STATISTICS_H
#define INSPECT_STATISTICS_H

#include "inspect/observation.h"
#include "inspect/records.h"

enum tally {
    PHASES,
    SPUN,
    YIELDED,
    SLEPT,
    GAVE_UP,
    WAITED_NS,
    LONGEST_NS,
    UNCHARGED_NS,
    HISTOGRAM
};

struct statistics {
    /* The exit table's. */
    phaser_t *root;
    struct link live;
    _Atomic uint32_t listed_in;

    _Alignas(CACHE_LINE) _Atomic(struct party_record *) last[2]; /* by the phase's parity */
    _Alignas(CACHE_LINE) _Atomic uint64_t tallies[HISTOGRAM + PHASER_WAIT_BUCKETS]; /* RELAXED */
    struct records records;
};

static inline struct statistics *statistics_of(const phaser_t *p)
{
    return p->root->observation ? p->root->observation->statistics : NULL;
}

/* See core/event.h. `record` may be NULL. */
void statistics_arriving(phaser_t *root, struct party_record *record);
void statistics_completed(phaser_t *root, uint32_t phase);
void statistics_waited(phaser_t *root, const struct wait *wait, int result, int64_t waited_ns);

/* Starts again from zero. Needs the tree's lock. */
void statistics_clear(struct statistics *statistics);

#endif
