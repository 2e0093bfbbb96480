/* The phaser object, and the hooks by which the layers above the core take part in its work. */
#ifndef CORE_OBJECT_H
#define CORE_OBJECT_H

#include "base/list.h"
#include "core/block.h"
#include "sys/sanitizer.h"
#include "wait/wait.h"

#include <phaser/party.h>

/* Parties with handles. Set on the root before any duty or pin that needs them. */
struct party_hooks {
    /* `p` has closed in `phase`, and neither its parent nor on_advance has heard yet. */
    void (*combine)(phaser_t *p, uint32_t phase);
    /* The root has advanced, and its waiters are released. */
    void (*deliver)(phaser_t *root);
    /* These two run under the tree's lock: the user has destroyed `p`; its memory is going. */
    void (*destroyed)(phaser_t *p);
    void (*freed)(phaser_t *p);
};

/* A root whose block other processes map. */
struct peer_hooks {
    /* Looks for dead peers, during a long wait. Returns the time until it should look again. */
    int64_t (*patrol)(phaser_t *root);
    /* The tree's lock is ours, and its last holder died. */
    void (*repair)(phaser_t *root);
    /* These two enclose each attempt to register, or arrive for, anonymous parties. An error from
     * the first refuses the call. `phase` is negative if nothing was done; `change` may be too. */
    int (*begin_anonymous)(phaser_t *root);
    void (*end_anonymous)(phaser_t *root, int phase, int change, unsigned arrivals);
    /* Lets go of the block. */
    void (*detach)(phaser_t *root);
};

/* Diagnosis. Set on the root as it is made, and only when switched on. */
struct observer_hooks {
    /* A thread is about to arrive at `p`, for `party` or (NULL) anonymously. */
    void (*arriving)(phaser_t *p, phaser_party_t *party);
    /* This thread has arrived at `phase` for anonymous parties. */
    void (*arrived)(phaser_t *p, uint32_t phase, bool leaving);
    /* This thread's arrival has completed `phase`. */
    void (*completed)(phaser_t *root, uint32_t phase);
    /* A wait for a phase has ended. NULL unless waits are to be timed. */
    void (*waited)(phaser_t *p, const struct wait *wait, int result, int64_t waited_ns);
    /* A wait is growing long. Returns the length at which to call again, or NEVER. */
    int64_t (*stalled)(phaser_t *p, uint32_t phase, int64_t waited_ns);
    /* These two run under the tree's lock: a handle is going; the memory of `p` is going. For
     * a root, which nobody can enter by then, the second may let go of the lock for a while. */
    void (*party_freed)(phaser_party_t *party);
    void (*freed)(phaser_t *p);
};

struct phaser_object {
    struct block own_block; /* unused in a shared phaser */

    /* Fixed once the phaser is made. */
    struct block *block;
    struct block *root_block;
    phaser_t *root;
    phaser_t *parent;
    phaser_t *owner; /* whose destruction covers calls on this phaser: itself, or its root */
    struct wait_style style;
    const struct observer_hooks *observer; /* the root's */
    const struct peer_hooks *peers;
    bool (*on_advance)(int phase, int parties, void *context);
    void *context;
    _Atomic uint32_t visitor_buckets; /* see visit.h */
    _Atomic bool wide;                /* in the root; a hint */
    uint32_t max_lead;
    phaser_t *jump; /* an ancestor, chosen so that any other is O(log depth) steps away */
    size_t depth;

    /* Under the tree's lock. */
    const struct party_hooks *party_hooks;
    struct link children;
    struct link sibling;
    size_t pins;        /* keeps the memory: one for the user, and one for each child and seat */
    size_t descendants; /* in the root */
    size_t undestroyed; /* in the root: phasers of the tree that the user has yet to destroy */

    /* Each belongs to one of the layers above. */
    struct company *company;
    struct attachment *attachment;
    struct observation *observation;

    _Alignas(CACHE_LINE) struct stack stacks[2]; /* in the root: nodes for even and odd phases */
    _Atomic uint32_t turns[2]; /* in the root: registrations that wait to join such a phase */
    /* In a wide tree's root: a copy of the phase; see core_bell_holds(). */
    _Alignas(CACHE_LINE) _Atomic uint32_t bell;
    _Alignas(CACHE_LINE) char name[];
};

/* The state of `p` in the terms of its root, given that its own word was `own` a moment ago. */
static inline state_t core_reconcile(const phaser_t *p, state_t own)
{
    /* ACQUIRE pairs with the advance, for those who join or ask for the phase. */
    return p->parent ? state_reconcile(own, sys_load(&p->root_block->state, ACQUIRE)) : own;
}

static inline state_t core_state(const phaser_t *p)
{
    /* ACQUIRE also keeps the child's load before the root's. */
    return core_reconcile(p, sys_load(&p->block->state, ACQUIRE));
}

/* Where ThreadSanitizer is told about the arrivals at a phase. Phases that share an address hide
 * races between a thread that runs that far ahead and one that is slow to wake. */
enum { SANITIZER_TAGS = 16 }; /* a power of two, no more than CARGO_SIZE */

static inline void *core_sanitizer_tag(const phaser_t *p, uint32_t phase)
{
    return &p->root_block->cargo[phase % SANITIZER_TAGS];
}

static inline void core_lock(phaser_t *p)
{
    if (sys_lock(&p->root_block->lock))
        p->root->peers->repair(p->root);
}

static inline void core_unlock(phaser_t *p)
{
    sys_unlock(&p->root_block->lock);
}

/* Sets bits among the duties of `p`, without taking the line from its readers if they are set. */
static inline void core_add_duty(phaser_t *p, uint32_t bits)
{
    /* SEQ_CST for DUTY_DELIVER: see core_deliver(). An arrival publishes the others. */
    if ((sys_load(&p->block->duties, SEQ_CST) & bits) != bits)
        sys_or(&p->block->duties, bits, SEQ_CST);
}

#endif
