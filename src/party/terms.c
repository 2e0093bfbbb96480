#include "party/terms.h"

#include "party/kernels.h"
#include "sys/float_mode.h"

struct descriptor term_descriptor(uint8_t tag)
{
    if (tag == 0)
        return (struct descriptor){0};
    unsigned type = tag >> 4 & 7;
    return descriptor_of(1 + (tag >> 7), type_size(type), type, (tag & 15U) - 1);
}

bool terms_fold(struct terms *terms)
{
    uint8_t tag = terms->tags[0];
    for (unsigned place = 1; place < terms->width; place++)
        if (terms->tags[place] != tag)
            return false;
    terms->result_tag = tag;
    if (tag == 0)
        return true;
    SYS_DEFAULT_FLOAT_MODE;
    struct descriptor all = term_descriptor(tag);
    if (terms->width == 1)
        kernel_copy_lone(descriptor_type(all), descriptor_op(all), &terms->result, terms->values,
                         (size_t)descriptor_count(all), descriptor_size(all));
    kernel_t kernel = kernel_for(descriptor_type(all), descriptor_op(all), 1);
    for (unsigned place = 1; place < terms->width; place++)
        kernel(&terms->result, place == 1 ? terms->values : &terms->result, &terms->values[place],
               (size_t)descriptor_count(all));
    return true;
}

static struct slot *signal_wait_slot(struct member *member)
{
    struct slot *slot = member->is_slot ? container_of(member, struct slot, member) : NULL;
    return slot && slot_has_mode(slot, PHASER_SIGNAL_WAIT) ? slot : NULL;
}

unsigned terms_assign_leaves(phaser_t *p, bool to_tiers)
{
    unsigned count = 0;
    open_list_for_each (link, &table_of(p)->members) {
        struct slot *slot = signal_wait_slot(container_of(link, struct member, link));
        if (slot) {
            slot->leaf = (uint16_t)(to_tiers ? count / FAN_IN + 1 : 0);
            count++;
        }
    }
    return count;
}

void terms_pass_up(const phaser_t *p)
{
    const struct terms *own = &p->block->terms;
    struct block *above = p->parent->block;
    if (terms_are_used(above))
        terms_put(&above->terms, own->place, own->result_tag, own->result);
    else if (own->result_tag)
        block_set_flags(above, FLAG_COMBINE);
}

/* Returns the width of the phaser's own terms, or 0 if its members cannot all have a place. */
static unsigned assign_places(phaser_t *p)
{
    const struct tiers *tiers = tiers_of(p);
    bool in_tiers = tiers && tiers->for_handles;
    unsigned inputs = table_of(p)->inputs;
    if (in_tiers ? inputs != sys_load(&tiers->parties, RELAXED) : inputs > FAN_IN)
        return 0;
    unsigned count = 0;
    open_list_for_each (link, &table_of(p)->members) {
        struct member *member = container_of(link, struct member, link);
        struct slot *slot = signal_wait_slot(member);
        if (member->is_slot && !slot)
            continue;
        if (descriptor_is_none(member_contribution(member)->descriptor) ||
            (in_tiers && !(slot && slot->leaf)) || (!slot && !terms_are_used(branch_block(member))))
            return 0;
        if (slot)
            slot->term = count++ % FAN_IN + 1;
        else
            branch_block(member)->terms.place = (uint8_t)count++;
    }
    return in_tiers ? tiers->top_width : count;
}

void terms_arrange(phaser_t *p, struct descriptor total)
{
    struct party_table *table = table_of(p);
    struct block *block = p->block;
    uint8_t tag = term_tag(total);
    unsigned width = tag && table->was_small ? assign_places(p) : 0;
    if (!descriptor_is_none(total) && table->was_small != (tag != 0))
        table->was_small = tag != 0;
    /* RELAXED: `p` is closed, so nobody else changes these two, and the advance publishes them. */
    if (width > 0) {
        block->terms.result_tag = tag;
        block->terms.width = (uint8_t)width;
        sys_or(&block->flags, FLAG_TERMS, RELAXED);
        sys_and(&block->flags, ~(uint32_t)FLAG_COMBINE, RELAXED);
    } else if (terms_are_used(block)) {
        sys_and(&block->flags, ~(uint32_t)FLAG_TERMS, RELAXED);
    }
}

void terms_suspend(const phaser_t *p)
{
    for (; p && terms_are_used(p->block); p = p->parent)
        block_set_flags(p->block, FLAG_COMBINE);
}
