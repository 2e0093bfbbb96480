/* The wait nodes for the even or the odd phases of a tree.
 *
 * No node is left behind: the advancer changes the phase and then looks at the stack, and whoever
 * puts a node on the stack then looks at the phase, all SEQ_CST. */
#ifndef PARK_NODE_STACK_H
#define PARK_NODE_STACK_H

#include "park/node.h"

#include <limits.h>

/* Not a result yet: what a condition gives while the wait must go on. */
enum { WAIT_PENDING = INT_MIN };

struct node_stack {
    struct stack nodes;
    _Atomic int32_t pushes_to_sweep; /* RELAXED: a hint */
};

/* Gives the result of a wait for `phase`, or WAIT_PENDING. Its loads must be SEQ_CST. It is
 * asked only on behalf of a live node, and may end the phase and release the stacks itself. */
struct predicate {
    int (*outcome)(struct waiter *waiter, phaser_t *root, uint32_t phase);
    phaser_t *root;
};

/* The node fires once its phase has an outcome, which may be at once. */
void node_stack_push(struct waiter *waiter, struct node_stack *stack, node_t *node,
                     struct predicate predicate);

/* Fires the nodes whose phase has an outcome, drops withdrawn ones, and keeps the rest: a slow
 * releaser of phase P can meet nodes for P+2. */
void node_stack_release(struct waiter *waiter, struct node_stack *stack,
                        struct predicate predicate);

static inline bool node_stack_has_nodes(const struct node_stack *stack)
{
    return !stack_is_empty(&stack->nodes);
}

/* Roughly how many notices are pending, for reports. Needs an RCU read section. */
size_t node_stack_count_notices(const struct node_stack *stack);

#endif
