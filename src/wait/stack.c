#include "wait/stack.h"

#include "sys/rcu.h"

#include <stddef.h>

/* Withdrawn nodes can lie anywhere in a stack whose phase is stuck. A sweep after this many pushes,
 * plus twice the live nodes last seen, bounds them at a constant cost for each push. */
enum { SWEEP_SLACK = 32 };

/* Pushes the chain from `first` down to `last`. The CAS publishes the nodes to the next pop. */
static void push_chain(struct stack *stack, node_t *first, node_t *last)
{
    node_t *top = sys_load(&stack->top, ACQUIRE);
    do
        sys_store(&last->below, top, RELEASE); /* publishes `top` again, to a report */
    while (!sys_cas(&stack->top, &top, first, SEQ_CST, ACQUIRE));
}

/* Takes every node, and chains them through `next`, oldest first. */
static node_t *pop_all(struct stack *stack)
{
    node_t *oldest = NULL;
    for (node_t *node = sys_swap(&stack->top, NULL, SEQ_CST); node;
         node = sys_load(&node->below, RELAXED)) {
        node->next = oldest;
        oldest = node;
    }
    return oldest;
}

/* One pass. Returns whether it put nodes back, and then the earliest phase among them. */
static bool release_once(struct stack *stack, struct oracle oracle, uint32_t *kept_phase)
{
    node_t *first_kept = NULL;
    node_t *last_kept = NULL;
    int32_t live = 0;
    for (node_t *node = pop_all(stack), *next; node; node = next) {
        next = node->next;
        if (sys_load(&node->status, RELAXED) & NODE_WITHDRAWN) { /* if stale, firing is harmless */
            node_let_go(node, NODE_FIRER_DONE);
            continue;
        }
        live += live < INT32_MAX / 2;
        int result = oracle.outcome(oracle.subject, node->phase);
        if (result != WAIT_PENDING) {
            node_fire(node, result);
            continue;
        }
        sys_store(&node->below, first_kept, RELEASE); /* as in push_chain() */
        first_kept = node;
        last_kept = last_kept ? last_kept : node;
    }
    sys_store(&stack->pushes_to_sweep, 2 * live, RELAXED);
    if (!last_kept)
        return false;
    *kept_phase = last_kept->phase;
    push_chain(stack, first_kept, last_kept);
    return true;
}

void stack_release(struct stack *stack, struct oracle oracle)
{
    /* The advancer may have found the stack empty while we held its nodes. */
    uint32_t phase;
    while (release_once(stack, oracle, &phase))
        if (oracle.outcome(oracle.subject, phase) == WAIT_PENDING)
            return;
}

void stack_push(struct stack *stack, node_t *node, struct oracle oracle)
{
    uint32_t phase = node->phase;
    push_chain(stack, node, node);
    bool sweep = sys_sub(&stack->pushes_to_sweep, 1, RELAXED) == -SWEEP_SLACK;
    if (sweep || oracle.outcome(oracle.subject, phase) != WAIT_PENDING)
        stack_release(stack, oracle);
}

size_t stack_count_notices(const struct stack *stack)
{
    size_t count = 0;
    if (!stack_has_nodes(stack))
        return count;
    sys_rcu_read_lock();
    /* ACQUIRE pairs with the stores that linked each node. */
    for (const node_t *node = sys_load(&stack->top, ACQUIRE); node;
         node = sys_load(&node->below, ACQUIRE))
        count += node->callback && !(sys_load(&node->status, RELAXED) & NODE_WITHDRAWN);
    sys_rcu_read_unlock();
    return count;
}
