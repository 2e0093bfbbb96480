/* Hidden tiers: a tree of counters below a phaser's state word, for parties of one kind.
 *
 * Each counter is a state word of its own, over the *parties* beneath it. Whoever closes one
 * arrives at the next for all of them, and at last at the phaser. So the phaser's word is still the
 * truth: it counts every party, and the phase stands still while any is unarrived in a counter.
 * Counters lag, as children do, and by one phase at most.
 *
 * A handle has its own leaf. An anonymous arrival takes any free place in a leaf. A party that
 * leaves does so at every level. One that registers has no leaf, and arrives at the phaser itself.
 * So the tiers are right for any team, and shape.h rebuilds them only to keep them fast. */
#ifndef CORE_TIERS_H
#define CORE_TIERS_H

#include "core/arrive.h"

/* In every counter but the leaves of anonymous parties, whose arrivals may hold a stale index. */
#define STATE_RESERVED STATE_FLAG

struct counter {
    _Alignas(CACHE_SPAN) _Atomic state_t state;
    struct terms terms;
    uint16_t parent; /* its index plus one; 0 at the top */
};

/* Only an unarrived party may read what is not atomic. */
struct tiers {
    struct tiers *outgrown; /* kept, as a slow arrival may still look there */
    unsigned room;          /* for counters */
    uint16_t serial;        /* tells a thread's hints for different phasers apart */
    bool for_handles;
    uint8_t top_width;
    /* RELAXED: a stale value only leads to a counter that has no place. */
    _Atomic uint32_t parties; /* as built */
    _Atomic uint32_t leaves;
    _Atomic uint32_t used;
    struct counter counters[]; /* level by level, from the leaves */
};

/* ACQUIRE pairs with tiers_build(). */
static inline struct tiers *tiers_of(const phaser_t *p)
{
    return sys_load(&p->tiers, ACQUIRE);
}

/* Replaces the tiers of `p`, which is closed in `phase`, with some for `parties`, or none. Returns
 * false, and changes nothing, if there is no memory. Needs the tree's lock. */
bool tiers_build(phaser_t *p, uint32_t phase, unsigned parties, bool for_handles);

void tiers_free(phaser_t *p);

/* Arrives for one anonymous party: where this thread last found a place, or with `searches` at any
 * leaf. The phase is PHASER_NOT_REGISTERED if it found none. Otherwise as core_climb(). */
struct arrival tiers_arrive_anonymous(struct waiter *waiter, phaser_t *p, unsigned how,
                                      bool searches);

/* Makes the free anonymous places leave the tiers, but not the phaser. Returns how many. */
unsigned tiers_recall(struct waiter *waiter, phaser_t *p);

/* What the tiers hold in `phase`. Arrivals that are made meanwhile may or may not be counted. */
struct tier_counts {
    unsigned arrived;   /* at the leaves */
    unsigned held;      /* of those, the ones that wait in an open counter */
    unsigned anonymous; /* parties, and those of them that are... */
    unsigned free;      /* ...unarrived */
};

struct tier_counts tiers_count(const phaser_t *p, uint32_t phase);

#endif
