/* A wait node: a wait that has to be reached by itself. It is a thread that sleeps on the node's
 * own gate, or a notice, which has a callback and no thread.
 *
 * A node has two owners: whoever asked for it, and the stack or thread that is to fire it. Each
 * lets go once, and the second retires it. Reports walk the stacks without owning anything, so a
 * retired node is freed only after an RCU grace period. */
#ifndef WAIT_NODE_H
#define WAIT_NODE_H

#include "wait/gate.h"

#include <limits.h>

/* Not a result yet: what a condition gives while the wait must go on. */
enum { WAIT_PENDING = INT_MIN };

/* Bits of a node's status. They are only ever set. */
enum {
    NODE_STARTED = 1 << 0,   /* too late to withdraw, unless WITHDRAWN came first */
    NODE_FINISHED = 1 << 1,  /* the callback has returned */
    NODE_WITHDRAWN = 1 << 2, /* the asker no longer wants it */
    NODE_ASKER_DONE = 1 << 3,
    NODE_FIRER_DONE = 1 << 4
};

typedef struct phaser_notice {
    _Atomic(struct phaser_notice *) below; /* in a stack */
    struct phaser_notice *next;            /* in a thread's queue, or in the retired batch */
    _Atomic uint32_t status;
    uint32_t phase;
    int result;
    struct gate gate;
    void (*callback)(int result, void *context);
    void *context;
    _Atomic(const void *) runner; /* the thread that is running the callback */
} node_t;

/* NULL if there is no memory. Never call it inside an RCU read section. */
node_t *node_create(uint32_t phase);

/* Lets go of the node, setting NODE_ASKER_DONE or NODE_FIRER_DONE and any other `bits`. */
void node_let_go(node_t *node, uint32_t bits);

/* Wakes the node's thread, or queues its callback on this thread. Takes over the firer's share. */
void node_fire(node_t *node, int result);

#endif
