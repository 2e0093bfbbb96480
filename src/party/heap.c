#include "party/heap.h"

#include "party/combine.h"
#include "party/pending.h"
#include "sys/memory.h"

#include <string.h>

struct heap_slot {
    struct slot slot;
    char *name;
};

static void *locate(const phaser_t *root, uintptr_t place)
{
    (void)root;
    return at_distance(NULL, place);
}

static void free_buffer(const struct buffer *buffer)
{
    sys_free(locate(NULL, sys_load(&buffer->place, RELAXED)));
}

static int grow(phaser_t *root, struct buffer *buffer, size_t size)
{
    (void)root;
    size = (size + CACHE_LINE - 1) / CACHE_LINE * CACHE_LINE;
    void *memory = sys_alloc(size, CACHE_LINE);
    if (!memory)
        return PHASER_NO_MEMORY;
    free_buffer(buffer);
    buffer_move(buffer, distance_to(NULL, memory), size);
    return 0;
}

static void free_slot(phaser_t *root, struct slot *slot)
{
    sys_assert(core_is_locked(root));
    if (root->party_state->scan_at == &slot->in_tree)
        root->party_state->scan_at = open_list_next(&slot->in_tree);
    open_list_remove(&slot->in_tree);
    /* A child is a member of its parent only while it has members. */
    phaser_t *p = slot_phaser(slot, root);
    bool was_member = !open_list_empty(&slot->member.link);
    open_list_remove(&slot->member.link);
    for (; was_member && p->parent && open_list_empty(&table_of(p)->members); p = p->parent)
        open_list_remove(&table_of(p)->branch.link);
    free_buffer(&slot->member.large);
    sys_free(container_of(slot, struct heap_slot, slot)->name);
    sys_free(slot);
}

static void release(phaser_t *root, struct slot *slot)
{
    core_lock(root);
    free_slot(root, slot);
    core_unlock(root);
}

void heap_free_state(phaser_t *p)
{
    struct party_table *table = &p->party_state->own_table;
    while (!open_list_empty(&table->slots))
        free_slot(p, container_of(open_list_next(&table->slots), struct slot, in_tree));
    free_buffer(&table->branch.large);
    sys_free(p->party_state);
    p->party_state = NULL;
}

static const struct slot_allocator allocator = {.release = release, .grow = grow, .locate = locate};
static const struct party_hooks hooks = {.combine = combine_members,
                                         .fold_terms = terms_fold,
                                         .assign_leaves = terms_assign_leaves,
                                         .deliver = pending_deliver,
                                         .free = heap_free_state};

int heap_prepare(phaser_t *p)
{
    core_lock(p);
    phaser_t *level = p;
    for (; level && !level->party_state; level = level->parent) {
        struct party_state *state = sys_new(struct party_state);
        if (!state)
            break;
        state->table = &state->own_table;
        state->allocator = &allocator;
        party_table_init(state->table, level->block);
        level->party_state = state;
        if (!level->parent)
            level->party_hooks = &hooks;
    }
    bool prepared = !level || level->party_state;
    for (phaser_t *undone = p; !prepared && undone != level; undone = undone->parent) {
        sys_free(undone->party_state);
        undone->party_state = NULL;
    }
    core_unlock(p);
    return prepared ? 0 : PHASER_NO_MEMORY;
}

struct slot *heap_take_slot(phaser_t *p)
{
    struct heap_slot *own = heap_prepare(p) == 0 ? sys_new(struct heap_slot) : NULL;
    if (!own)
        return NULL;
    slot_init(&own->slot);
    own->slot.child = p->parent ? p : NULL;
    return &own->slot;
}

void heap_list_slot(phaser_t *p, struct slot *slot, bool can_signal)
{
    core_lock(p);
    open_list_append(&table_of(p->root)->slots, &slot->in_tree);
    if (can_signal) {
        p->pins += p->parent != NULL;
        open_list_append(&table_of(p)->members, &slot->member.link);
        for (phaser_t *at = p; at->parent && open_list_empty(&table_of(at)->branch.link);
             at = at->parent)
            open_list_append(&table_of(at->parent)->members, &table_of(at)->branch.link);
    }
    core_unlock(p);
}

int heap_set_name(phaser_t *p, struct slot *slot, const char *name, size_t size)
{
    struct heap_slot *own = container_of(slot, struct heap_slot, slot);
    char *copy = sys_alloc(size, 1);
    if (!copy)
        return PHASER_NO_MEMORY;
    core_lock(p);
    sys_free(own->name);
    own->name = memcpy(copy, name, size);
    slot->name = distance_to(slot, copy);
    core_unlock(p);
    return 0;
}
