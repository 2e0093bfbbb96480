/* Combining contributions.
 *
 * Each party puts its contribution in its slot before it arrives. Whoever closes a phaser folds
 * its members' contributions, in the order of joining, into the phaser's own, so the root's is the
 * result. One result is enough, because the next phase cannot close until every reader has
 * signalled again. */
#ifndef PARTY_COMBINE_H
#define PARTY_COMBINE_H

#include "party/fold.h"
#include "party/terms.h"
#include "sum/accumulator.h"

/* The root rounds such a result once for all, into the state word's line. */
#define ONE_EXACT_SUM descriptor_of(1, sizeof(phaser_sum_t), PHASER_EXACT_SUM, PHASER_SUM)

/* What a slot holds in place of a descriptor when its party abstains. It merges as none does, and
 * `op` only tells it from a plain signal. */
#define ABSTENTION descriptor_of(0, 0, 0, 1)

/* A contributor may turn out to be the closer, which needs its own slot's line, the state's and the
 * other contributions' one after another. Asking for all at once makes that one round trip. */
static inline void combine_prefetch(const phaser_party_t *party)
{
    const phaser_t *p = party->phaser;
    sys_cpu_prefetch_to_write(&party->slot->contribution);
    sys_cpu_prefetch_to_write(&p->block->state);
    for (size_t i = 0; i < PREFETCHED_MEMBERS; i++) {
        const void *other = sys_load(&p->party_state->recent[i], RELAXED);
        if (other)
            sys_cpu_prefetch(other);
    }
}

/* Only what changes is written, so that the closer keeps its copies of these lines. */
ALWAYS_INLINE void slot_describe(struct slot *slot, struct descriptor descriptor,
                                 const void *borrowed)
{
    if (!descriptors_equal(slot->contribution.descriptor, descriptor))
        slot->contribution.descriptor = descriptor;
    if (slot->member.borrowed != borrowed)
        slot->member.borrowed = borrowed;
}

/* Returns the descriptor, or if there is no room the error that takes its place. */
ALWAYS_INLINE struct descriptor copy_to_slot(phaser_party_t *party, struct descriptor descriptor,
                                             const void *in)
{
    phaser_t *p = party->phaser;
    struct member *member = &party->slot->member;
    size_t bytes = descriptor_bytes(descriptor);
    int error = descriptor_is_small(descriptor) ? 0 : buffer_reserve(p, &member->large, bytes);
    unsigned char *data = error ? NULL : member_room(p, member, descriptor);
    if (data && descriptors_equal(descriptor, ONE_EXACT_SUM) && !member->borrowed &&
        descriptors_equal(party->slot->contribution.descriptor, descriptor))
        sum_replace((struct sum *)data, in);
    else if (likely(data && bytes > 0))
        copy_elements(data, in, bytes);
    return data ? descriptor : descriptor_of_error(error ? error : PHASER_NO_MEMORY);
}

/* Puts a contribution in the party's slot. */
ALWAYS_INLINE void combine_contribute(phaser_party_t *party, struct descriptor descriptor,
                                      const void *in, void *out, bool borrows)
{
    phaser_t *p = party->phaser;
    if (borrows)
        slot_describe(party->slot, descriptor, in);
    else
        slot_describe(party->slot, copy_to_slot(party, descriptor, in), NULL);
    party->contributed = true;
    party->out = out;
    uint8_t tag = borrows ? 0 : term_tag(party->slot->contribution.descriptor);
    if (tag && slot_has_term(p, party->slot))
        slot_put_term(p, party->slot, tag);
    else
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
    if (unlikely(slot_has_term(party->phaser, party->slot)))
        slot_put_term(party->phaser, party->slot, 0);
}

/* party_hooks.combine */
void combine_members(struct waiter *waiter, phaser_t *p, uint32_t phase);

/* Describes the result of a closed phaser's last combining. */
static inline struct descriptor combine_outcome(const struct member *branch)
{
    const struct block *block = branch_block(branch);
    return terms_are_used(block) ? term_descriptor(block->terms.result_tag)
                                 : member_contribution(branch)->descriptor;
}

/* The result of the root's last combining. NULL if it has none, or it cannot be mapped. */
const void *combine_result(const phaser_t *root);

/* Copies out the result of the party's phase. Returns 0, or the error that stands in its place. */
int combine_collect(phaser_party_t *party);

/* The same for a contributor, when the root uses terms. A release word has the result too. */
ALWAYS_INLINE void combine_collect_term(phaser_party_t *party)
{
    const phaser_t *root = party->phaser->root;
    struct fanout *fanout = core_fanout(root);
    uint64_t result;
    if (likely(!fanout) || !release_word_read(fanout_word(fanout, sys_cpu_current()),
                                              phase_after(party->phase), &result))
        result = root->block->terms.result;
    if (party->out)
        copy_elements(party->out, &result, descriptor_bytes(party->slot->contribution.descriptor));
    party->contributors = table_of(root)->branch.turnout.contributors;
}

#endif
