#include "park/cancel.h"

#include "sys/lock.h"
#include "sys/memory.h"
#include "sys/sanitizer.h"

struct phaser_cancel {
    _Atomic bool requested;      /* publishes what the canceller wrote before */
    _Atomic uint32_t cancellers; /* those inside a request, who keep the memory */
    struct sys_lock lock;
    struct link subscriptions;
};

/* An unlock may still name the lock to the kernel after the next holder has finished. So the token
 * is freed by whoever lets go last: its destroyer, or a canceller on its way out. */
static void let_go(phaser_cancel_t *cancel)
{
    /* The token's own share is not counted, so the last finds zero. ACQ_REL: everyone's last use
     * comes before the free. */
    if (sys_sub(&cancel->cancellers, 1, ACQ_REL) == 0)
        sys_free(cancel);
}

int phaser_cancel_create(phaser_cancel_t **out)
{
    if (!out)
        return PHASER_INVALID;
    phaser_cancel_t *cancel = sys_new(phaser_cancel_t);
    if (!cancel)
        return PHASER_NO_MEMORY;
    *out = cancel;
    return 0;
}

int phaser_cancel_destroy(phaser_cancel_t *cancel)
{
    if (!cancel)
        return PHASER_INVALID;
    sys_lock(&cancel->lock);
    bool idle = list_empty(&cancel->subscriptions);
    sys_unlock(&cancel->lock);
    if (!idle)
        return PHASER_BUSY;
    let_go(cancel);
    return 0;
}

int phaser_cancel_request(phaser_cancel_t *cancel)
{
    if (!cancel)
        return PHASER_INVALID;
    sys_add(&cancel->cancellers, 1, RELAXED); /* `requested` publishes it to a destroyer */
    sys_lock(&cancel->lock);
    sanitizer_release(&cancel->subscriptions);
    sys_store(&cancel->requested, true, RELEASE); /* the lock orders it against each sleep */
    list_for_each (link, &cancel->subscriptions)
        eventcount_wake(container_of(link, struct subscription, link)->event);
    sys_unlock(&cancel->lock);
    let_go(cancel);
    return 0;
}

bool phaser_cancel_requested(const phaser_cancel_t *cancel)
{
    if (!cancel || !sys_load(&cancel->requested, ACQUIRE))
        return false;
    sanitizer_acquire((void *)&cancel->subscriptions);
    return true;
}

bool cancel_subscribe(phaser_cancel_t *cancel, struct subscription *subscription)
{
    sys_lock(&cancel->lock);
    list_append(&cancel->subscriptions, &subscription->link);
    sys_unlock(&cancel->lock);
    return phaser_cancel_requested(cancel);
}

void cancel_unsubscribe(phaser_cancel_t *cancel, struct subscription *subscription)
{
    sys_lock(&cancel->lock);
    list_remove(&subscription->link);
    sys_unlock(&cancel->lock);
}
