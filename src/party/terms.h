/* Small reductions that travel with the arrival; see core/terms.h.
 *
 * A phaser starts to use terms when it has twice in a row combined a small result from its slots.
 * All its members must have contributed, and each must get a place that matches its turn in a fold:
 * in the state's line if they are few, or else in its leaf of the tiers. Any phase that is combined
 * from the slots decides this afresh. So when a phase ends with FLAG_TERMS set, the same parties as
 * then have contributed, or none has. */
#ifndef PARTY_TERMS_H
#define PARTY_TERMS_H

#include "core/tiers.h"
#include "party/slot.h"

#include <string.h>

/* A tag is count - 1:1, type:3, op + 1:4. It is 0 for what cannot be a term. */
static inline uint8_t term_tag(struct descriptor descriptor)
{
    size_t bytes = descriptor_bytes(descriptor);
    if (bytes == 0 || bytes > sizeof(uint64_t) || descriptor_op(descriptor) == OP_USER)
        return 0;
    return (uint8_t)((unsigned)(descriptor_count(descriptor) - 1) << 7 |
                     descriptor_type(descriptor) << 4 | (descriptor_op(descriptor) + 1));
}

struct descriptor term_descriptor(uint8_t tag);

/* RELAXED: the flag changes only while the phaser is closed, and the advance publishes it. */
static inline bool terms_are_used(const struct block *block)
{
    return sys_load(&block->flags, RELAXED) & FLAG_TERMS;
}

static inline bool slot_has_term(const phaser_t *p, const struct slot *slot)
{
    return terms_are_used(p->block) && slot->term;
}

/* For a slot that has a place, and is about to arrive. */
static inline void slot_put_term(const phaser_t *p, const struct slot *slot, uint8_t tag)
{
    uint64_t value;
    memcpy(&value, slot->contribution.small, sizeof value);
    terms_put(slot->leaf ? &tiers_of(p)->counters[slot->leaf - 1].terms : &p->block->terms,
              slot->term - 1U, tag, value);
}

/* party_hooks.fold_terms */
bool terms_fold(struct terms *terms);

/* party_hooks.assign_leaves */
unsigned terms_assign_leaves(phaser_t *p, bool to_tiers);

/* Passes the folded terms of a child on to its parent. */
void terms_pass_up(const phaser_t *p);

/* Decides whether `p` uses terms from now on. It has just combined `total` from its slots. */
void terms_arrange(phaser_t *p, struct descriptor total);

/* Has this phase combined from the slots, in `p` and in the ancestors that have a term from it. */
void terms_suspend(const phaser_t *p);

#endif
