/* The segment's `ranks_missing` counts down to zero, unless a deadline sets TEAM_FAILED in it
 * first. So all ranks agree on which happened. It is their condition, and so SEQ_CST. */
#include "shared/team.h"

#include "core/await.h"
#include "party/handle.h"
#include "shared/lock.h"
#include "shared/reap.h"
#include "shared/slots.h"
#include "sys/memory.h"

#include <stdio.h>

#define TEAM_FAILED (UINT32_C(1) << 31)
/* A stopped rank may hold the lock. The next opener then removes the name in our stead. */
#define LOCK_PATIENCE_NS (100 * MILLISECOND)

int team_prepare(struct waiter *waiter, phaser_t *root)
{
    struct segment *segment = segment_of(root);
    uint32_t size = segment->header.config.team_size;
    int result = segment_lock(waiter, root, NEVER);
    if (result < 0)
        return result;
    for (uint32_t rank = 0, closed; rank < size && result == 0; rank++) {
        struct shared_slot *slot;
        result = slots_take_locked(root, OWNER_TO_COME, true, &slot, &closed);
        if (result == 0) {
            (void)snprintf(slot->name, sizeof slot->name, "rank %u", rank);
            slot_activate(root, &slot->slot, PHASER_SIGNAL_WAIT, 0);
        }
    }
    /* RELAXED: the segment is not yet published. */
    sys_store(block_split(root->block), state_start(0, size), RELAXED);
    sys_store(&segment->ranks_missing, size, RELAXED);
    segment_unlock(root);
    return result;
}

static bool is_gathering(uint32_t missing)
{
    return missing > 0 && missing < TEAM_FAILED;
}

bool team_has_begun_or_failed(const phaser_t *root)
{
    const struct segment *segment = segment_of(root);
    return segment->header.config.team_size &&
           (!is_gathering(sys_load(&segment->ranks_missing, SEQ_CST)) || core_phase(root) < 0);
}

/* Counts a rank in, or fails the team. Returns false if it is too late. */
static bool count_down(struct segment *segment, bool fails)
{
    uint32_t seen = sys_load(&segment->ranks_missing, SEQ_CST);
    while (is_gathering(seen)) {
        uint32_t next = fails ? seen | TEAM_FAILED : seen - 1;
        if (sys_cas(&segment->ranks_missing, &seen, next, SEQ_CST, SEQ_CST)) {
            if (!is_gathering(next))
                eventcount_wake(&segment->block.side);
            return true;
        }
    }
    return false;
}

static int poll_team(struct wait *wait)
{
    phaser_t *root = ((const struct tree_wait *)wait)->phaser;
    struct segment *segment = segment_of(root);
    /* A rank that has died may not have been counted, so no policy lets the others go on. */
    bool doomed = sys_load(&segment->death_count, RELAXED) > 0;
    if (doomed || state_terminated(block_load(root->block, SEQ_CST)))
        count_down(segment, true);
    uint32_t missing = sys_load(&segment->ranks_missing, SEQ_CST);
    if (is_gathering(missing))
        return WAIT_PENDING;
    if (missing == 0)
        return 0;
    return sys_load(&segment->death_count, RELAXED) > 0 ? PHASER_PEER_DIED : PHASER_TIMED_OUT;
}

static int await_team(struct waiter *waiter, phaser_t *root, int64_t deadline_ns)
{
    struct tree_wait self = core_side_wait(waiter, root, periodic_work);
    self.wait.limits.deadline_ns = deadline_ns;
    if (wait_for(&self.wait, poll_team) == PHASER_TIMED_OUT)
        count_down(segment_of(root), true);
    return poll_team(&self.wait);
}

int team_enter(struct waiter *waiter, phaser_t *root, const char *name, uint32_t rank,
               int64_t deadline_ns, bool *absent, phaser_party_t **out)
{
    struct segment *segment = segment_of(root);
    struct shared_slot *slots = segment_slots(segment);
    phaser_party_t *party = sys_new(phaser_party_t);
    if (!party)
        return PHASER_NO_MEMORY;
    *party = (phaser_party_t){
        .phaser = root, .slot = &slots[rank].slot, .lease = sys_load(&slots[rank].lease, RELAXED)};
    bool claimed = (uint32_t)party->lease == OWNER_TO_COME && slots_claim(party) == 0;
    if (claimed) /* RELAXED: the count publishes it, as the sign that this rank has come */
        sys_store(&party->slot->thread_id, waiter_thread(waiter), RELAXED);
    if (!claimed || !count_down(segment, false)) {
        sys_free(party);
        return team_has_begun_or_failed(root) ? OPEN_AGAIN : PHASER_MISMATCH;
    }
    handle_keep(waiter, party);

    int result = await_team(waiter, root, deadline_ns);
    for (uint32_t i = 0; absent && i < segment->header.config.team_size; i++)
        absent[i] = result < 0 && !sys_load(&slots[i].slot.thread_id, RELAXED);
    if (segment_lock(waiter, root, sys_now_ns() + LOCK_PATIENCE_NS) == 0) {
        shared_remove_name(root, name);
        segment_unlock(root);
    }
    if (result == 0)
        *out = party;
    return result;
}
