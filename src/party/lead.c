#include "party/lead.h"

#include "core/await.h"
#include "core/lifetime.h"

static void append(struct roster *roster, struct seat *seat)
{
    list_append(&roster->queued[sys_load(&seat->due, RELAXED) & 1], &seat->queued);
}

void lead_enqueue(phaser_t *root, struct seat *seat)
{
    if (!list_empty(&seat->queued))
        return;
    append(roster_of(root), seat);
    core_add_duty(root, DUTY_DELIVER);
    sys_add(&roster_of(root)->queued_count, 1, SEQ_CST); /* before we read the phase, as the duty */
}

/* Takes one arrival out of the queue, under the lock. Returns its phaser, pinned and with a
 * change begun, or NULL. */
static phaser_t *take_arrival(phaser_t *root, bool *leaving)
{
    struct roster *roster = roster_of(root);
    state_t state = sys_load(&root->block->state, SEQ_CST); /* see core_deliver() */
    struct link *queue = &roster->queued[state_phase(state) & 1];
    if (state_terminated(state) || list_empty(queue))
        return NULL;
    if (sys_load(&root->turns[state_phase(state) & 1], SEQ_CST) > 0)
        return NULL; /* a registration goes first, and then delivers */
    struct seat *seat = container_of(list_next(queue), struct seat, queued);
    phaser_t *p = seat_phaser(seat, root);
    uint64_t backlog = sys_load(&seat->backlog, RELAXED);
    *leaving = backlog == 0;
    company_begin_change(root->company);
    list_remove(&seat->queued);
    if (*leaving) {
        roster_discard(p, seat); /* its pin is now ours */
    } else {
        p->pins++;
        sys_store(&seat->due, phase_after(state_phase(state)), RELAXED);
        sys_store(&seat->backlog, backlog - 1, RELEASE); /* see seat_is_due() */
        if (backlog > 1 || seat->left) {
            append(roster, seat);
            return p;
        }
    }
    sys_sub(&roster->queued_count, 1, RELAXED); /* a stale count only costs a look */
    return p;
}

void lead_requeue(phaser_t *root, struct seat *seat)
{
    /* A delivery moves `due` on and then lowers the backlog. If it stopped in between, finish it.
     */
    uint64_t backlog = sys_load(&seat->backlog, RELAXED);
    uint32_t end = (sys_load(&seat->due, RELAXED) + (uint32_t)backlog) & PHASE_MASK;
    if (backlog > 0 && end == phase_after(seat->horizon))
        sys_store(&seat->backlog, --backlog, RELEASE); /* see seat_is_due() */
    seat->queued = (struct link){0};
    if (backlog > 0 || seat->left)
        lead_enqueue(root, seat);
}

void lead_deliver(phaser_t *root)
{
    if (sys_load(&roster_of(root)->queued_count, SEQ_CST) > 0) {
        core_lock(root);
        bool leaving;
        for (phaser_t *p; (p = take_arrival(root, &leaving));) {
            core_unlock(root); /* the arrival may run the user's callback */
            core_climb(p, 1, leaving, false);
            company_end_change(root->company);
            core_lock(root);
            core_unpin(p);
        }
        core_unlock(root);
    }
    lead_waiter_moved(root); /* the phase itself counts as a waiter */
}

struct allowance_wait {
    struct tree_wait tree;
    uint32_t signal; /* the phase to be signalled */
};

/* A waiter that joins later starts at the present phase or beyond. Counting that phase among the
 * waiters therefore gives an allowance that stays good until it is used up. */
static int poll_allowance(struct wait *wait)
{
    const struct allowance_wait *self = container_of(wait, struct allowance_wait, tree.wait);
    phaser_t *root = self->tree.phaser->root;
    core_lock(root);
    state_t state = sys_load(&root->block->state, SEQ_CST);
    uint32_t lead = phases_between(state_phase(state), self->signal);
    list_for_each (link, &roster_of(root)->waiters) {
        /* Pairs with the waiter's move, and orders its reads of a buffer before our writes. */
        uint32_t position = sys_load(&container_of(link, struct seat, waiting)->position, SEQ_CST);
        uint32_t behind = phases_between(position, self->signal);
        lead = behind > lead ? behind : lead;
        if (lead >= root->max_lead)
            break;
    }
    core_unlock(root);
    if (state_terminated(state))
        return core_end_code(root);
    sanitizer_acquire(core_sanitizer_tag(root, state_phase(state) - 1));
    return lead < root->max_lead ? (int)(root->max_lead - lead) : WAIT_PENDING;
}

int lead_await_allowance(phaser_party_t *party, struct visit *visit)
{
    phaser_t *p = party->phaser;
    core_add_duty(p->root, DUTY_DELIVER); /* so that each advance wakes us */
    struct allowance_wait self = {core_side_wait(p, party->phase, poll_allowance), party->phase};
    int allowance = poll_allowance(&self.tree.wait);
    if (allowance == WAIT_PENDING) {
        if (core_in_callback(p))
            return PHASER_DEADLOCK;
        visit_block_on(visit, BLOCKED_ON_WAITERS);
        allowance = wait_until(&self.tree.wait);
        visit_block_on(visit, BLOCKED_ON_NOTHING);
    }
    if (allowance < 0)
        return allowance;
    sanitizer_acquire(&p->root_block->side);
    party->allowance = (uint32_t)allowance;
    return 0;
}
