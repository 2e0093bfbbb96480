#include "party/pending.h"

#include "core/await.h"
#include "core/lifetime.h"
#include "party/handoff.h"
#include "party/lead.h"

static struct slot *slot_at(const struct stack_link *link)
{
    return container_of(link, struct slot, pending);
}

void pending_push(phaser_t *root, struct slot *slot, uint32_t due)
{
    struct party_table *table = table_of(root);
    slot->due = due;
    block_set_flags(root->block, FLAG_DELIVER);
    stack_push(&table->pending[due & 1], table, &slot->pending);
}

/* Adds to the backlog. Returns whether the caller has to deliver it. */
static bool add_to_backlog(phaser_t *root, struct slot *slot, uint64_t what, uint32_t phase)
{
    /* RELEASE passes what the party wrote to the deliverer. ACQUIRE: that is done with the link. */
    if (sys_add(&slot->backlog, what, ACQ_REL) != 0)
        return false;
    pending_push(root, slot, phase);
    return state_holds(block_load(root->block, SEQ_CST), phase);
}

int pending_signal(struct waiter *waiter, phaser_t *root, struct slot *slot)
{
    if (core_phase(root) < 0)
        return core_end_code(root);
    uint32_t phase = sys_load(&slot->next_phase, RELAXED);
    sanitizer_release(core_sanitizer_tag(root, phase));
    sys_store(&slot->next_phase, phase_after(phase), RELEASE); /* as in party_arrive() */
    if (add_to_backlog(root, slot, BACKLOG_SIGNAL, phase) || handoff_volunteer(waiter, root))
        pending_deliver(waiter, root);
    return (int)phase;
}

/* Returns whether the departure was the last arrival. */
static bool depart(struct waiter *waiter, phaser_t *root, struct slot *slot, unsigned how)
{
    phaser_t *p = slot_phaser(slot, root);
    unsigned leaf = slot->leaf;
    slot_release(root, slot);
    how |= ARRIVE_LEAVING;
    bool last =
        (leaf ? core_climb_from_leaf(waiter, p, leaf, how) : core_climb(waiter, p, 1, how)).last;
    if (p != root) {
        core_lock(root);
        core_unpin(p);
        core_unlock(root);
    }
    return last;
}

void pending_leave(struct waiter *waiter, phaser_t *root, struct slot *slot)
{
    bool delivers;
    if (slot_is_due(root, slot)) {
        sys_store(&slot->backlog, BACKLOG_LEFT, RELAXED); /* for those who read the slot */
        delivers = depart(waiter, root, slot, 0);
    } else {
        delivers = add_to_backlog(root, slot, BACKLOG_LEFT, sys_load(&slot->next_phase, RELAXED));
    }
    if (delivers)
        pending_deliver(waiter, root);
}

void pending_leave_later(phaser_t *root, struct slot *slot)
{
    add_to_backlog(root, slot, BACKLOG_LEFT, sys_load(&slot->next_phase, RELAXED));
}

/* Returns whether this was the last arrival. */
static bool deliver_one(struct waiter *waiter, phaser_t *root, struct slot *slot)
{
    /* RELAXED: a departure is all that is left only if it was so when the slot was pushed. */
    if (sys_load(&slot->backlog, RELAXED) == BACKLOG_LEFT)
        return depart(waiter, root, slot, ARRIVE_INDIRECT);
    phaser_t *p = slot_phaser(slot, root);
    uint32_t due = slot->due;
    /* Both pair with add_to_backlog(). RELEASE hands an emptied slot back to its party. */
    if (sys_sub(&slot->backlog, BACKLOG_SIGNAL, ACQ_REL) != BACKLOG_SIGNAL)
        pending_push(root, slot, phase_after(due));
    return core_climb(waiter, p, 1, ARRIVE_INDIRECT).last;
}

static struct stack *present_stack(const phaser_t *root)
{
    state_t state = block_load(root->block, SEQ_CST);
    struct stack *stack = &table_of(root)->pending[state_phase(state) & 1];
    return state_terminated(state) || stack_is_empty(stack) ? NULL : stack;
}

bool pending_is_due(const phaser_t *root)
{
    return present_stack(root) != NULL;
}

/* Delivers to the present phase. Returns whether that completed it. */
static bool deliver_phase(struct waiter *waiter, phaser_t *root)
{
    const struct party_table *table = table_of(root);
    for (struct stack *stack; (stack = present_stack(root));) {
        /* A stack's slots are all due together, but a slow deliverer can meet those of the phase
         * after next. It puts them back, and looks again as their parties did. */
        bool last = false;
        for (struct stack_link *link = stack_pop_all(stack, table), *below; link; link = below) {
            below = stack_below(link, table);
            if (state_holds(core_root_state(root), slot_at(link)->due))
                last = deliver_one(waiter, root, slot_at(link));
            else
                stack_push(stack, table, link);
        }
        if (last)
            return true;
    }
    return false;
}

void pending_deliver(struct waiter *waiter, phaser_t *root)
{
    int64_t phase_began_ns = 0;
    do
        lead_update(root); /* the phase itself counts as a waiter */
    while (deliver_phase(waiter, root) && !handoff_try(root, &phase_began_ns));
    if (phase_began_ns)
        handoff_end(root);
}
