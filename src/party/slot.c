#include "party/slot.h"

#include "party/terms.h"

void party_table_init(struct party_table *table, struct block *block)
{
    table->branch.contribution = distance_to(&table->branch, block->inline_result);
}

void slot_init(struct slot *slot)
{
    slot->member.contribution = distance_to(&slot->member, &slot->contribution);
    slot->member.is_slot = true;
}

void slot_activate(phaser_t *root, struct slot *slot, phaser_mode_t mode, uint32_t phase)
{
    /* RELAXED: the role publishes these to reports, and the party's arrival to the closer. */
    sys_store(&slot->joined, phase, RELAXED);
    sys_store(&slot->next_phase, phase, RELAXED);
    sys_store(&slot->backlog, 0, RELAXED);
    if (mode == PHASER_SIGNAL_WAIT) {
        sys_add(&table_of(root)->signal_waiters, 1, RELAXED);
        terms_suspend(root); /* terms would not show that it is lacking */
    }
    if (mode != PHASER_SIGNAL_ONLY)
        sys_store(&slot->position, phase_mark(phase), SEQ_CST); /* see lead.h */
    sys_store(&slot->role, (uint8_t)(mode + 1), RELEASE);
}

void slot_release(phaser_t *root, struct slot *slot)
{
    sys_assert(sys_load(&slot->position, RELAXED) == 0);
    /* RELAXED: the departure publishes these to the closer. */
    if (slot_has_mode(slot, PHASER_SIGNAL_WAIT)) {
        sys_sub(&table_of(root)->signal_waiters, 1, RELAXED);
        slot->contribution.descriptor = (struct descriptor){0};
        slot->term = 0;
        terms_suspend(slot_phaser(slot, root));
    }
    sys_store(&slot->role, 0, RELEASE); /* after the descriptor, wherever this thread stops */
    root->party_state->allocator->release(root, slot);
}
