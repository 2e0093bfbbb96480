/* The calls that contribute to a reduction, and read one. */
#include "api/signal.h"
#include "park/callback.h"
#include "party/borrow.h"
#include "party/kernels.h"
#include "sum/accumulator.h"
#include "sys/float_mode.h"

#include <limits.h>

struct offer {
    const void *in;
    void *out;
    struct descriptor descriptor;
    const phaser_reducer_t *reducer;
    bool rounds; /* `out` is a double, for one exact sum */
};

ALWAYS_INLINE int contribute(phaser_party_t *party, struct offer offer, bool then_wait,
                             const void *site)
{
    if (!party || party->mode != PHASER_SIGNAL_WAIT ||
        (descriptor_count(offer.descriptor) > 0 && (!offer.in || (then_wait && !offer.out))))
        return PHASER_INVALID;
    if (offer.reducer && party->phaser->attachment)
        return PHASER_UNSUPPORTED;
    int refusal = use_handle(party);
    if (unlikely(refusal < 0))
        return refusal;
    if (unlikely(party->signalled))
        return signal_again(party) < 0 ? signal_again(party) : PHASER_INVALID;
    if (unlikely(core_is_ending(party->phaser)) && core_phase(party->phaser) < 0)
        return core_end_code(
            party->phaser); /* someone may still be reading its last contribution */
    if (descriptor_bytes(offer.descriptor) <= CACHE_LINE && !terms_are_used(party->phaser->block))
        combine_prefetch(party);
    CALL_THROUGH(waiter, party, site, false);
    if (offer.reducer)
        party->slot->member.reducer = *offer.reducer;
    bool borrows =
        then_wait && borrow_is_possible(waiter, party->phaser, offer.descriptor, offer.in);
    combine_contribute(party, offer.descriptor, offer.in, offer.out, borrows);
    party->rounds = offer.rounds;
    int result = signal_and_wait(waiter, party, then_wait, 0);
    if (unlikely(borrows && result == PHASER_TERMINATED))
        borrow_await_return(waiter, party->phaser);
    return result;
}

ALWAYS_INLINE int contribute_built_in(phaser_party_t *party, const void *in, void *out,
                                      int64_t count, phaser_type_t type, phaser_op_t op,
                                      bool then_wait)
{
    if (!kernel_for(type, op, 0) || (uint64_t)count > MOST_ELEMENTS)
        return PHASER_INVALID;
    struct descriptor descriptor = descriptor_of(count, type_size(type), type, op);
    return contribute(party, (struct offer){in, out, descriptor, NULL, false}, then_wait,
                      CALL_SITE);
}

static int contribute_with(phaser_party_t *party, const void *in, void *out, int count,
                           const phaser_reducer_t *reducer, bool then_wait, const void *site)
{
    if (!reducer || !reducer->combine || reducer->size == 0 || reducer->size > UINT16_MAX ||
        count < 0)
        return PHASER_INVALID;
    struct descriptor descriptor = descriptor_of(count, reducer->size, 0, OP_USER);
    return contribute(party, (struct offer){in, out, descriptor, reducer, false}, then_wait, site);
}

int phaser_allreduce(phaser_party_t *party, const void *in, void *out, int count,
                     phaser_type_t type, phaser_op_t op)
{
    return contribute_built_in(party, in, out, count, type, op, true);
}

int phaser_contribute(phaser_party_t *party, const void *in, void *out, int count,
                      phaser_type_t type, phaser_op_t op)
{
    return contribute_built_in(party, in, out, count, type, op, false);
}

int phaser_allreduce_large(phaser_party_t *party, const void *in, void *out, size_t count,
                           phaser_type_t type, phaser_op_t op)
{
    return contribute_built_in(party, in, out, (int64_t)count, type, op, true);
}

int phaser_contribute_large(phaser_party_t *party, const void *in, void *out, size_t count,
                            phaser_type_t type, phaser_op_t op)
{
    return contribute_built_in(party, in, out, (int64_t)count, type, op, false);
}

