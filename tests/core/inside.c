/* The part of the fixture that knows the layout of a phaser. */
#include "core/fixture.h"
#include "core/tiers.h"

void jump_to_phase(phaser_t *root, int phase)
{
    _Atomic state_t *word;
    state_t state = block_locate(root->block, &word, ACQUIRE);
    atomic_store(word, state_start((uint32_t)phase, state_parties(state)));
}

int tiered_parties_of(const phaser_t *p)
{
    return tiers_of(p) ? (int)atomic_load(&tiers_of(p)->parties) : 0;
}

bool has_slept(const phaser_t *p, int phase)
{
    return eventcount_has_sleepers(&p->root_block->parity[phase & 1]);
}

void wait_for_sleeper(const phaser_t *p, int phase)
{
    WAIT_UNTIL(has_slept(p, phase));
}

bool signal_is_held(const phaser_t *p)
{
    return eventcount_has_sleepers(&p->root_block->side);
}

unsigned held_signal_wakes(const phaser_t *p)
{
    return atomic_load(&p->root_block->side.word) / 2;
}

void wait_for_held_signal(const phaser_t *p)
{
    WAIT_UNTIL(signal_is_held(p));
}

static int walk_stack(const phaser_t *p, int phase, bool sleepers_only)
{
    int count = 0;
    for (const struct stack_link *link = stack_top(&p->root->stacks[phase & 1].nodes, NULL); link;
         link = stack_below(link, NULL)) {
        const node_t *node = container_of(link, node_t, link);
        count += !sleepers_only || (eventcount_has_sleepers(&node->event) &&
                                    !(atomic_load(&node->status) & NODE_WITHDRAWN));
    }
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
    return p->config.policy;
}

int64_t spin_of(const phaser_t *p)
{
    return p->config.spin_ns;
}
