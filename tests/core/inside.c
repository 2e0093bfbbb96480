/* The part of the fixture that knows the layout of a phaser. */
#include "core/fixture.h"
#include "core/object.h"

void jump_to_phase(phaser_t *root, int phase)
{
    state_t state = atomic_load(&root->block->state);
    atomic_store(&root->block->state, state_start((uint32_t)phase, state_parties(state)));
}

static bool is_armed(const struct gate *gate)
{
    return atomic_load(&gate->word) & 1;
}

bool has_slept(const phaser_t *p, int phase)
{
    return is_armed(&p->root_block->parity[phase & 1]);
}

void wait_for_sleeper(const phaser_t *p, int phase)
{
    WAIT_UNTIL(has_slept(p, phase));
}

void wait_for_held_signal(const phaser_t *p)
{
    WAIT_UNTIL(is_armed(&p->root_block->side));
}

static int walk_stack(const phaser_t *p, int phase, bool sleepers_only)
{
    int count = 0;
    for (const node_t *node = atomic_load(&p->root->stacks[phase & 1].top); node;
         node = atomic_load(&node->below))
        count += !sleepers_only ||
                 (is_armed(&node->gate) && !(atomic_load(&node->status) & NODE_WITHDRAWN));
    return count;
}

int count_nodes(const phaser_t *p, int phase)
{
    return walk_stack(p, phase, false);
}

void wait_for_cancellable_sleepers(const phaser_t *p, int phase, int threads)
{
    WAIT_UNTIL(walk_stack(p, phase, true) == threads);
}

struct outline outline_of(const phaser_t *root) /* NOLINT(misc-no-recursion): shallow trees */
{
    struct outline all = {.depth = 1, .widest = phaser_registered_parties(root)};
    list_for_each (link, &root->children) {
        struct outline child = outline_of(container_of(link, phaser_t, sibling));
        all.depth = child.depth + 1 > all.depth ? child.depth + 1 : all.depth;
        all.widest = child.widest > all.widest ? child.widest : all.widest;
    }
    return all;
}

phaser_wait_policy_t policy_of(const phaser_t *p)
{
    return p->style.policy;
}

int64_t spin_of(const phaser_t *p)
{
    return p->style.spin_ns;
}
