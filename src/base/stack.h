/* A Treiber stack. A push is one CAS, and a pop takes the whole stack, so there is no ABA problem
 * and each popped item has one owner.
 *
 * Items are named by their distance from an `origin`: NULL for plain addresses, or any fixed place
 * in a mapping that moves. Pushes and looks are SEQ_CST, so that a stack can be one side of a
 * handshake: "push, then read the phase" against "change the phase, then look at the stack". */
#ifndef BASE_STACK_H
#define BASE_STACK_H

#include "base/list.h"
#include "sys/atomic.h"

struct stack_link {
    _Atomic distance_t below; /* 0 at the bottom */
};

struct stack {
    _Atomic distance_t top; /* 0 if it is empty */
};

static inline struct stack_link *stack_item(const void *origin, distance_t distance)
{
    return distance ? at_distance(origin, distance) : NULL;
}

static inline bool stack_is_empty(const struct stack *stack)
{
    return sys_load(&stack->top, SEQ_CST) == 0;
}

/* These two walk a stack. ACQUIRE pairs with the push of each item, for a reader who owns none. */
static inline struct stack_link *stack_top(const struct stack *stack, const void *origin)
{
    return stack_item(origin, sys_load(&stack->top, ACQUIRE));
}

static inline struct stack_link *stack_below(const struct stack_link *link, const void *origin)
{
    return stack_item(origin, sys_load(&link->below, ACQUIRE));
}

/* Publishes the item to whoever pops it. */
static inline void stack_push(struct stack *stack, const void *origin, struct stack_link *link)
{
    /* ACQUIRE and RELEASE pass the item below on to a reader who comes to it through ours. */
    distance_t top = sys_load(&stack->top, ACQUIRE);
    do
        sys_store(&link->below, top, RELEASE);
    while (!sys_cas(&stack->top, &top, distance_to(origin, link), SEQ_CST, ACQUIRE));
}

/* The newest item, or NULL. The others are below it. ACQUIRE pairs with the pushes. */
static inline struct stack_link *stack_pop_all(struct stack *stack, const void *origin)
{
    return stack_item(origin, sys_swap(&stack->top, 0, ACQUIRE));
}

#endif
