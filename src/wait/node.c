#include "wait/node.h"

#include "sys/memory.h"
#include "sys/rcu.h"
#include "wait/queue.h"

/* A grace period can interrupt every core of the process, so one serves this many nodes (256 KiB):
 * well under one wait in a thousand pays for it. */
#ifndef NODE_BATCH /* the schedule explorer sets a small one */
#define NODE_BATCH 4096
#endif

static _Atomic(node_t *) retired;
static _Atomic uint32_t retired_count;

static void retire(node_t *node)
{
    /* RELEASE hands the node to the swap below. */
    node_t *top = sys_load(&retired, RELAXED);
    do
        node->next = top;
    while (!sys_cas(&retired, &top, node, RELEASE, RELAXED));
    sys_add(&retired_count, 1, RELAXED);
}

node_t *node_create(uint32_t phase)
{
    /* Reclaiming here keeps grace periods off the path that releases a phase. */
    if (sys_load(&retired_count, RELAXED) >= NODE_BATCH &&
        sys_swap(&retired_count, 0, RELAXED) >= NODE_BATCH) {
        node_t *batch = sys_swap(&retired, NULL, ACQUIRE);
        sys_rcu_synchronize();
        while (batch) {
            node_t *next = batch->next;
            sys_free(batch);
            batch = next;
        }
    }
    node_t *node = sys_new(node_t);
    if (node)
        node->phase = phase;
    return node;
}

void node_let_go(node_t *node, uint32_t bits)
{
    /* ACQ_REL: the first owner's last use comes before the second owner retires it. */
    if (sys_or(&node->status, bits, ACQ_REL) & (NODE_ASKER_DONE | NODE_FIRER_DONE))
        retire(node);
}

void node_fire(node_t *node, int result)
{
    if (node->callback) {
        node->result = result;
        queue_add(node);
    } else {
        gate_wake(&node->gate, false);
        node_let_go(node, NODE_FIRER_DONE);
    }
}
