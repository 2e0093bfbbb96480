#include "park/node_stack.h"

/* Withdrawn nodes can lie anywhere in a stack whose phase is stuck. A sweep after this many pushes,
 * plus twice the live nodes last seen, bounds them at a constant cost for each push. */
enum { SWEEP_SLACK = 32 };

static node_t *node_at(const struct stack_link *link)
{
    return container_of(link, node_t, link);
}

/* Takes every node, and chains them through `next`, oldest first. */
static node_t *pop_all(struct node_stack *stack)
{
    node_t *oldest = NULL;
    for (struct stack_link *link = stack_pop_all(&stack->nodes, NULL); link;
         link = stack_below(link, NULL)) {
        node_at(link)->next = oldest;
        oldest = node_at(link);
    }
    return oldest;
}

/* One pass. Returns whether it put nodes back, and then the earliest phase among them. */
static bool release_once(struct waiter *waiter, struct node_stack *stack,
                         struct predicate predicate, uint32_t *kept_phase)
{
    bool kept = false;
    int32_t live = 0;
    for (node_t *node = pop_all(stack), *next; node; node = next) {
        next = node->next;
        if (sys_load(&node->status, RELAXED) & NODE_WITHDRAWN) { /* if stale, firing is harmless */
            node_let_go(node, NODE_FIRER_DONE);
            continue;
        }
        live += live < INT32_MAX / 2;
        int result = predicate.outcome(waiter, predicate.root, node->phase);
        if (result != WAIT_PENDING) {
            node_fire(waiter, node, result);
            continue;
        }
        *kept_phase = kept ? *kept_phase : node->phase;
        kept = true;
        stack_push(&stack->nodes, NULL, &node->link);
    }
    sys_store(&stack->pushes_to_sweep, 2 * live, RELAXED);
    return kept;
}

void node_stack_release(struct waiter *waiter, struct node_stack *stack, struct predicate predicate)
{
    /* The advancer may have found the stack empty while we held its nodes. */
    uint32_t phase = 0;
    while (release_once(waiter, stack, predicate, &phase))
        if (predicate.outcome(waiter, predicate.root, phase) == WAIT_PENDING)
            return;
}

void node_stack_push(struct waiter *waiter, struct node_stack *stack, node_t *node,
                     struct predicate predicate)
{
    uint32_t phase = node->phase;
    stack_push(&stack->nodes, NULL, &node->link);
    bool sweep = sys_sub(&stack->pushes_to_sweep, 1, RELAXED) == -SWEEP_SLACK;
    if (sweep || predicate.outcome(waiter, predicate.root, phase) != WAIT_PENDING)
        node_stack_release(waiter, stack, predicate);
}

size_t node_stack_count_notices(const struct node_stack *stack)
{
    size_t count = 0;
    for (const struct stack_link *link = stack_top(&stack->nodes, NULL); link;
         link = stack_below(link, NULL))
        count += node_at(link)->kind != NODE_THREAD &&
                 !(sys_load(&node_at(link)->status, RELAXED) & NODE_WITHDRAWN);
    return count;
}
