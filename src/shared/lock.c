#include "shared/lock.h"

#include "shared/change.h"
#include "shared/reap.h"
#include "shared/slots.h"
#include "sys/liveness.h"

struct lock_wait {
    struct wait wait; /* first, so that each converts to the other */
    phaser_t *root;
};

enum { TAKEN, TAKEN_OVER };

static int poll_lock(struct wait *wait)
{
    const phaser_t *root = ((const struct lock_wait *)wait)->root;
    _Atomic uint64_t *lock = &segment_of(root)->lock;
    uint64_t holder = sys_load(lock, SEQ_CST); /* pairs with segment_unlock() */
    bool asks_kernel = wait->policy.slept_at_ns || wait->refusal;
    while (!holder || (asks_kernel && sys_liveness_has_ended(holder)))
        if (sys_cas(lock, &holder, sys_load(&root->attachment->token, RELAXED), SEQ_CST, SEQ_CST))
            return holder ? TAKEN_OVER : TAKEN;
    return WAIT_PENDING;
}

static int64_t look_again_soon(struct wait *wait)
{
    return wait_now(wait) + SEARCH_INTERVAL_NS; /* a holder that dies wakes nobody */
}

int segment_lock(struct waiter *waiter, phaser_t *root, int64_t deadline_ns)
{
    static const work_t work[] = {look_again_soon, NULL};
    sys_assert(!core_is_locked(root));
    struct segment *segment = segment_of(root);
    int result = attachment_show_life(root);
    if (result < 0)
        return result;
    struct lock_wait self = {brief_wait(waiter, &segment->lock_released), root};
    self.wait.limits.deadline_ns = deadline_ns;
    self.wait.work = work;
    result = wait_for(&self.wait, poll_lock);
    if (result == TAKEN_OVER) {
        slots_repair(root);
        sys_store(&segment->unsettled, true, RELAXED); /* under the lock */
        change_thaw(segment);
    }
    return result < 0 ? result : 0;
}

void segment_unlock(const phaser_t *root)
{
    sys_assert(segment_is_locked(root));
    sys_store(&segment_of(root)->lock, 0, SEQ_CST); /* the sleepers' condition */
    eventcount_wake(&segment_of(root)->lock_released);
}
