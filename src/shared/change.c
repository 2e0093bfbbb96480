#include "shared/change.h"

#include "core/await.h"
#include "party/pending.h"

/* A change takes microseconds, unless its thread has been stopped or is running on_advance. */
#define FREEZE_PATIENCE_NS MILLISECOND

bool change_try_begin(struct change *change)
{
    change->counted_in = attachment_self(change->phaser);
    sys_add(&change->counted_in->changes, 1, SEQ_CST);
    if (likely(!sys_load(&segment_of(change->phaser)->frozen, SEQ_CST)))
        return true;
    change_end(change);
    return false;
}

void change_deliver(struct waiter *waiter, phaser_t *root)
{
    CHANGE(change, root);
    /* Such a segment is never frozen. A child that on_advance has forked has no record. */
    if (!root->attachment->survives_deaths && attachment_self(root))
        change_try_begin(&change);
    pending_deliver(waiter, root);
}

static int poll_thawed(struct wait *wait)
{
    const phaser_t *root = ((const struct tree_wait *)wait)->phaser;
    if (!sys_load(&segment_of(root)->frozen, SEQ_CST))
        return 0;
    return state_terminated(block_load(root->block, SEQ_CST)) ? core_end_code(root) : WAIT_PENDING;
}

int change_begin_shared(struct change *change, struct waiter *waiter, bool is_arrival,
                        int64_t deadline_ns)
{
    phaser_t *root = change->phaser;
    const struct peer *self = attachment_self(root);
    int result = 0;
    if (unlikely(!self || !sys_load(&self->takes_part, RELAXED)))
        result = attachment_enrol(root, true);
    if (is_arrival && !root->attachment->survives_deaths)
        return result;
    while (result == 0 && !change_try_begin(change)) {
        struct tree_wait thaw = core_side_wait(waiter, root, periodic_work);
        thaw.wait.limits.deadline_ns = deadline_ns;
        result = wait_for(&thaw.wait, poll_thawed);
    }
    return result;
}

struct freeze_wait {
    struct wait wait; /* first, so that each converts to the other */
    struct segment *segment;
};

static int poll_changes(struct wait *wait)
{
    struct segment *segment = ((const struct freeze_wait *)wait)->segment;
    for (const struct peer *peer = segment->peers, *end = peers_end(segment); peer < end; peer++)
        if (sys_load(&peer->changes, SEQ_CST) > 0)
            return WAIT_PENDING;
    return 0;
}

bool change_freeze(struct waiter *waiter, struct segment *segment)
{
    sys_store(&segment->frozen, true, SEQ_CST);
    struct freeze_wait self = {brief_wait(waiter, NULL), segment};
    self.wait.limits = limits_after(FREEZE_PATIENCE_NS, NULL);
    if (wait_for(&self.wait, poll_changes) == 0)
        return true;
    change_thaw(segment);
    return false;
}

void change_thaw(struct segment *segment)
{
    sys_store(&segment->frozen, false, SEQ_CST); /* also publishes the recount */
    eventcount_wake(&segment->block.side);
}
