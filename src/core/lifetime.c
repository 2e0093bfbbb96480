#include "core/lifetime.h"

#include "core/advance.h"
#include "core/register.h"
#include "sys/memory.h"

#include <string.h>

/* Children in a tree, from which the bell pays for its extra transfer; see docs/model.md. */
enum { WIDE_TREE = 8 };

static bool options_are_valid(const phaser_options_t *options)
{
    for (size_t i = 0; i < sizeof options->reserved / sizeof *options->reserved; i++)
        if (options->reserved[i])
            return false;
    if (options->parent &&
        (options->on_advance || options->max_lead || options->statistics || options->parent->peers))
        return false;
    return (unsigned)options->wait_policy <= PHASER_POLICY_PASSIVE &&
           (unsigned)options->on_peer_death <= PHASER_DEATH_DEREGISTERS && options->spin_ns >= 0 &&
           (uint32_t)options->max_lead <= PHASE_MASK / 2 && options->max_handles >= 0 &&
           (!options->name || strnlen(options->name, PHASER_MAX_NAME + 1) <= PHASER_MAX_NAME);
}

int core_check_arguments(phaser_t **out, int parties, const phaser_options_t **options)
{
    static const phaser_options_t defaults;
    if (!*options)
        *options = &defaults;
    else if (!options_are_valid(*options))
        return PHASER_INVALID;
    if (!out || parties < 0)
        return PHASER_INVALID;
    return parties > PHASER_MAX_PARTIES ? PHASER_TOO_MANY_PARTIES : 0;
}

static void attach_to_parent(phaser_t *p, phaser_t *parent)
{
    p->parent = parent;
    p->root = parent->root;
    p->root_block = parent->root_block;
    p->observer = parent->observer;
    p->depth = parent->depth + 1;
    /* Skew-binary jumps: two equal jumps in a row merge into one. */
    const phaser_t *jump = parent->jump;
    bool merge = parent->depth - jump->depth == jump->depth - jump->jump->depth;
    p->jump = merge ? jump->jump : parent;

    core_lock(p);
    list_append(&parent->children, &p->sibling);
    parent->pins++;
    p->root->undestroyed++;
    if (++p->root->descendants == WIDE_TREE)
        sys_store(&p->root->wide, true, RELAXED);
    core_unlock(p);
}

phaser_t *core_create(const phaser_options_t *options)
{
    size_t name_length = options->name ? strlen(options->name) : 0;
    phaser_t *p = sys_alloc(offsetof(phaser_t, name) + name_length + 1, _Alignof(phaser_t));
    if (!p)
        return NULL;
    if (name_length)
        memcpy(p->name, options->name, name_length);
    p->block = p->root_block = &p->own_block;
    sys_store(&p->block->state, state_start(0, 0), RELAXED); /* not yet shared */
    p->root = p->owner = p->jump = p;
    p->style = wait_style_from(options, options->parent ? &options->parent->style : NULL);
    p->on_advance = options->on_advance;
    p->context = options->context;
    p->max_lead = (uint32_t)options->max_lead;
    p->pins = 1;
    if (options->parent)
        attach_to_parent(p, options->parent);
    else
        p->undestroyed = 1;
    return p;
}

int core_populate(phaser_t *p, unsigned parties)
{
    if (parties == 0)
        return 0;
    if (p->parent) {
        int result = core_register_anonymous(p, parties);
        if (result != PHASER_TERMINATED)
            return result < 0 ? result : 0;
    }
    /* RELAXED: the user has yet to share it. As in Java, a terminated tree accepts a child. */
    sys_store(&p->block->duties, HAD_ANONYMOUS, RELAXED);
    sys_store(&p->block->state, state_start(state_phase(core_state(p)), parties), RELAXED);
    return 0;
}

static void tell_layers_freed(phaser_t *p)
{
    if (p->observer)
        p->observer->freed(p);
    if (p->root->party_hooks)
        p->root->party_hooks->freed(p);
}

/* Returns its parent, with one pin fewer. */
static phaser_t *free_child(phaser_t *p)
{
    phaser_t *parent = p->parent;
    tell_layers_freed(p);
    list_remove(&p->sibling);
    sys_free(p);
    parent->pins--;
    parent->root->descendants--;
    return parent;
}

void core_unpin(phaser_t *p)
{
    p->pins--;
    while (p->pins == 0 && p->parent)
        p = free_child(p);
}

void core_hand_to_root(phaser_t *p)
{
    p->owner = p->root;
    phaser_t *root = p->root;
    core_lock(root);
    root->undestroyed--;
    core_unpin(p);
    core_unlock(root);
}

phaser_t *core_walk(const phaser_t *top, const phaser_t *p)
{
    if (!list_empty(&p->children))
        return container_of(list_next(&p->children), phaser_t, sibling);
    for (; p != top; p = p->parent)
        if (list_next(&p->sibling) != &p->parent->children)
            return container_of(list_next(&p->sibling), phaser_t, sibling);
    return NULL;
}

static void free_descendants(phaser_t *root)
{
    for (phaser_t *p = root; p != root || !list_empty(&p->children);)
        p = list_empty(&p->children) ? free_child(p) : core_walk(root, p);
}

static void free_root(phaser_t *root)
{
    if (root->peers)
        root->peers->detach(root);
    else if (stack_has_nodes(&root->stacks[0]) || stack_has_nodes(&root->stacks[1]))
        core_terminate(root, PHASER_REASON_REQUESTED, 0);
    sys_free(root);
}

int phaser_destroy(phaser_t *p)
{
    if (!p)
        return PHASER_INVALID;
    if (!p->parent && core_in_callback(p))
        return PHASER_DEADLOCK; /* also if the last arrival came through a child */
    int result = visits_drain(p);
    if (result < 0)
        return result;

    phaser_t *root = p->root;
    core_lock(root);
    if (root->party_hooks)
        root->party_hooks->destroyed(p);
    core_unpin(p);
    bool last = --root->undestroyed == 0;
    if (last) {
        free_descendants(root);
        tell_layers_freed(root);
    }
    core_unlock(root);
    if (last)
        free_root(root);
    queue_settle();
    return 0;
}
