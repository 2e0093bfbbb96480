/* The calls that contribute to a reduction, and read one. */
#include "core/advance.h"
#include "party/combine.h"
#include "party/kernels.h"
#include "party/signal.h"

#include <string.h>

ALWAYS_INLINE bool may_contribute(const phaser_party_t *party, const void *in, int count)
{
    return party && party->mode == PHASER_SIGNAL_WAIT && count >= 0 && (in || count == 0);
}

ALWAYS_INLINE int offer(phaser_party_t *party, const void *in, void *out, struct terms terms,
                        bool wait)
{
    if (unlikely(party->signalled)) {
        int phase = party_signal_again(party);
        return phase < 0 ? phase : PHASER_INVALID;
    }
    struct member *member = &party->seat->member;
    if (terms_fit_offer(terms))
        combine_prefetch(party);
    if (wait && !out && terms.count > 0)
        return PHASER_INVALID;
    int result = party_take_up(party);
    if (result == 0 && !terms_fit_offer(terms))
        result = buffer_reserve(party->phaser, &member->large, terms_bytes(terms));
    if (unlikely(result < 0))
        return result;
    if (terms.count > 0)
        copy_elements(member_data(member, terms), in, terms_bytes(terms));
    party->seat->offer.terms = terms;
    party->offered = true;
    party->out = out;
    core_add_duty(party->phaser, DUTY_COMBINE);
    return party_signal(party, wait);
}

ALWAYS_INLINE int offer_built_in(phaser_party_t *party, const void *in, void *out, int count,
                                 phaser_type_t type, phaser_op_t op, bool wait)
{
    if (!may_contribute(party, in, count) || !kernel_for(type, op))
        return PHASER_INVALID;
    struct terms terms = {count, (uint16_t)type_size(type), (uint8_t)type, (uint8_t)op};
    return offer(party, in, out, terms, wait);
}

static int offer_with(phaser_party_t *party, const void *in, void *out, int count,
                      const phaser_reducer_t *reducer, bool wait)
{
    if (!may_contribute(party, in, count) || !reducer || !reducer->combine || reducer->size == 0 ||
        reducer->size > UINT16_MAX)
        return PHASER_INVALID;
    if (party->phaser->peers)
        return PHASER_UNSUPPORTED;
    if (!party->signalled) /* or the closer may be reading it, and offer() refuses */
        party->seat->member.reducer = *reducer;
    struct terms terms = {.count = count, .size = (uint16_t)reducer->size, .op = OP_USER};
    return offer(party, in, out, terms, wait);
}

int phaser_allreduce(phaser_party_t *party, const void *in, void *out, int count,
                     phaser_type_t type, phaser_op_t op)
{
    return offer_built_in(party, in, out, count, type, op, true);
}

int phaser_contribute(phaser_party_t *party, const void *in, void *out, int count,
                      phaser_type_t type, phaser_op_t op)
{
    return offer_built_in(party, in, out, count, type, op, false);
}

int phaser_allreduce_with(phaser_party_t *party, const void *in, void *out, int count,
                          const phaser_reducer_t *reducer)
{
    return offer_with(party, in, out, count, reducer, true);
}

int phaser_contribute_with(phaser_party_t *party, const void *in, void *out, int count,
                           const phaser_reducer_t *reducer)
{
    return offer_with(party, in, out, count, reducer, false);
}

int phaser_reduction(const phaser_t *p, const void **data)
{
    if (!p || !data || !core_in_callback(p))
        return PHASER_INVALID;
    /* RELAXED: this thread has just combined, and left the duty set if there was anything. */
    if (!(sys_load(&p->root_block->duties, RELAXED) & DUTY_COMBINE))
        return 0;
    const struct member *result = &roster_of(p->root)->branch;
    struct terms terms = member_offer(result)->terms;
    if (terms.count >= 0)
        *data = member_data(result, terms);
    return terms.count;
}
