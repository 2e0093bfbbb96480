/* Notices: nodes on the root's stacks that carry a callback. */
#include "core/advance.h"
#include "core/visit.h"
#include "sys/io.h"

#include <phaser/notify.h>

int phaser_notify(phaser_t *p, int phase, void (*callback)(int result, void *context),
                  void *context, phaser_notice_t **out)
{
    if (!p || !callback)
        return PHASER_INVALID;
    if (phase < 0)
        return phase;
    if (p->peers)
        return PHASER_UNSUPPORTED;
    VISIT(visit, p);
    node_t *node = node_create((uint32_t)phase);
    if (!node)
        return PHASER_NO_MEMORY;
    node->callback = callback;
    node->context = context;
    if (out)
        *out = node;
    else
        sys_store(&node->status, NODE_ASKER_DONE, RELAXED); /* the push publishes it */
    sanitizer_release(node);

    /* Through the stack, another thread could take it, and fire it after we return. */
    int result = core_present_outcome(p->root, (uint32_t)phase);
    if (result != WAIT_PENDING)
        node_fire(node, result);
    else
        stack_push(&p->root->stacks[phase & 1], node, core_oracle(p));
    return 0;
}

static void post_to_eventfd(int result, void *context)
{
    (void)result;
    sys_eventfd_post((int)(intptr_t)context);
}

int phaser_notify_fd(phaser_t *p, int phase, int eventfd, phaser_notice_t **out)
{
    if (!sys_fd_is_open(eventfd))
        return PHASER_INVALID;
    /* NOLINTNEXTLINE(performance-no-int-to-ptr): it is never dereferenced */
    return phaser_notify(p, phase, post_to_eventfd, (void *)(intptr_t)eventfd, out);
}
