/* The phaser object, and the three ways in which the layers built on the core take part in its
 * work: party hooks, a periodic check, and the event hook. */
#ifndef CORE_OBJECT_H
#define CORE_OBJECT_H

#include "base/list.h"
#include "core/block.h"
#include "core/event.h"
#include "park/wait.h"
#include "sys/assert.h"
#include "sys/lock.h"
#include "sys/sanitizer.h"

/* Parties with handles. Set on the root before any flag that needs them. */
struct party_hooks {
    /* `p` has closed in `phase`, and neither its parent nor on_advance has heard yet. */
    void (*combine)(struct waiter *waiter, phaser_t *p, uint32_t phase);
    /* The root has advanced, and its waiters are released. */
    void (*deliver)(struct waiter *waiter, phaser_t *root);
    /* The memory of `p` is going. Under the tree's lock. */
    void (*free)(phaser_t *p);
};

struct phaser_object {
    struct block own_block; /* unused if `block` lies elsewhere */

    /* Fixed once the phaser is made. */
    struct block *block;
    struct block *root_block;
    phaser_t *root;
    phaser_t *parent;
    phaser_t *owner; /* whose destruction covers calls on this phaser: itself, or its root */
    struct wait_config config;
    bool (*on_advance)(int phase, int parties, void *context);
    void *context;
    listener_t listener; /* the root's; NULL unless diagnosis is on */
    /* Optional. Run by waiters as their waits grow long. Returns the time until it is due again. */
    int64_t (*periodic_check)(struct waiter *waiter, phaser_t *root);
    uint32_t max_lead;
    bool is_rcu_read;  /* reports may reach it through a waiter, so it is retired and not freed */
    _Atomic bool wide; /* in the root; a hint */
    phaser_t *jump;    /* an ancestor, chosen so that any other is O(log depth) steps away */
    size_t depth;
    struct callers callers;

    /* Each belongs to one of the layers built on the core. */
    const struct party_hooks *party_hooks;
    struct party_state *party_state;
    struct attachment *attachment;
    struct observation *observation;

    /* The root's lock is the tree's. It guards the tree's shape, and its lists of parties. */
    _Alignas(CACHE_LINE) struct sys_lock lock;
    _Atomic uint32_t fork_depth; /* in the root: of the last process to use the lock */
    bool lock_is_lost;           /* a fork left its holder behind */
    struct link children;
    struct link sibling;
    size_t pins;        /* keeps the memory: one for the user, and one for each child and slot */
    size_t descendants; /* in the root */
    size_t undestroyed; /* in the root: phasers of the tree that the user has yet to destroy */
    struct retired retired;

    _Alignas(CACHE_LINE) struct node_stack stacks[2]; /* in the root: even and odd phases */
    /* In a wide tree's root: a copy of the phase; see core_release_word_holds(). */
    _Alignas(CACHE_LINE) _Atomic uint32_t release_word;
    _Alignas(CACHE_LINE) char name[];
};

/* Declares `name`, the waiter of a call on `p` that lasts to the end of the scope. */
#define CALL_ON(name, p) WAITER(name, &(p)->owner->callers)

/* ACQUIRE pairs with the advance, for those who join or ask for the phase. */
static inline state_t core_root_state(const phaser_t *p)
{
    return block_load(p->root_block, ACQUIRE);
}

/* The state of `p` in the terms of its root, given that its own word was `own` a moment ago. */
static inline state_t core_reconcile(const phaser_t *p, state_t own)
{
    return p->parent ? state_reconcile(own, core_root_state(p)) : own;
}

static inline state_t core_state(const phaser_t *p)
{
    /* ACQUIRE also keeps the child's load before the root's. */
    return core_reconcile(p, block_load(p->block, ACQUIRE));
}

/* The same, but counting only the anonymous parties. */
static inline state_t core_anonymous_state(const phaser_t *p)
{
    state_t own = sys_load(&p->block->anonymous, ACQUIRE);
    return state_reconcile(own, core_root_state(p));
}

/* Where ThreadSanitizer is told about the arrivals at a phase. Phases that share an address hide
 * races between a thread that runs that far ahead and one that is slow to wake. */
enum { SANITIZER_TAGS = 16 }; /* a power of two, no more than INLINE_RESULT_SIZE */

static inline void *core_sanitizer_tag(const phaser_t *p, uint32_t phase)
{
    return &p->root_block->inline_result[phase % SANITIZER_TAGS];
}

static inline bool core_is_locked(const phaser_t *p)
{
    return sys_lock_is_held(&p->root->lock);
}

void core_check_lock_after_fork(phaser_t *root);

/* Whether this is a child of fork() whose copy of the tree was in the middle of a change. */
static inline bool core_lock_is_lost(const phaser_t *p)
{
    /* ACQUIRE pairs with core_check_lock_after_fork(), and shows lock_is_lost. */
    if (unlikely(sys_load(&p->root->fork_depth, ACQUIRE) != fork_depth))
        core_check_lock_after_fork(p->root);
    return p->root->lock_is_lost;
}

static inline void core_lock(const phaser_t *p)
{
    sys_assert(!core_is_locked(p));
    core_lock_is_lost(p); /* first, so that no holder in this process is taken for a lost one */
    sys_lock(&p->root->lock);
}

static inline void core_unlock(const phaser_t *p)
{
    sys_assert(core_is_locked(p));
    sys_unlock(&p->root->lock);
}

/* core_emit(p, .kind = EVENT_..., ...) */
#define core_emit(p, ...)                                                                          \
    (unlikely((p)->listener) ? (p)->listener(&(struct event){.phaser = (p), __VA_ARGS__}) : NEVER)

#endif
