/* The sites of a party's latest arrivals, and the phase at which it diverged from the other
 * parties.
 *
 * An arrival writes only to its own history. Once in many phases, the party compares that with the
 * history of one partner, and keeps the conclusion. So a divergence is remembered however old it
 * is, in fixed memory. A partner is always an older history, which links all that run the same
 * code. */
#ifndef INSPECT_HISTORY_H
#define INSPECT_HISTORY_H

#include "core/state.h"
#include "inspect/comparison.h"
#include "sys/atomic.h"
#include "sys/compiler.h"

/* The length is a power of two. It leaves room for a partner to run on during a comparison. */
#ifndef HISTORY_LENGTH /* the schedule explorer sets a short one */
#define HISTORY_LENGTH 128
#define COMPARED_AT_ONCE 96
#endif

struct partner {
    const struct history *history;
    struct comparison comparison;
};

/* Zeroed, it is empty. Atomics that hold sites are RELAXED: a report acts on none. */
struct history {
    /* By phase: a site above the phase. */
    _Alignas(CACHE_LINE) _Atomic uint64_t steps[HISTORY_LENGTH];
    _Alignas(CACHE_LINE) const struct history *older;  /* of the same tree; never freed before it */
    _Alignas(CACHE_LINE) _Atomic uint32_t compared_to; /* the first phase not yet compared */
    _Atomic bool is_busy;                              /* a try-lock on `partner` */
    struct partner partner;
};

/* A divergence that deserves a report. The party that seems to be ahead comes first. */
struct divergence {
    uint32_t phase;
    const struct history *histories[2];
    const void *sites[2];
};

enum { HISTORY_PHASE_BITS = 16 }; /* which addresses leave free */

/* Empties it for a party that will first arrive at `phase` or later. */
void history_start(struct history *history, uint32_t phase);

void history_catch_up(struct history *history, uint32_t phase);

/* For the party, after its arrival at `phase`. */
static inline void history_add(struct history *history, uint32_t phase, const void *site)
{
    sys_store(&history->steps[phase % HISTORY_LENGTH],
              (uint64_t)(uintptr_t)site << HISTORY_PHASE_BITS | (uint16_t)phase, RELAXED);
    if (unlikely(phases_between(sys_load(&history->compared_to, RELAXED), phase) >
                 COMPARED_AT_ONCE))
        history_catch_up(history, phase);
}

/* NULL if the party did not arrive at `phase`, or if that is long ago. */
const void *history_site(const struct history *history, uint32_t phase);

/* For any thread, when the tree has stalled in `phase`. False if there is nothing to report. */
bool history_find_divergence(struct history *history, uint32_t phase, struct divergence *out);

#endif