int phaser_allreduce_with(phaser_party_t *party, const void *in, void *out, int count,
                          const phaser_reducer_t *reducer)
{
    return contribute_with(party, in, out, count, reducer, true, CALL_SITE);
}

int phaser_contribute_with(phaser_party_t *party, const void *in, void *out, int count,
                           const phaser_reducer_t *reducer)
{
    return contribute_with(party, in, out, count, reducer, false, CALL_SITE);
}

int phaser_allreduce_sum(phaser_party_t *party, const phaser_sum_t *mine, double *out)
{
    if (!sum_is_valid((const struct sum *)mine))
        return PHASER_INVALID;
    return contribute(party, (struct offer){mine, out, ONE_EXACT_SUM, NULL, true}, true, CALL_SITE);
}

int phaser_abstain(phaser_party_t *party)
{
    return contribute(party, (struct offer){.descriptor = ABSTENTION}, false, CALL_SITE);
}

int phaser_contributors(const phaser_party_t *party)
{
    return party ? (int)party->contributors : PHASER_INVALID;
}

/* To be wrong about a callback that was left by a jump does no harm: its phase never ends. */
static bool is_in_on_advance(const phaser_t *p)
{
    return callback_guess_advancer(p->root) || core_in_on_advance(p);
}

/* RELAXED, here and below: this thread has closed the root, and has combined if it had to. */
static struct descriptor result_of(const phaser_t *p)
{
    bool combined = sys_load(&p->root_block->flags, RELAXED) & (FLAG_COMBINE | FLAG_TERMS);
    return combined ? combine_outcome(&table_of(p->root)->branch) : (struct descriptor){0};
}

static int count_as_int(struct descriptor total)
{
    return descriptor_count(total) < INT_MAX ? (int)descriptor_count(total) : INT_MAX;
}

int phaser_reduction(const phaser_t *p, const void **data)
{
    if (!p || !data || !is_in_on_advance(p))
        return PHASER_INVALID;
    struct descriptor total = result_of(p);
    if (!descriptor_is_none(total) && descriptor_count(total) >= 0)
        *data = combine_result(p->root);
    return descriptor_count(total) > 0 && !*data ? PHASER_NO_MEMORY : count_as_int(total);
}

int phaser_reduction_info(const phaser_t *p, phaser_reduction_info_t *info)
{
    if (!p || !info || !is_in_on_advance(p))
        return PHASER_INVALID;
    core_lock(p); /* the first join of all may be making the table */
    const struct party_table *table = p->root->party_state ? table_of(p->root) : NULL;
    core_unlock(p);
    struct descriptor total = result_of(p);
    struct turnout turnout = table ? table->branch.turnout : (struct turnout){0};
    if (descriptor_is_none(total))
        turnout.contributors = 0; /* terms keep the count of their last result */
    uint32_t signal_waiters = table ? sys_load(&table->signal_waiters, RELAXED) : 0;
    *info = (phaser_reduction_info_t){
        .count = descriptor_count(total) < 0 ? 0 : (size_t)descriptor_count(total),
        .contributors = (int)turnout.contributors,
        .abstainers = (int)turnout.abstainers,
        .signallers = (int)(signal_waiters - turnout.contributors - turnout.abstainers),
        .size = descriptor_count(total) < 0 ? 0 : (int)descriptor_size(total),
        .type = (phaser_type_t)descriptor_type(total),
        .op = (phaser_op_t)(descriptor_op(total) == OP_USER ? 0 : descriptor_op(total)),
        .by_reducer = descriptor_op(total) == OP_USER,
    };
    return count_as_int(total);
}

int phaser_combine(void *total, const void *next, int count, phaser_type_t type, phaser_op_t op)
{
    kernel_t kernel = kernel_for(type, op, (size_t)count);
    if (!kernel || count < 0 || (count > 0 && (!total || !next)))
        return PHASER_INVALID;
    SYS_DEFAULT_FLOAT_MODE;
    kernel(total, total, next, (size_t)count);
    return (int)type_size(type);
}
