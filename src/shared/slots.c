#include "shared/slots.h"

#include "core/await.h"
#include "shared/lock.h"
#include "shared/reap.h"
#include "sys/liveness.h"

#include <string.h>

static uint64_t next_lease(uint64_t lease, uint32_t owner)
{
    return ((lease >> 32) + 1) << 32 | owner;
}

bool slot_change_owner(struct shared_slot *slot, uint64_t *lease, uint32_t owner)
{
    /* ACQUIRE and RELEASE hand the slot from one owner to the next. */
    uint64_t seen = *lease;
    if (!sys_cas(&slot->lease, &seen, next_lease(seen, owner), ACQ_REL, RELAXED))
        return false;
    *lease = next_lease(seen, owner);
    return true;
}

int slots_claim(phaser_party_t *party)
{
    phaser_t *root = party->phaser;
    int result = attachment_enrol(root, true);
    if (result < 0 || slot_change_owner(shared_slot_of(party->slot), &party->lease,
                                        owner_number(segment_of(root), attachment_self(root))))
        return result;
    return core_phase(root) < 0 ? core_end_code(root) : PHASER_INVALID;
}

int slots_take_over(phaser_party_t *party)
{
    int result = slots_claim(party);
    if (result < 0)
        return result;
    /* RELAXED: the program has ordered the last owner's use before ours. */
    const struct slot *slot = party->slot;
    uint32_t next_phase = sys_load(&slot->next_phase, RELAXED);
    uint32_t phase =
        party->mode == PHASER_SIGNAL_ONLY ? next_phase : sys_load(&slot->position, RELAXED) - 1;
    bool signalled = party->mode == PHASER_SIGNAL_WAIT && next_phase != phase;
    if (phase != party->phase || signalled != party->signalled)
        party->out = NULL;
    party->phase = phase;
    party->signalled = signalled;
    party->contributed = !descriptors_equal(slot->contribution.descriptor, (struct descriptor){0});
    party->allowance = 0;
    return 0;
}

void slots_release(phaser_t *root, struct slot *slot)
{
    struct shared_slot *own = shared_slot_of(slot);
    /* RELEASE pairs with find_free(). Nobody else changes the lease of a slot that is leaving. */
    sys_store(&own->lease, next_lease(sys_load(&own->lease, RELAXED), OWNER_NONE), RELEASE);
    lower_hint(&segment_of(root)->free_slot, (uint32_t)(own - segment_slots(segment_of(root))));
}

/* Takes a free slot out of the members. Returns false, with the phase, if a closer that is reading
 * them may still be on it. Those who close the phaser later cannot be. */
static bool unlist(phaser_t *root, struct shared_slot *slot, uint32_t *closed)
{
    if (!open_list_empty(&slot->slot.member.link)) {
        slot->unlisted_during = 0;
        open_list_remove(&slot->slot.member.link);
    }
    /* A write that changes nothing: it passes the removal to the next closer, and acquires the end
     * of the last advance. */
    state_t state = sys_or(block_split(root->block), 0, ACQ_REL);
    *closed = state_phase(state);
    if (!state_closed(state))
        return true;
    if (!slot->unlisted_during)
        slot->unlisted_during = phase_mark(*closed);
    return slot->unlisted_during != phase_mark(*closed);
}

/* Searches the used slots from `first` on. Leaves WAIT_PENDING in `*failure` if that would help. */
static struct shared_slot *find_free(phaser_t *root, uint32_t first, uint32_t *closed, int *failure)
{
    struct segment *segment = segment_of(root);
    for (struct shared_slot *slot = &segment_slots(segment)[first]; slot < slots_end(segment);
         slot++) {
        if ((uint32_t)sys_load(&slot->lease, ACQUIRE) != OWNER_NONE)
            continue;
        if (unlist(root, slot, closed)) {
            if (*failure != WAIT_PENDING)
                sys_store(&segment->free_slot, (uint32_t)(slot - segment_slots(segment)), RELAXED);
            return slot;
        }
        *failure = WAIT_PENDING;
    }
    if (*failure != WAIT_PENDING)
        sys_store(&segment->free_slot, sys_load(&segment->slots_used, RELAXED), RELAXED);
    return NULL;
}

