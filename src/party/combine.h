/* Combining contributions.
 *
 * Each party copies its contribution to its seat before it arrives. Whoever closes a phaser folds
 * its members' offers, in the order of joining, into the phaser's own offer, so the root's is the
 * result. One result buffer is enough, because the next phase cannot close until every reader has
 * signalled again. The library never touches one party's memory on another party's thread. */
#ifndef PARTY_COMBINE_H
#define PARTY_COMBINE_H

#include "party/roster.h"

#include <string.h>

enum {
    OP_USER = UINT8_MAX,
    /* Large arrays are folded in chunks that waiters share out. A chunk of the result stays in the
     * first-level cache, and takes far longer to fold than to claim. */
    CHUNK_BYTES = 16384
};

static inline size_t terms_bytes(struct terms terms)
{
    return (size_t)terms.count * terms.size;
}

static inline bool terms_may_be_spread(struct terms terms)
{
    return terms_bytes(terms) > CHUNK_BYTES;
}

static inline bool terms_fit_offer(struct terms terms)
{
    return terms_bytes(terms) <= sizeof((struct offer *)NULL)->small;
}

static inline unsigned char *member_data(const struct member *member, struct terms terms)
{
    return terms_fit_offer(terms) ? member_offer(member)->small : buffer_data(&member->large);
}

/* Most reductions are of one number, which is not worth a call. */
static inline void copy_elements(void *to, const void *from, size_t bytes)
{
    if (bytes == sizeof(double))
        memcpy(to, from, sizeof(double));
    else
        memcpy(to, from, bytes);
}

/* A contributor may turn out to be the closer, which needs its own offer's line, the state's and
 * the other offers' one after another. Asking for all at once makes that one round trip. */
static inline void combine_prefetch(const phaser_party_t *party)
{
    const phaser_t *p = party->phaser;
    sys_cpu_prefetch_to_write(&party->seat->offer);
    sys_cpu_prefetch_to_write(&p->block->state);
    for (size_t i = 0; i < PREFETCHED_OFFERS; i++) {
        const struct offer *offer = sys_load(&p->company->recent_offers[i], RELAXED);
        if (offer)
            sys_cpu_prefetch(offer);
    }
}

/* party_hooks.combine */
void combine_members(phaser_t *p, uint32_t phase);

/* Folds a chunk for `p` or an ancestor, if one is on offer. The caller has contributed to `p`. */
bool combine_help(phaser_t *p);

/* Whether the result of a terminated tree's final phase is complete. */
bool combine_outlived(const phaser_t *p);

/* Copies out the result of the party's phase. Returns 0, or the error that stands in its place. */
int combine_collect(const phaser_party_t *party);

#endif
