/* A wait node: a wait that has to be reached by itself. It is a thread that sleeps on the node's
 * own eventcount, or a notice, which has a callback or an eventfd and no thread.
 *
 * A node has two owners: whoever asked for it, and the stack or waiter that is to fire it. Each
 * lets go once, and the second retires it, because reports walk the stacks under RCU. */
#ifndef PARK_NODE_H
#define PARK_NODE_H

#include "base/retire.h"
#include "park/eventcount.h"
#include "park/waiter.h"

/* Bits of a node's status. They are only ever set. */
enum {
    NODE_STARTED = 1 << 0,   /* too late to withdraw, unless WITHDRAWN came first */
    NODE_FINISHED = 1 << 1,  /* the callback has returned */
    NODE_WITHDRAWN = 1 << 2, /* the asker no longer wants it */
    NODE_ASKER_DONE = 1 << 3,
    NODE_FIRER_DONE = 1 << 4
};

enum node_kind { NODE_THREAD, NODE_CALLBACK, NODE_EVENTFD };

typedef struct phaser_notice {
    struct stack_link link;
    _Atomic uint32_t status;
    uint32_t phase;
    struct eventcount event;
    enum node_kind kind;
    _Atomic int runner;          /* the thread that is running the callback */
    _Atomic uint32_t fork_depth; /* of the process that made it, or that runs its callback */
    int result;                  /* for the callback; or the eventfd */
    void (*callback)(int result, void *context);
    union {
        struct {
            void *context;
            struct phaser_notice *next; /* among a waiter's deferred callbacks */
        };
        struct retired retired;
    };
} node_t;

/* NULL if there is no memory. The caller holds no lock or read section. */
node_t *node_create(enum node_kind kind, uint32_t phase);

/* Lets go of the node, setting NODE_ASKER_DONE or NODE_FIRER_DONE and any other `bits`. */
void node_let_go(node_t *node, uint32_t bits);

/* Wakes the node's thread, posts its eventfd, or defers its callback. Ends the firer's share. */
void node_fire(struct waiter *waiter, node_t *node, int result);

/* These enclose a notice's action, which is skipped if the first returns false. */
bool node_start(node_t *node, int thread_id);
void node_finish(node_t *node);

#endif
