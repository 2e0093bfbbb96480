/* The phaser object, and the three ways in which the layers built on the core take part in its
 * work: party hooks, a periodic check, and the event hook. */
#ifndef CORE_OBJECT_H
#define CORE_OBJECT_H

#include "base/list.h"
#include "core/block.h"
#include "core/event.h"
#include "core/fanout.h"
#include "park/wait.h"
#include "sys/assert.h"
#include "sys/lock.h"
#include "sys/probe.h"
#include "sys/sanitizer.h"

/* Parties with handles. Set on the root before any flag that needs them. */
struct party_hooks {
    /* `p` has closed in `phase`, and neither its parent nor on_advance has heard yet. */
    void (*combine)(struct waiter *waiter, phaser_t *p, uint32_t phase);
    /* Sets their result. Returns false, and changes nothing, if their tags differ. */
    bool (*fold_terms)(struct terms *terms);
    /* Gives each signal-wait party of a closed `p` its leaf, in fours by the order of joining, or
     * none. Returns how many they are. */
    unsigned (*assign_leaves)(phaser_t *p, bool to_tiers);
    /* The root has advanced, and its waiters are released. */
    void (*deliver)(struct waiter *waiter, phaser_t *root);
    /* The memory of `p` is going. Under the tree's lock. */
    void (*free)(phaser_t *p);
};

/* See shape.h. All but the pointer are RELAXED hints. */
struct shape_hints {
    _Atomic uint32_t least_parties; /* with fewer, it is not reviewed */
    _Atomic uint32_t reviewed_at;
    _Atomic uint32_t interval; /* phases until the next review */
    _Atomic uint32_t cpus;     /* in the root: that its tree used */
    _Atomic bool wants_tiers;
    _Atomic bool has_changed;
    _Atomic(struct fanout *) fanout_memory; /* in the root: kept while it is not in use */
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
    bool times_waits; /* the listener hears when waits begin and end */
    bool is_rcu_read; /* reports may reach it through a waiter, so it is retired and not freed */
    phaser_t *jump;   /* an ancestor, chosen so that any other is O(log depth) steps away */
    size_t depth;
    struct callers callers;

    /* Seldom written. */
    _Atomic(struct fanout *) fanout; /* in the root of a tree that many CPUs use */
    _Atomic(struct tiers *) tiers;
    struct shape_hints shape;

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
    _Alignas(CACHE_LINE) char name[];
};

/* Where the running function returns to. Once that is inlined, it is where its caller does. */
#define CALL_SITE __builtin_return_address(0)

ALWAYS_INLINE void core_note_call(struct waiter *waiter, const phaser_t *p, phaser_party_t *party,
                                  const void *site)
{
    struct thread_cache *cache = sys_local(thread_cache);
    waiter->site = cache->next_site ? cache->next_site : site;
    waiter->party = party;
    waiter->has_leaver = false;
    cache->next_site = NULL;
    sys_probe(site, p->root, waiter->site);
}

/* Declares `name`, the waiter of a call on `p` that lasts to the end of the scope. The busiest
 * calls have a copy for when there is no listener, in which `has_no_listener` is a constant. */
#define CALL_FROM(name, p, party, site, has_no_listener)                                           \
    WAITER(name, &(p)->owner->callers);                                                            \
    if (!(has_no_listener) && unlikely((p)->listener))                                             \
    core_note_call(name, p, party, site)
#define CALL_ON(name, p) CALL_FROM(name, p, NULL, CALL_SITE, false)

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

/* ACQUIRE pairs with the review that made it. */
static inline struct fanout *core_fanout(const phaser_t *p)
{
    return sys_load(&p->root->fanout, ACQUIRE);
}

/* False proves that the tree has not terminated, without a look at the state's line. RELAXED: the
 * ending is set before the termination, so whoever has heard of that sees it. */
static inline bool core_is_ending(const phaser_t *p)
{
    return sys_load(&p->root_block->ending, RELAXED) != 0;
}

/* What the word of a child or a leaf means now. An open one holds the phase still, and a closed one
 * with parties lags by one phase at most. So in a wide tree the root's line is seldom needed. */
static inline state_t core_reconcile_nearby(const phaser_t *p, state_t own)
{
    struct fanout *fanout = core_fanout(p);
    if (!core_is_ending(p) && state_parties(own) > 0) {
        if (!state_closed(own))
            return own;
        if (fanout && release_word_shows(fanout_word(fanout, sys_cpu_current()),
                                         phase_after(state_phase(own))))
            return state_advance(own);
    }
    return state_reconcile(own, core_root_state(p));
}

/* Without the arrivals that are still in its tiers; see counts.h. */
static inline state_t core_state(const phaser_t *p)
{
    /* ACQUIRE also keeps the child's load before the root's. */
    return core_reconcile(p, block_load(p->block, ACQUIRE));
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
