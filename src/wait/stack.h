/* A Treiber stack of wait nodes. Pushes are one CAS, and a pop takes the whole stack, so there is
 * no ABA and each popped node has one firer.
 *
 * No node is left behind: the advancer changes the phase and then looks at the stack, and whoever
 * puts a node on the stack then looks at the phase, all SEQ_CST. */
#ifndef WAIT_STACK_H
#define WAIT_STACK_H

#include "wait/node.h"

struct stack {
    _Atomic(node_t *) top;
    _Atomic int32_t pushes_to_sweep; /* a hint */
};

/* Gives the result of a wait for `phase`, or WAIT_PENDING. Its load must be SEQ_CST. */
struct oracle {
    int (*outcome)(const void *subject, uint32_t phase);
    const void *subject;
};

/* The node fires once its phase has an outcome, which may be at once. */
void stack_push(struct stack *stack, node_t *node, struct oracle oracle);

/* Fires the nodes whose phase has an outcome, drops withdrawn ones, and keeps the rest: a slow
 * releaser of phase P can meet nodes for P+2. */
void stack_release(struct stack *stack, struct oracle oracle);

static inline bool stack_has_nodes(const struct stack *stack)
{
    return sys_load(&stack->top, SEQ_CST) != NULL;
}

/* Roughly how many notices are pending, for reports. Safe at any time. */
size_t stack_count_notices(const struct stack *stack);

#endif
