/* The sites of a party's latest arrivals, and the phase at which it parted from the other parties.
 *
 * An arrival writes only to its own trail. Once in many phases, the party compares that with the
 * trail of one partner, and keeps the conclusion. So a parting is remembered however old it is, in
 * fixed memory. A partner is always an older trail, which links all that run the same code. */
#ifndef INSPECT_TRAIL_H
#define INSPECT_TRAIL_H

#include "core/state.h"
#include "inspect/comparison.h"
#include "sys/atomic.h"
#include "sys/compiler.h"

/* The length is a power of two. It leaves room for a partner to run on during a comparison. */
#ifndef TRAIL_LENGTH /* the schedule explorer sets a short one */
#define TRAIL_LENGTH 128
#define COMPARED_AT_ONCE 96
#endif

struct partner {
    const struct trail *trail;
    struct comparison comparison;
};

/* Zeroed, it is empty. Atomics that hold sites are RELAXED: a report acts on none. */
struct trail {
    _Alignas(
        CACHE_LINE) _Atomic uint64_t steps[TRAIL_LENGTH]; /* by phase: a site above the phase */
    _Alignas(CACHE_LINE) const struct trail *older; /* of the same tree; never freed before it */
    _Alignas(CACHE_LINE) _Atomic uint32_t
        compared_to;      /* the first phase that has yet to be compared */
    _Atomic bool is_busy; /* a try-lock on `partner` */
    struct partner partner;
};

/* A parting that deserves a report. The party that seems to be ahead comes first. */
struct parting {
    uint32_t phase;
    const struct trail *trails[2];
    const void *sites[2];
};

enum { TRAIL_PHASE_BITS = 16 }; /* which addresses leave free */

/* Empties it for a party that will first arrive at `phase` or later. */
void trail_start(struct trail *trail, uint32_t phase);

void trail_catch_up(struct trail *trail, uint32_t phase);

/* For the party, after its arrival at `phase`. */
static inline void trail_add(struct trail *trail, uint32_t phase, const void *site)
{
    sys_store(&trail->steps[phase % TRAIL_LENGTH],
              (uint64_t)(uintptr_t)site << TRAIL_PHASE_BITS | (uint16_t)phase, RELAXED);
    if (unlikely(phases_between(sys_load(&trail->compared_to, RELAXED), phase) > COMPARED_AT_ONCE))
        trail_catch_up(trail, phase);
}

/* NULL if the party did not arrive at `phase`, or if that is long ago. */
const void *trail_site(const struct trail *trail, uint32_t phase);

/* For any thread, when the tree has stalled in `phase`. False if there is nothing to report. */
bool trail_find_parting(struct trail *trail, uint32_t phase, struct parting *out);

#endif
