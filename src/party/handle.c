#include "party/handle.h"

#include "core/lifetime.h"
#include "core/shape.h"
#include "party/lead.h"
#include "sys/memory.h"

void handle_keep(struct waiter *waiter, phaser_party_t *party)
{
    sys_store(&party->slot->thread_id, waiter_thread(waiter), RELAXED); /* for reports */
    core_lock(party->phaser);
    list_append(&party->phaser->owner->party_state->handles, &party->link);
    core_unlock(party->phaser);
}

int handle_start(struct waiter *waiter, phaser_party_t *party, uint32_t phase)
{
    phaser_t *root = party->phaser->root;
    party->phase = phase;
    handle_keep(waiter, party);
    slot_activate(root, party->slot, party->mode, phase);
    if (party->mode == PHASER_WAIT_ONLY) {
        shape_note_others(root);
        /* SEQ_CST: max_lead may have overlooked the new position, but not beyond this phase. */
        party->phase = state_phase(block_load(root->block, SEQ_CST));
        sys_store(&party->slot->joined, party->phase, RELAXED);
        lead_move(root, party->slot, phase_mark(party->phase));
    }
    return (int)party->phase;
}

void handle_free(struct waiter *waiter, phaser_party_t *party)
{
    core_lock(party->phaser);
    core_emit(party->phaser, .kind = EVENT_HANDLE_FREED, .party = party, .waiter = waiter);
    if (party->is_remote)
        party->phaser->party_state->remote = NULL;
    list_remove(&party->link);
    core_unlock(party->phaser);
    sys_free(party);
}

phaser_party_t *handle_of(const phaser_t *p)
{
    sys_assert(core_is_locked(p));
    const struct link *handles = p->party_state ? &p->party_state->handles : NULL;
    return handles && !list_empty(handles) ? container_of(list_next(handles), phaser_party_t, link)
                                           : NULL;
}

bool handle_stop_waiting(phaser_t *root, struct slot *slot)
{
    lead_move(root, slot, 0);
    if (slot_can_signal(slot))
        return true;
    slot_release(root, slot);
    return false;
}

void handle_abandon(struct waiter *waiter, phaser_party_t *party)
{
    phaser_t *root = party->phaser->root;
    struct slot *slot = party->slot;
    handle_free(waiter, party);
    if (handle_stop_waiting(root, slot)) {
        core_lock(root);
        core_abandon(waiter, root, sys_load(&slot->next_phase, RELAXED));
        core_unlock(root);
    }
}
