/* Notices: nodes on the root's stacks that carry a callback or an eventfd. */
#include "core/await.h"
#include "sys/io.h"

static int notify(phaser_t *p, int phase, const node_t *wanted, phaser_notice_t **out)
{
    if (phase < 0)
        return phase;
    if (p->attachment)
        return PHASER_UNSUPPORTED;
    CALL_ON(waiter, p);
    node_t *node = node_create(wanted->kind, (uint32_t)phase);
    if (!node)
        return PHASER_NO_MEMORY;
    node->callback = wanted->callback;
    node->context = wanted->context;
    node->result = wanted->result;
    if (out)
        *out = node;
    else
        sys_store(&node->status, NODE_ASKER_DONE, RELAXED); /* the push publishes it */
    sanitizer_release(node);

    /* Through the stack, another thread could take it, and fire it after we return. */
    int result = core_present_outcome(waiter, p->root, (uint32_t)phase);
    if (result != WAIT_PENDING)
        node_fire(waiter, node, result);
    else
        node_stack_push(waiter, &p->root->stacks[phase & 1], node, core_predicate(p));
    return 0;
}

int phaser_notify(phaser_t *p, int phase, void (*callback)(int result, void *context),
                  void *context, phaser_notice_t **out)
{
    if (!p || !callback)
        return PHASER_INVALID;
    return notify(p, phase,
                  &(node_t){.kind = NODE_CALLBACK, .callback = callback, .context = context}, out);
}

int phaser_notify_fd(phaser_t *p, int phase, int eventfd, phaser_notice_t **out)
{
    if (!p || !sys_fd_is_open(eventfd))
        return PHASER_INVALID;
    return notify(p, phase, &(node_t){.kind = NODE_EVENTFD, .result = eventfd}, out);
}

struct callback_wait {
    struct wait wait; /* first, so that each converts to the other */
    const node_t *node;
};

static int poll_callback_returned(struct wait *wait)
{
    const node_t *node = ((const struct callback_wait *)wait)->node;
    /* Pairs with node_finish(), and shows us what the callback wrote. */
    return sys_load(&node->status, SEQ_CST) & NODE_FINISHED ? 0 : WAIT_PENDING;
}

/* It touches the node alone, so the phaser may be gone. */
int phaser_notice_withdraw(phaser_notice_t *notice)
{
    if (!notice)
        return PHASER_INVALID;
    /* ACQUIRE pairs with node_start(). A callback from before a fork never ends in the child. */
    bool fired = sys_or(&notice->status, NODE_WITHDRAWN, ACQUIRE) & NODE_STARTED;
    if (fired && sys_load(&notice->fork_depth, RELAXED) == fork_depth &&
        sys_load(&notice->runner, RELAXED) != current_thread_id()) {
        WAITER(waiter, &inside_nothing);
        struct callback_wait self = {brief_wait(waiter, &notice->event), notice};
        wait_for(&self.wait, poll_callback_returned);
        sanitizer_acquire(notice);
    }
    node_let_go(notice, NODE_ASKER_DONE);
    return fired;
}
