#include "park/node.h"

#include "park/callback.h"
#include "sys/io.h"
#include "sys/memory.h"
#include "sys/sanitizer.h"

node_t *node_create(enum node_kind kind, uint32_t phase)
{
    retire_collect();
    node_t *node = sys_new(node_t);
    if (node) {
        node->kind = kind;
        node->phase = phase;
        sys_store(&node->fork_depth, fork_depth, RELAXED); /* not yet shared */
    }
    return node;
}

void node_let_go(node_t *node, uint32_t bits)
{
    /* ACQ_REL: the first owner's last use comes before the second owner retires it. */
    if (sys_or(&node->status, bits, ACQ_REL) & (NODE_ASKER_DONE | NODE_FIRER_DONE))
        retire(&node->retired, node, sizeof *node);
}

/* Whether it is a notice without a handle. RELAXED: the status of one never changes. */
static bool is_detached(const node_t *node)
{
    return sys_load(&node->status, RELAXED) == NODE_ASKER_DONE;
}

bool node_start(node_t *node, int thread_id)
{
    sanitizer_acquire(node);
    if (is_detached(node))
        return true;
    /* RELAXED: a thread only asks whether the runner is itself. The order of STARTED and WITHDRAWN
     * in one word decides whether it fires, and the stack has already published the node. RELEASE
     * publishes fork_depth to a withdrawer. */
    sys_store(&node->runner, thread_id, RELAXED);
    sys_store(&node->fork_depth, fork_depth, RELAXED);
    return !(sys_or(&node->status, NODE_STARTED, RELEASE) & NODE_WITHDRAWN);
}

void node_finish(node_t *node)
{
    if (is_detached(node)) {
        retire(&node->retired, node, sizeof *node);
        return;
    }
    sanitizer_release(node);
    sys_or(&node->status, NODE_FINISHED, SEQ_CST); /* a withdrawer's condition */
    eventcount_wake(&node->event);
    node_let_go(node, NODE_FIRER_DONE);
}

void node_fire(struct waiter *waiter, node_t *node, int result)
{
    if (node->kind == NODE_CALLBACK) {
        node->result = result;
        callback_defer(waiter, node);
    } else if (node->kind == NODE_EVENTFD) {
        /* A child of fork() that is only tidying up must not wake its parent. */
        bool quiet = waiter->is_destructor && sys_load(&node->fork_depth, RELAXED) != fork_depth;
        if (node_start(node, waiter_thread(waiter)) && !quiet)
            sys_eventfd_post(node->result);
        node_finish(node);
    } else {
        eventcount_wake(&node->event);
        node_let_go(node, NODE_FIRER_DONE);
    }
}
