#include "party/combine.h"

#include "party/chunks.h"

static void remember(struct party_state *state, size_t place, const struct contribution *found)
{
    /* RELAXED: a hint. Written only when it changes, so that the line stays with its readers. */
    if (place < PREFETCHED_MEMBERS && sys_load(&state->recent[place], RELAXED) != found)
        sys_store(&state->recent[place], found, RELAXED);
}

/* Describes the combination of all members, and counts the parties behind it. */
static struct descriptor survey(phaser_t *p, struct turnout *turnout)
{
    struct party_table *table = table_of(p);
    struct descriptor total = {0};
    size_t place = 0;
    open_list_for_each (link, &table->members) {
        const struct member *member = container_of(link, struct member, link);
        struct descriptor own = member_contribution(member)->descriptor;
        remember(p->party_state, place++, member_contribution(member));
        turnout->contributors +=
            member->is_slot ? !descriptor_is_none(own) : member->turnout.contributors;
        turnout->abstainers +=
            member->is_slot ? descriptors_equal(own, ABSTENTION) : member->turnout.abstainers;
        if (descriptor_is_none(own))
            continue;
        if (own.op == OP_USER && descriptor_is_none(total))
            table->branch.reducer = member->reducer;
        else if (own.op == OP_USER && member->reducer.combine != table->branch.reducer.combine)
            own = descriptor_of_error(PHASER_MISMATCH);
        total = descriptor_merge(total, own);
    }
    return total;
}

static void publish(struct member *branch, struct descriptor total, struct turnout turnout)
{
    /* Only what changes is written: a write takes the line from the spinners, or the readers. */
    struct descriptor *published = &member_contribution(branch)->descriptor;
    if (!descriptors_equal(*published, total))
        *published = total;
    if (branch->turnout.contributors != turnout.contributors ||
        branch->turnout.abstainers != turnout.abstainers)
        branch->turnout = turnout;
}

void combine_members(struct waiter *waiter, phaser_t *p, uint32_t phase)
{
    struct party_table *table = table_of(p);
    struct turnout turnout = {0};
    struct descriptor total = survey(p, &turnout);
    uint32_t accounted_for = turnout.contributors + turnout.abstainers;
    if (!p->parent) { /* RELAXED: the count changes only while the root is open */
        sys_assert(accounted_for <= sys_load(&table->signal_waiters, RELAXED));
        total = descriptor_settle(total, accounted_for < sys_load(&table->signal_waiters, RELAXED));
    }
    publish(&table->branch, total, turnout);
    if (accounted_for == 0) {
        /* The flag lasts until an idle phase has emptied our contribution. RELAXED: `p` is closed,
         * so nobody is setting it, and the advance publishes the change. */
        sys_and(&p->block->flags, ~(uint32_t)FLAG_COMBINE, RELAXED);
        return;
    }
    if (p->parent)
        block_set_flags(p->parent->block, FLAG_COMBINE);
    if (total.count <= 0)
        return;
    if (unlikely(table->result_is_spare))
        table->result_is_spare = false;
    int error = descriptor_has_chunks(total) ? chunks_fold(waiter, p, total, phase)
                                             : fold_all(waiter, p, total, &table->branch.large);
    if (unlikely(error))
        publish(&table->branch, descriptor_of_error(error), turnout);
}

const void *combine_result(const phaser_t *root)
{
    const struct party_table *table = table_of(root);
    struct descriptor total = member_contribution(&table->branch)->descriptor;
    return !descriptor_is_small(total) && table->result_is_spare
               ? buffer_data(root, &table->spare, descriptor_bytes(total))
               : member_data(root, &table->branch, total);
}

int combine_collect(phaser_party_t *party)
{
    const phaser_t *root = party->phaser->root;
    const struct member *branch = &table_of(root)->branch;
    struct descriptor total = member_contribution(branch)->descriptor;
    if (unlikely(total.count < 0))
        return total.count;
    if (party->out && total.count > 0) {
        const void *result = combine_result(root);
        if (unlikely(!result))
            return PHASER_NO_MEMORY;
        copy_elements(party->out, result, descriptor_bytes(total));
    }
    party->contributors = branch->turnout.contributors;
    return 0;
}