static struct shared_slot *add_slot(phaser_t *root)
{
    struct segment *segment = segment_of(root);
    struct shared_slot *slot = slots_end(segment);
    uint32_t index = (uint32_t)(slot - segment_slots(segment));
    if (!mapping_commit(&root->attachment->mapping, distance_to(segment, slot), sizeof *slot))
        return NULL;
    memset(slot, 0, sizeof *slot);
    slot_init(&slot->slot);
    slot->slot.name = distance_to(&slot->slot, slot->name);
    if (segment->header.config.is_placed)
        buffer_move(&slot->slot.member.large, segment_area_offset(&segment->header.config, index),
                    0);
    sys_store(&segment->slots_used, index + 1, RELEASE); /* commits it, as a free slot */
    return slot;
}

int slots_take_locked(phaser_t *root, uint32_t owner, bool can_signal, struct shared_slot **out,
                      uint32_t *closed)
{
    sys_assert(segment_is_locked(root));
    struct segment *segment = segment_of(root);
    bool all_used = sys_load(&segment->slots_used, RELAXED) == segment->header.config.max_handles;
    int failure = PHASER_SEGMENT_FULL;
    struct shared_slot *slot =
        find_free(root, sys_load(&segment->free_slot, RELAXED), closed, &failure);
    if (!slot && all_used)
        slot = find_free(root, 0, closed, &failure); /* the hint may have been too high */
    else if (!slot)
        slot = add_slot(root);
    if (!slot)
        return all_used ? failure : PHASER_NO_MEMORY;

    slot->name[0] = '\0';
    sys_store(&slot->slot.backlog, 0, RELAXED);
    if (open_list_empty(&slot->slot.in_tree))
        open_list_append(&segment->table.slots, &slot->slot.in_tree); /* for good */
    if (can_signal)
        open_list_append(&segment->table.members, &slot->slot.member.link);
    uint64_t lease = sys_load(&slot->lease, RELAXED);
    slot_change_owner(slot, &lease, owner); /* commits it */
    *out = slot;
    return 0;
}

int slots_take(struct waiter *waiter, phaser_party_t *party)
{
    phaser_t *root = party->phaser;
    int result = attachment_enrol(root, true);
    for (bool reaped = false; result >= 0;) {
        struct shared_slot *slot = NULL;
        uint32_t closed = 0;
        result = segment_lock(waiter, root, NEVER);
        if (result < 0)
            break;
        result = slots_take_locked(root, owner_number(segment_of(root), attachment_self(root)),
                                   party->mode != PHASER_WAIT_ONLY, &slot, &closed);
        segment_unlock(root);
        if (slot) {
            party->slot = &slot->slot;
            party->lease = sys_load(&slot->lease, RELAXED);
            return 0;
        }
        if (result == WAIT_PENDING) {
            result = core_await(waiter, root, closed, NO_LIMITS);
        } else if (result == PHASER_SEGMENT_FULL && !reaped) {
            reaped = true;
            reap_and_recount(waiter, root, NEVER);
            result = core_phase(root);
        }
    }
    return result;
}

int slots_set_name(struct waiter *waiter, const phaser_party_t *party, const char *name,
                   size_t size)
{
    int result = segment_lock(waiter, party->phaser, NEVER);
    if (result == 0) {
        core_lock(party->phaser); /* for this process's watchdog, which does without the first */
        memcpy(shared_slot_of(party->slot)->name, name, size);
        core_unlock(party->phaser);
        segment_unlock(party->phaser);
    }
    return result;
}

int slots_process_id(const phaser_t *root, const struct slot *slot)
{
    uint32_t owner = (uint32_t)sys_load(&shared_slot_of(slot)->lease, RELAXED);
    if (owner == OWNER_NONE || owner == OWNER_TO_COME)
        return 0;
    return token_process_id(sys_load(&segment_of(root)->peers[owner - 1].token, RELAXED));
}

static void mend_backward_links(struct open_link *list)
{
    struct open_link *link = list;
    do {
        open_list_next(link)->prev = distance_to(open_list_next(link), link);
        link = open_list_next(link);
    } while (link != list);
}

void slots_repair(phaser_t *root)
{
    struct segment *segment = segment_of(root);
    for (struct shared_slot *slot = segment_slots(segment); slot < slots_end(segment); slot++) {
        slot->slot.member.link.prev = slot->slot.in_tree.prev = 0;
        slot->unlisted_during = 0;
    }
    mend_backward_links(&segment->table.members);
    mend_backward_links(&segment->table.slots);
}
