/* Each thread's queue of notices that it has fired and not yet run.
 *
 * Callbacks run when the thread has left the phaser, so that they may destroy it, and from one
 * loop, so that a chain of them does not grow the stack. A thread also runs them before it blocks,
 * because what it waits for may depend on them. */
#ifndef WAIT_QUEUE_H
#define WAIT_QUEUE_H

#include "sys/compiler.h"
#include "sys/thread.h"
#include "wait/node.h"

struct queue {
    node_t *first, *last;
    bool in_callback;
};

extern SYS_THREAD_LOCAL struct queue thread_queue;

void queue_add(node_t *node);

/* Runs callbacks until the queue is empty. */
void queue_run(void);

static inline bool queue_has_work(void)
{
    return unlikely(sys_local(thread_queue)->first);
}

/* For the end of a public call. Inside a callback, the loop that runs it will do the rest. */
static inline void queue_settle(void)
{
    if (queue_has_work() && !sys_local(thread_queue)->in_callback)
        queue_run();
}

#endif
