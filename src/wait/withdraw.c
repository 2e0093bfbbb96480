/* Withdrawing a notice. It touches the node alone, so the phaser may be gone. */
#include "sys/sanitizer.h"
#include "wait/queue.h"
#include "wait/wait.h"

#include "base/list.h"

#include <phaser/notify.h>

struct callback_wait {
    struct wait wait;
    node_t *node;
};

static int poll_callback(struct wait *wait)
{
    node_t *node = container_of(wait, struct callback_wait, wait)->node;
    /* Pairs with the end of the callback, and shows us what it wrote. */
    return sys_load(&node->status, SEQ_CST) & NODE_FINISHED ? 0 : WAIT_PENDING;
}

int phaser_notice_withdraw(phaser_notice_t *notice)
{
    if (!notice)
        return PHASER_INVALID;
    /* RELAXED: only the order against NODE_STARTED in this word matters. */
    bool fired = sys_or(&notice->status, NODE_WITHDRAWN, RELAXED) & NODE_STARTED;
    if (fired && sys_load(&notice->runner, RELAXED) != sys_local(thread_queue)) {
        struct callback_wait waiting = {
            .wait = {.poll = poll_callback, .gate = &notice->gate, .limits = NO_LIMITS},
            .node = notice,
        };
        wait_until(&waiting.wait);
        sanitizer_acquire(notice);
    }
    node_let_go(notice, NODE_ASKER_DONE);
    return fired;
}
