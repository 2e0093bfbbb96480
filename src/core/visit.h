/* Which thread is inside which phaser, so that destroy can wait for those on their way out.
 *
 * A call marks a record of its own thread, not a counter in the phaser, which would be a second
 * contended write in every phase. The mark precedes the call's arrival, so a destroyer whose wait
 * has returned sees the mark of everyone who arrived.
 *
 * Records are listed in a few buckets, and a phaser remembers which buckets have visited it. While
 * a bucket's lock is held, a phaser that one of its records is inside cannot be freed. */
#ifndef CORE_VISIT_H
#define CORE_VISIT_H

#include "core/object.h"
#include "wait/queue.h"

/* Besides a phase, what a visit can be blocked on. */
#define BLOCKED_ON_NOTHING UINT32_C(0xffffffff)
#define BLOCKED_ON_WAITERS UINT32_C(0xfffffffe) /* a signal that is held back by max_lead */

struct visit {
    _Atomic(phaser_t *) inside;
    _Atomic uint32_t blocked_on;
    _Atomic bool watched; /* a destroyer wants a wake when either of those changes */
    bool vacant;          /* listed, and not in use */
    uint32_t bucket_bit;
    int thread_id;
    struct link link;
};

/* A thread's outermost call uses its standing record. A nested call lists one from its stack. */
extern SYS_THREAD_LOCAL struct visit standing_visit;

struct visit *visit_enlist(struct visit *spare);
void visit_delist(struct visit *visit);
void visit_wake_destroyer(struct visit *visit);

ALWAYS_INLINE struct visit *visit_begin(phaser_t *p, struct visit *spare)
{
    struct visit *visit = sys_local(standing_visit);
    if (unlikely(!visit->vacant))
        visit = visit_enlist(spare);
    visit->vacant = false;
    /* The CAS or wake that lets another thread destroy the phaser publishes all this. */
    phaser_t *owner = p->owner;
    if (unlikely(!(sys_load(&owner->visitor_buckets, RELAXED) & visit->bucket_bit)))
        sys_or(&owner->visitor_buckets, visit->bucket_bit, RELAXED);
    sys_store(&visit->blocked_on, BLOCKED_ON_NOTHING, RELAXED);
    sys_store(&visit->inside, owner, RELEASE); /* after the reset, and after any earlier visit */
    return visit;
}

/* The store before this, and the load here, pair with the destroyer's store and loads. */
ALWAYS_INLINE void visit_changed(struct visit *visit)
{
    if (unlikely(sys_load(&visit->watched, SEQ_CST)))
        visit_wake_destroyer(visit);
}

ALWAYS_INLINE void visit_block_on(struct visit *visit, uint32_t phase)
{
    sys_store(&visit->blocked_on, phase, SEQ_CST);
    visit_changed(visit);
}

ALWAYS_INLINE void visit_end(struct visit *const *variable)
{
    struct visit *visit = *variable;
    sys_store(&visit->inside, NULL, SEQ_CST); /* the phaser may be freed from here on */
    visit_changed(visit);
    if (likely(visit == sys_local(standing_visit)))
        visit->vacant = true;
    else
        visit_delist(visit);
    queue_settle();
}

/* Declares `name`, a visit to `p` that lasts to the end of the scope. */
#define VISIT(name, p)                                                                             \
    struct visit name##_spare;                                                                     \
    struct visit *const name ON_EXIT(visit_end) __attribute__((unused)) =                          \
        visit_begin(p, &name##_spare)

/* Waits until no thread is inside `p`. Returns 0, PHASER_BUSY or PHASER_DEADLOCK. */
int visits_drain(phaser_t *p);

/* Calls `function` for each visit in progress, to a phaser that stays allocated during the call,
 * until it returns false. It must not lock a tree or enter a phaser. */
void visits_for_each(bool (*function)(struct visit *visit, phaser_t *inside, void *context),
                     void *context);

/* The kernel's id of the calling thread, without a system call. */
static inline int visit_thread_id(void)
{
    return sys_local(standing_visit)->thread_id;
}

#endif
