#include "wait/queue.h"

#include "sys/sanitizer.h"

SYS_THREAD_LOCAL struct queue thread_queue;

struct run {
    node_t *node;
    bool was_in_callback;
    bool returned;
};

void queue_add(node_t *node)
{
    struct queue *queue = sys_local(thread_queue);
    node->next = NULL;
    if (queue->first)
        queue->last->next = node;
    else
        queue->first = node;
    queue->last = node;
}

/* NOLINTBEGIN(misc-no-recursion): one level for each callback that throws */
static void finish(const struct run *run)
{
    sys_local(thread_queue)->in_callback = run->was_in_callback;
    sanitizer_release(run->node);
    sys_or(&run->node->status, NODE_FINISHED, SEQ_CST); /* a withdrawer's condition */
    gate_wake(&run->node->gate, false);
    node_let_go(run->node, NODE_FIRER_DONE);
    if (!run->returned)
        queue_run(); /* an exception must not strand the other notices */
}

static void run_callback(struct queue *queue, node_t *node)
{
    struct run run ON_EXIT(finish) = {.node = node, .was_in_callback = queue->in_callback};
    /* RELAXED: a thread only asks whether the runner is itself. The order of STARTED and WITHDRAWN
     * in one word decides whether it fires, and the stack has already published the node. */
    sys_store(&node->runner, queue, RELAXED);
    if (!(sys_or(&node->status, NODE_STARTED, RELAXED) & NODE_WITHDRAWN)) {
        queue->in_callback = true;
        sanitizer_acquire(node);
        node->callback(node->result, node->context);
    }
    run.returned = true;
}

void queue_run(void)
{
    struct queue *queue = sys_local(thread_queue);
    while (queue->first) {
        node_t *node = queue->first;
        queue->first = node->next;
        run_callback(queue, node);
    }
}
/* NOLINTEND(misc-no-recursion) */
