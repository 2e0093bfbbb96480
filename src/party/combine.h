/* Combining contributions.
 *
 * Each party copies its contribution to its slot before it arrives. Whoever closes a phaser folds
 * its members' contributions, in the order of joining, into the phaser's own, so the root's is the
 * result. One result is enough, because the next phase cannot close until every reader has
 * signalled again. The library never touches one party's memory on another party's thread. */
#ifndef PARTY_COMBINE_H
#define PARTY_COMBINE_H

#include "party/fold.h"

/* What a slot holds in place of a descriptor when its party abstains. It merges as none does, and
 * `op` only tells it from a plain signal. */
#define ABSTENTION ((struct descriptor){.op = 1})

/* A contributor may turn out to be the closer, which needs its own slot's line, the state's and the
 * other contributions' one after another. Asking for all at once makes that one round trip. */
static inline void combine_prefetch(const phaser_party_t *party)
{
    const phaser_t *p = party->phaser;
    sys_cpu_prefetch_to_write(&party->slot->contribution);
    sys_cpu_prefetch_to_write(&p->block->state);
    for (size_t i = 0; i < PREFETCHED_MEMBERS; i++) {
        const struct contribution *other = sys_load(&p->party_state->recent[i], RELAXED);
        if (other)
            sys_cpu_prefetch(other);
    }
}

/* Puts a contribution in the party's slot. If there is no room, the error takes its place. */
ALWAYS_INLINE void combine_contribute(phaser_party_t *party, struct descriptor descriptor,
                                      const void *in, void *out)
{
    phaser_t *p = party->phaser;
    struct member *member = &party->slot->member;
    size_t bytes = descriptor_bytes(descriptor);
    int error = descriptor_is_small(descriptor) ? 0 : buffer_reserve(p, &member->large, bytes);
    unsigned char *data = error ? NULL : member_data(p, member, descriptor);
    if (likely(data && bytes > 0))
        copy_elements(data, in, bytes);
    else if (!data)
        descriptor = descriptor_of_error(error ? error : PHASER_NO_MEMORY);
    party->slot->contribution.descriptor = descriptor;
    party->contributed = true;
    party->out = out;
    block_set_flags(p->block, FLAG_COMBINE);
}

/* Makes the party's next signal a plain one. */
ALWAYS_INLINE void combine_withdraw(phaser_party_t *party)
{
    if (unlikely(party->contributed)) {
        party->contributed = false;
        party->out = NULL;
        party->slot->contribution.descriptor = (struct descriptor){0};
    }
}

/* party_hooks.combine */
void combine_members(struct waiter *waiter, phaser_t *p, uint32_t phase);

/* The result of the root's last combining. NULL if it has none, or it cannot be mapped. */
const void *combine_result(const phaser_t *root);

/* Copies out the result of the party's phase. Returns 0, or the error that stands in its place. */
int combine_collect(phaser_party_t *party);

#endif
