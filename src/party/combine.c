#include "party/combine.h"

#include "party/borrow.h"
#include "party/chunks.h"
#include "sum/round.h"

static void remember(const phaser_t *p, size_t place, const struct member *member)
{
    const void *data = member_data(p, member, member_contribution(member)->descriptor);
    /* RELAXED: a hint. Written only when it changes, so that the line stays with its readers. */
    if (sys_load(&p->party_state->recent[place], RELAXED) != data)
        sys_store(&p->party_state->recent[place], data, RELAXED);
}

/* What a closer learns from its members' descriptors. */
struct survey {
    struct descriptor total;
    struct turnout turnout;
    uint32_t inputs;
    bool borrows;
};

ALWAYS_INLINE void add_to_survey(struct survey *survey, struct party_table *table,
                                 const struct member *member)
{
    struct descriptor *described = &member_contribution(member)->descriptor;
    if (!member->is_slot && terms_are_used(branch_block(member)))
        *described = combine_outcome(member); /* for the fold */
    struct descriptor own = *described;
    survey->turnout.abstainers +=
        member->is_slot ? descriptors_equal(own, ABSTENTION) : member->turnout.abstainers;
    if (descriptor_is_none(own))
        return;
    survey->turnout.contributors += member->is_slot ? 1 : member->turnout.contributors;
    survey->borrows |= member->borrowed != NULL;
    if (descriptor_op(own) == OP_USER && survey->inputs == 0)
        table->branch.reducer = member->reducer;
    else if (descriptor_op(own) == OP_USER &&
             member->reducer.combine != table->branch.reducer.combine)
        own = descriptor_of_error(PHASER_MISMATCH);
    survey->inputs++;
    survey->total = descriptor_merge(survey->total, own);
}

static struct survey survey_members(phaser_t *p)
{
    struct party_table *table = table_of(p);
    struct survey survey = {0};
    size_t place = 0;
    open_list_for_each (link, &table->members) {
        const struct member *member = container_of(link, struct member, link);
        if (place < PREFETCHED_MEMBERS)
            remember(p, place++, member);
        add_to_survey(&survey, table, member);
    }
    if (!p->parent) { /* RELAXED: the count changes only while the root is open */
        uint32_t expected = sys_load(&table->signal_waiters, RELAXED);
        uint32_t accounted_for = survey.turnout.contributors + survey.turnout.abstainers;
        sys_assert(accounted_for <= expected);
        survey.total = descriptor_settle(survey.total, accounted_for < expected);
    }
    return survey;
}

static void publish(struct party_table *table, const struct survey *survey)
{
    /* Only what changes is written: a write takes the line from the spinners, or the readers. */
    struct member *branch = &table->branch;
    struct descriptor *published = &member_contribution(branch)->descriptor;
    if (!descriptors_equal(*published, survey->total))
        *published = survey->total;
    if (branch->turnout.contributors != survey->turnout.contributors ||
        branch->turnout.abstainers != survey->turnout.abstainers)
        branch->turnout = survey->turnout;
    if (table->inputs != survey->inputs)
        table->inputs = survey->inputs;
    if (unlikely(table->result_is_spare))
        table->result_is_spare = false;
}

/* Returns 0 or an error. */
static int fold_members(struct waiter *waiter, phaser_t *p, const struct survey *survey,
                        uint32_t phase)
{
    int error = survey->borrows && !borrow_begin(p) ? PHASER_TERMINATED : 0;
    if (!error)
        error = descriptor_has_chunks(survey->total)
                    ? chunks_fold(waiter, p, survey->total, phase)
                    : fold_all(waiter, p, survey->total, &table_of(p)->branch.large);
    if (survey->borrows)
        borrow_end(p);
    return error;
}

static void combine_slots(struct waiter *waiter, phaser_t *p, uint32_t phase)
{
    struct survey survey = survey_members(p);
    publish(table_of(p), &survey);
    int error = descriptor_count(survey.total) > 0 ? fold_members(waiter, p, &survey, phase) : 0;
    if (unlikely(error)) {
        survey.total = descriptor_of_error(error);
        publish(table_of(p), &survey);
    }
    bool is_idle = survey.turnout.contributors + survey.turnout.abstainers == 0;
    if (p->parent && (!is_idle || terms_are_used(p->parent->block)))
        block_set_flags(p->parent->block, FLAG_COMBINE);
    /* The flag lasts until an idle phase has emptied our contribution. RELAXED: `p` is closed, so
     * nobody is setting it, and the advance publishes the change. */
    if (is_idle)
        sys_and(&p->block->flags, ~(uint32_t)FLAG_COMBINE, RELAXED);
    terms_arrange(p, survey.total);
    if (!p->parent && descriptors_equal(survey.total, ONE_EXACT_SUM)) {
        double rounded = sum_to_double(combine_result(p));
        memcpy(member_contribution(&table_of(p)->branch)->small, &rounded, sizeof rounded);
    }
}

void combine_members(struct waiter *waiter, phaser_t *p, uint32_t phase)
{
    /* RELAXED: the arrivals that closed `p` published the flag. Without it, `p` uses terms. */
    if (sys_load(&p->block->flags, RELAXED) & FLAG_COMBINE || !terms_fold(&p->block->terms)) {
        block_set_flags(p->block, FLAG_COMBINE);
        combine_slots(waiter, p, phase);
    } else if (p->parent) {
        terms_pass_up(p);
    }
}

const void *combine_result(const phaser_t *root)
{
    const struct party_table *table = table_of(root);
    struct descriptor total = combine_outcome(&table->branch);
    return !descriptor_is_small(total) && table->result_is_spare
               ? buffer_data(root, &table->spare, descriptor_bytes(total))
               : member_data(root, &table->branch, total);
}

int combine_collect(phaser_party_t *party)
{
    const phaser_t *root = party->phaser->root;
    const struct member *branch = &table_of(root)->branch;
    struct descriptor total = member_contribution(branch)->descriptor;
    if (unlikely(descriptor_count(total) < 0))
        return descriptor_error(total);
    if (party->out && party->rounds) {
        memcpy(party->out, member_contribution(branch)->small, sizeof(double));
    } else if (party->out && descriptor_count(total) > 0) {
        const void *result = combine_result(root);
        if (unlikely(!result))
            return PHASER_NO_MEMORY;
        copy_elements(party->out, result, descriptor_bytes(total));
    }
    party->contributors = branch->turnout.contributors;
    return 0;
}
