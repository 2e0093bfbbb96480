/* A scan of the slots stops at the first waiter that is still on the floor, and the next try goes
 * on from there. So each rise costs one pass, however many threads try.
 *
 * Phases are compared by their age, which is their distance behind the present one. */
#include "party/lead.h"

#include "core/await.h"

/* A waiter may have moved past the phase that we take for the present. */
static uint32_t age_of_position(uint32_t position, uint32_t present)
{
    uint32_t age = position ? phases_between(position - 1, present) : 0;
    return age <= PHASE_MASK / 2 ? age : 0;
}

/* Goes on with the scan. Returns whether it reached the end. */
static bool scan(struct party_state *state, uint32_t floor, uint32_t present)
{
    if (!state->scan_at) {
        /* A waiter that joins unseen starts no earlier than this. */
        state->scan_least = present;
        state->scan_at = open_list_next(&state->table->slots);
    }
    for (; state->scan_at != &state->table->slots;
         state->scan_at = open_list_next(state->scan_at)) {
        const struct slot *slot = container_of(state->scan_at, struct slot, in_tree);
        uint32_t position = sys_load(&slot->position, SEQ_CST); /* pairs with lead_move() */
        uint32_t age = age_of_position(position, present);
        if (age >= phases_between(floor, present))
            return false;
        if (age > phases_between(state->scan_least, present))
            state->scan_least = position - 1;
    }
    state->scan_at = NULL;
    return true;
}

uint32_t lead_raise_floor(phaser_t *root)
{
    struct party_state *state = root->party_state;
    core_lock(root);
    /* SEQ_CST: the floor is the producers' condition. It is read first, so it is never ahead. */
    uint32_t floor = sys_load(&state->table->floor, SEQ_CST);
    bool raised = false;
    for (;;) {
        uint32_t present = state_phase(block_load(root->block, SEQ_CST));
        if (floor == present || !scan(state, floor, present))
            break;
        if (phases_between(state->scan_least, present) < phases_between(floor, present) &&
            sys_cas(&state->table->floor, &floor, state->scan_least, SEQ_CST, SEQ_CST)) {
            floor = state->scan_least;
            raised = true;
        }
    }
    core_unlock(root);
    if (raised)
        eventcount_wake(&root->block->side);
    return floor;
}

static int poll_allowance(struct wait *wait)
{
    phaser_t *root = ((const struct tree_wait *)wait)->phaser->root;
    uint32_t signal = wait->policy.phase;
    uint32_t lead = phases_between(lead_raise_floor(root), signal);
    uint32_t present = state_phase(core_root_state(root));
    if (phases_between(present, signal) >= root->max_lead)
        core_end_if_abandoned(wait->waiter, root, present);
    if (state_terminated(core_root_state(root))) /* no older than lead_raise_floor()'s look */
        return core_end_code(root);
    sanitizer_acquire(core_sanitizer_tag(root, present - 1));
    return lead < root->max_lead ? (int)(root->max_lead - lead) : WAIT_PENDING;
}

int lead_await_allowance(struct waiter *waiter, phaser_party_t *party, struct limits limits)
{
    phaser_t *p = party->phaser;
    block_set_flags(p->root_block, FLAG_DELIVER); /* so that each advance tries the floor */
    struct tree_wait self = core_side_wait(waiter, p, tree_work);
    self.wait.policy.phase = party->phase;
    self.wait.limits = limits;
    int allowance = poll_allowance(&self.wait);
    if (allowance == WAIT_PENDING) {
        waiter_block_on(waiter, limits.deadline_ns > 0 ? BLOCKED_ON_MAX_LEAD : BLOCKED_ON_NOTHING);
        allowance = wait_for(&self.wait, poll_allowance);
        waiter_block_on(waiter, BLOCKED_ON_NOTHING);
    }
    if (allowance < 0)
        return allowance;
    sanitizer_acquire(&p->root_block->side);
    party->allowance = (uint32_t)allowance;
    return 0;
}
