#include "core/lifetime.h"

#include "core/await.h"
#include "core/counts.h"
#include "park/callback.h"
#include "sys/life.h"
#include "sys/memory.h"

#include <string.h>

/* Nothing is known of a call whose waiter is not in the pool. After this long it seems blocked. */
#define UNPOOLED_PATIENCE_NS (100 * MILLISECOND)

static void attach_to_parent(phaser_t *p, phaser_t *parent)
{
    p->root = parent->root;
    p->root_block = parent->root_block;
    p->listener = parent->listener;
    p->times_waits = parent->times_waits;
    p->is_rcu_read = parent->is_rcu_read;
    p->depth = parent->depth + 1;
    /* Skew-binary jumps: two equal jumps in a row merge into one. */
    const phaser_t *jump = parent->jump;
    bool merge = parent->depth - jump->depth == jump->depth - jump->jump->depth;
    p->jump = merge ? jump->jump : parent;

    core_lock(p);
    list_append(&parent->children, &p->sibling);
    parent->pins++;
    p->root->undestroyed++;
    if (p->root->descendants++ == 0)
        shape_note_others(p->root);
    core_unlock(p);
}

phaser_t *core_create(const phaser_options_t *options)
{
    retire_collect();
    size_t name_length = options->name ? strlen(options->name) : 0;
    phaser_t *p = sys_alloc(offsetof(phaser_t, name) + name_length + 1, _Alignof(phaser_t));
    if (!p)
        return NULL;
    if (name_length)
        memcpy(p->name, options->name, name_length);
    p->block = p->root_block = &p->own_block;
    block_init(p->block, state_start(0, 0));
    p->root = p->owner = p->jump = p;
    p->config = wait_config_from(options, options->parent ? &options->parent->config : NULL);
    p->on_advance = options->on_advance;
    p->context = options->context;
    p->max_lead = (uint32_t)options->max_lead;
    p->pins = 1;
    p->parent = options->parent;
    shape_init(p);
    if (options->parent)
        attach_to_parent(p, options->parent);
    else
        p->undestroyed = 1;
    return p;
}

struct callers_wait {
    struct wait wait; /* first, so that each converts to the other */
    phaser_t *phaser;
    int result;
};

static bool is_blocked(const phaser_t *p, uint32_t blocked_on)
{
    state_t root = core_root_state(p);
    return !state_terminated(root) &&
           (blocked_on == BLOCKED_ON_MAX_LEAD || blocked_on == phase_mark(state_phase(root)));
}

/* Whether a call is in a callback that its thread has switched or jumped away from. */
static bool is_suspended(const struct callers_wait *self, const struct waiter *other)
{
    int thread_id = waiter_thread(other);
    if (thread_id == waiter_thread(self->wait.waiter))
        return true;
    return self->wait.policy.slept_at_ns && thread_id && sys_thread_has_exited(thread_id) &&
           waiter_still_has_thread(other, thread_id);
}

static bool examine_caller(const struct waiter *other, struct callers *inside, void *context)
{
    struct callers_wait *self = context;
    if (inside != &self->phaser->callers)
        return true;
    if (callback_encloses(other))
        self->result = PHASER_DEADLOCK;
    else if (is_blocked(self->phaser, waiter_blocked_on(other, inside)) ||
             is_suspended(self, other))
        self->result = PHASER_BUSY;
    else if (self->result == 0)
        self->result = WAIT_PENDING;
    return self->result != PHASER_DEADLOCK;
}

static int poll_callers(struct wait *wait)
{
    struct callers_wait *self = (struct callers_wait *)wait;
    struct callers *callers = &self->phaser->callers;
    self->result = 0;
    if (sys_load(&callers->unpooled, ACQUIRE) > 0) /* pairs with waiter_finish() */
        self->result =
            wait->now_ns - wait->started_ns < UNPOOLED_PATIENCE_NS ? WAIT_PENDING : PHASER_BUSY;
    waiters_for_each(sys_load(&callers->groups, RELAXED), examine_caller, self);
    return self->result;
}

