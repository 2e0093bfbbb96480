/* One party's statistics, in all and for each call site.
 *
 * A party counts its own waits with plain loads and stores, in memory that stays in its cache.
 * Others add only what they charge it with, and seldom. A reader sums the parties. Atomics that are
 * only figures are RELAXED. */
#ifndef INSPECT_TALLY_H
#define INSPECT_TALLY_H

#include "sys/atomic.h"
#include "sys/compiler.h"

#include <phaser/inspect.h>

enum counter {
    TIMES_LAST,
    SPUN,
    YIELDED,
    SLEPT,
    GAVE_UP,
    WAITED_NS,
    REMOTE_NS,
    LONGEST_NS,
    HISTOGRAM
};
enum { COUNTERS = HISTOGRAM + PHASER_WAIT_BUCKETS, SITE_BUCKETS = 16 };

/* It stays in its list until the tree goes. */
struct site_tally {
    const void *site;
    struct site_tally *next;
    _Atomic uint64_t waits;
    _Atomic uint64_t waited_ns;
    _Atomic int64_t open_since_ns;          /* of a long wait in progress, not yet counted; or 0 */
    _Atomic uint64_t owed_ns;               /* waited, and not yet charged to anyone */
    _Atomic(struct party_record *) culprit; /* the last that was charged, or NULL */
    _Alignas(CACHE_LINE) _Atomic uint64_t caused_ns; /* the others' waits here for this party */
};

struct tally {
    _Alignas(CACHE_LINE) _Atomic uint64_t counters[COUNTERS];
    _Alignas(CACHE_LINE) _Atomic(struct site_tally *) sites[SITE_BUCKETS];
};

/* For a figure that one thread writes at a time. Returns the sum. */
static inline uint64_t count_up(_Atomic uint64_t *figure, uint64_t amount)
{
    uint64_t sum = sys_load(figure, RELAXED) + amount;
    sys_store(figure, sum, RELAXED);
    return sum;
}

static inline unsigned bucket_of(const void *site)
{
    return ((uintptr_t)site ^ (uintptr_t)site >> 4) % SITE_BUCKETS;
}

/* Adds one in front of `first`, unless another thread has just added something. Returns false if
 * there is no memory. */
bool tally_add_site(struct tally *tally, const void *site, struct site_tally *first);

/* Finds or makes one, from any thread. NULL if there is no memory. */
ALWAYS_INLINE struct site_tally *tally_at(struct tally *tally, const void *site)
{
    struct site_tally *first;
    do {
        first = sys_load(&tally->sites[bucket_of(site)], ACQUIRE); /* pairs with tally_add_site() */
        for (struct site_tally *at = first; at; at = at->next)
            if (likely(at->site == site))
                return at;
    } while (tally_add_site(tally, site, first));
    return NULL;
}

/* The first with NULL, and then the one after `site`, or NULL. */
struct site_tally *tally_next_site(const struct tally *tally, const struct site_tally *site);

#define tally_for_each_site(site, tally)                                                           \
    for (struct site_tally * (site) = NULL; ((site) = tally_next_site(tally, site));)

/* The waits at all sites that others have charged to it. */
uint64_t tally_cost(const struct tally *tally);

/* Adds its waits and phases to `sum`. */
void tally_read(const struct tally *tally, phaser_stats_t *sum);

/* Adds all of `tally` to `sum`, which only the caller writes. */
void tally_merge(struct tally *sum, const struct tally *tally);

void tally_clear(struct tally *tally);
void tally_free(struct tally *tally);

#endif
