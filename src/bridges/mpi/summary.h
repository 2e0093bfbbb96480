/* What the ranks tell each other about a phase, and how two summaries merge. Nothing calls MPI.
 *
 * A summary has a fixed size and describes itself. So all ranks make the same collective call,
 * whatever their parties asked for, and a rank without parties needs to know nothing in advance. */
#ifndef MPI_BRIDGE_SUMMARY_H
#define MPI_BRIDGE_SUMMARY_H

#include "announcement.h"
#include "party/descriptor.h"

enum { INLINE_BYTES = 32 }; /* four doubles, and the summary still fits in a cache line */

/* One phase on one rank, or on several. */
struct summary {
    struct descriptor descriptor;
    uint64_t data[INLINE_BYTES / sizeof(uint64_t)]; /* the elements, if they fit */
    int32_t contributors;                           /* parties */
    int32_t early_senders; /* ranks that sent a large array along with their summary */
    struct cause cause;    /* of the lowest rank that terminates */
    bool terminates;
    bool has_parties;
    bool has_signallers; /* parties that neither contributed nor abstained */
};

static inline bool fits_inline(struct descriptor descriptor)
{
    return descriptor_bytes(descriptor) <= INLINE_BYTES;
}

/* Whether the phaser ends in the phase that `total` sums up. */
static inline bool summary_is_final(const struct summary *total)
{
    return total->terminates || !total->has_parties;
}

/* Adds `next` to `total`, which covers lower ranks. */
void summary_merge(struct summary *total, const struct summary *next);

#endif