void core_check_lock_after_fork(phaser_t *root)
{
    sys_lock(&fork_check_lock);
    if (sys_load(&root->fork_depth, RELAXED) != fork_depth) { /* RELAXED: under the lock */
        root->lock_is_lost = !sys_lock_is_free(&root->lock);
        sys_store(&root->fork_depth, fork_depth, RELEASE); /* see core_lock_is_lost() */
    }
    sys_unlock(&fork_check_lock);
}

/* It polls, so that a call can leave with a plain store. */
int core_await_callers(struct waiter *waiter, phaser_t *p)
{
    if (!p->parent && core_in_on_advance(p))
        return PHASER_DEADLOCK; /* also if the last arrival came through a child */
    struct callers_wait self = {.wait = brief_wait(waiter, NULL), .phaser = p};
    return wait_for(&self.wait, poll_callers);
}

void core_abandon(struct waiter *waiter, phaser_t *root, uint32_t phase)
{
    sys_assert(core_is_locked(root));
    struct block *block = root->block;
    uint32_t current = state_phase(core_root_state(root));
    uint32_t mark = sys_load(&block->abandoned, RELAXED);
    if (mark && phases_between(current, mark - 1) <= phases_between(current, phase))
        return;
    /* SEQ_CST: a condition of every sleeper, and of whoever puts a node on a stack. */
    sys_store(&block->abandoned, phase_mark(phase), SEQ_CST);
    core_release(waiter, root, phase);
    eventcount_wake(&block->side);
}

static void free_phaser(phaser_t *p)
{
    shape_free(p);
    if (p->is_rcu_read)
        retire(&p->retired, p, sizeof *p);
    else
        sys_free(p);
}

/* Returns its parent, with one pin fewer. */
static phaser_t *free_child(phaser_t *p)
{
    phaser_t *parent = p->parent;
    if (p->party_state)
        p->root->party_hooks->free(p);
    list_remove(&p->sibling);
    free_phaser(p);
    parent->pins--;
    parent->root->descendants--;
    return parent;
}

void core_unpin(phaser_t *p)
{
    sys_assert(core_is_locked(p) && p->pins > 0);
    p->pins--;
    while (p->pins == 0 && p->parent)
        p = free_child(p);
}

void core_hand_to_root(phaser_t *p)
{
    phaser_t *root = p->root;
    sys_assert(p->owner == root);
    core_lock(root);
    root->undestroyed--;
    core_unpin(p);
    core_unlock(root);
}

bool core_disown(struct waiter *waiter, phaser_t *p)
{
    phaser_t *root = p->root;
    bool last = --root->undestroyed == 0;
    state_t anonymous = core_anonymous_counts(p);
    if (!last && state_parties(anonymous) > 0)
        core_abandon(waiter, root,
                     state_unarrived(anonymous) > 0 ? state_phase(anonymous)
                                                    : phase_after(state_phase(anonymous)));
    core_unpin(p);
    return last;
}

phaser_t *core_walk(const phaser_t *top, const phaser_t *p)
{
    sys_assert(core_is_locked(top));
    if (!list_empty(&p->children))
        return container_of(list_next(&p->children), phaser_t, sibling);
    for (; p != top; p = p->parent)
        if (list_next(&p->sibling) != &p->parent->children)
            return container_of(list_next(&p->sibling), phaser_t, sibling);
    return NULL;
}

void core_free(struct waiter *waiter, phaser_t *root)
{
    if (node_stack_has_nodes(&root->stacks[0]) || node_stack_has_nodes(&root->stacks[1]))
        core_terminate(waiter, root, ENDING(PHASER_REASON_REQUESTED));
    if (root->party_state || root->descendants > 0) {
        core_lock(root);
        if (root->party_state)
            root->party_hooks->free(root); /* first, as it has the slots of the whole tree */
        for (phaser_t *p = root; p != root || !list_empty(&p->children);)
            p = list_empty(&p->children) ? free_child(p) : core_walk(root, p);
        core_unlock(root);
    }
    free_phaser(root);
}
