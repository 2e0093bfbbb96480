#include "base/retire.h"

#include "sys/memory.h"
#include "sys/rcu.h"

/* A grace period can interrupt every core of the process, so one serves thousands of wait nodes. */
#ifndef RETIRE_BATCH_BYTES /* the schedule explorer sets a small one */
#define RETIRE_BATCH_BYTES (256 << 10)
#endif

static struct stack waiting;
static _Atomic size_t waiting_bytes; /* RELAXED: a hint */

void retire(struct retired *retired, void *memory, size_t size)
{
    retired->memory = memory;
    stack_push(&waiting, NULL, &retired->link);
    sys_add(&waiting_bytes, size, RELAXED);
}

void retire_collect(void)
{
    if (sys_load(&waiting_bytes, RELAXED) < RETIRE_BATCH_BYTES ||
        sys_swap(&waiting_bytes, 0, RELAXED) < RETIRE_BATCH_BYTES)
        return;
    struct stack_link *link = stack_pop_all(&waiting, NULL);
    bool unread = sys_rcu_synchronize();
    for (struct stack_link *below; link; link = below) {
        below = stack_below(link, NULL);
        if (unread)
            sys_free(container_of(link, struct retired, link)->memory);
        else
            stack_push(&waiting, NULL, link); /* for the next batch */
    }
}
