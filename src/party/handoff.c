/* The root's `handoff` word is 0, VOLUNTEERED, or a request: how long a volunteer should wait. */
#include "party/handoff.h"

#include "core/await.h"

#define VOLUNTEERED INT64_C(-1)
#define LEAST_PATIENCE_NS (10 * MILLISECOND) /* a few time slices */

enum { PATIENCE_IN_PHASES = 4 };

/* Returns whether there was a volunteer. SEQ_CST as its condition. The swap also passes on the
 * advance, which the volunteer then sees. */
static bool dismiss(phaser_t *root)
{
    bool volunteered = sys_swap(&table_of(root)->handoff, 0, SEQ_CST) == VOLUNTEERED;
    if (volunteered)
        eventcount_wake(&root->block->side);
    return volunteered;
}

bool handoff_try(phaser_t *root, int64_t *began_ns)
{
    int64_t now = sys_now_ns();
    int64_t began = *began_ns;
    *began_ns = now;
    if (!began)
        return false;
    if (dismiss(root))
        return true;
    int64_t none = 0;
    sys_cas(&table_of(root)->handoff, &none, LEAST_PATIENCE_NS + PATIENCE_IN_PHASES * (now - began),
            RELAXED, RELAXED);
    return false;
}

void handoff_end(phaser_t *root)
{
    dismiss(root);
}

static int poll_chosen(struct wait *wait)
{
    const phaser_t *root = ((const struct tree_wait *)wait)->phaser;
    bool waits = sys_load(&table_of(root)->handoff, SEQ_CST) == VOLUNTEERED;
    /* A termination that is missed costs no more than the wait's limit. */
    return waits && !state_terminated(core_root_state(root)) ? WAIT_PENDING : 0;
}

bool handoff_volunteer(struct waiter *waiter, phaser_t *root)
{
    _Atomic int64_t *handoff = &table_of(root)->handoff;
    int64_t patience_ns = sys_load(handoff, RELAXED); /* a request that is missed is made again */
    if (likely(patience_ns <= 0) || core_in_on_advance(root) ||
        !sys_cas(handoff, &patience_ns, VOLUNTEERED, RELAXED, RELAXED))
        return false;
    struct tree_wait self = core_side_wait(waiter, root, NULL);
    self.wait.limits = limits_after(patience_ns, NULL);
    if (wait_for(&self.wait, poll_chosen) < 0)
        dismiss(root);
    return true;
}
