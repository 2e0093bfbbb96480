/* The waiter: one object for each call in progress, which is passed down through the layers.
 *
 * It holds the call's hazard pointer, so that destroy can wait for those on their way out without
 * a counter in the phaser, which would be a second contended write in every phase. A call sets the
 * pointer before it arrives. So a destroyer whose wait has returned sees everyone who arrived.
 *
 * Waiters come from a pool that is never freed, and belong to no thread. A fiber may therefore take
 * its call to another thread, and a longjmp() out of one leaves nothing dangling. */
#ifndef PARK_WAITER_H
#define PARK_WAITER_H

#include "sys/atomic.h"
#include "sys/compiler.h"
#include "sys/lock.h"
#include "sys/thread.h"

#include <phaser/notify.h>

/* Lies in an object that calls can be inside. Hazard pointers point to it. */
struct callers {
    _Atomic uint64_t groups;   /* the pool's groups whose waiters have been here */
    _Atomic uint32_t unpooled; /* calls for which the pool had no memory */
};

/* What a call can be blocked on, besides a phase, which is given as its number plus one. */
#define BLOCKED_ON_NOTHING 0
#define BLOCKED_ON_MAX_LEAD UINT32_MAX

/* The leaf at which a thread last found a place in some tiers; see core/tiers.h. */
struct leaf_hint {
    uint16_t serial;
    uint16_t leaf;
};

enum { LEAF_HINTS = 6 }; /* for as many phasers that a team uses in turn */

struct waiter {
    /* Other threads read these. */
    _Atomic(struct callers *) inside; /* the hazard pointer; NULL if the waiter is free */
    _Atomic uint32_t blocked_on;
    _Atomic int thread_id;

    /* See callback.h. */
    _Atomic(phaser_notice_t *) deferred; /* the newest of a ring of callbacks to run */
    _Atomic uintptr_t callback_frame;    /* 0 unless the call is running the user's code */
    _Atomic uintptr_t callback_return;
    _Atomic(const phaser_t *) advancing; /* the root whose on_advance that code is */
    _Atomic unsigned advancing_parties;  /* and what that was told */

    bool has_leaver;    /* which of `party` and `leaver` is set */
    bool is_destructor; /* see DESTRUCTOR() */
    uint64_t group;     /* its bit in `groups`; 0 if it is not from the pool */
    uint64_t result;    /* the folded terms of the phase that the call is completing */

    /* Hints that outlive the call. A thread nearly always gets the waiter that it had last. */
    uint64_t last_state; /* what it last wrote to a state word */
    uint32_t spin_halvings;
    uint32_t counted_in; /* the last period in which the wait policy counted it */
    struct leaf_hint leaf_hints[LEAF_HINTS];

    /* For reports, and set only in a call on a phaser that has a listener. */
    const void *site; /* the address to which the call returns */
    union {
        struct phaser_party *party;  /* NULL unless the call is through a handle */
        struct party_record *leaver; /* instead, once it has freed a handle */
    };
};

_Static_assert(sizeof(struct waiter) <= CACHE_SPAN, "the pool gives each waiter one span");

/* All that the library keeps for each thread. None of it is the state of a call. */
struct thread_cache {
    struct waiter *recent[2]; /* to try first; the second serves nested calls */
    struct waiter *callback;  /* the last to begin a callback here; see callback.h */
    const void *next_site;    /* from phaser_set_call_site() */
    int thread_id;
    bool has_waited;
};

extern SYS_THREAD_LOCAL struct thread_cache thread_cache;

/* How many forks lie between the process that first used the library and this one. It changes only
 * while the process has one thread. */
extern uint32_t fork_depth;

/* Serialises core_check_lock_after_fork(). A child of fork() gets it unlocked. */
extern struct sys_lock fork_check_lock;

/* For calls that are inside no phaser, or no longer. */
extern struct callers inside_nothing;

/* Takes a free waiter. Pairs with waiter_release(), whose RELEASE the CAS also passes on. */
ALWAYS_INLINE bool waiter_try_claim(struct waiter *waiter, struct callers *callers)
{
    struct callers *none = NULL;
    return waiter && sys_cas(&waiter->inside, &none, callers, ACQUIRE, RELAXED);
}

/* Searches or grows the pool. Without memory it gives `spare`. */
struct waiter *waiter_find(struct callers *callers, struct waiter *spare);

/* Takes over the deferred callbacks of one that has plainly been left; see callback.c. */
void callback_adopt_stranded(struct waiter *waiter);

ALWAYS_INLINE struct waiter *waiter_begin(struct callers *callers, struct waiter *spare)
{
    struct waiter *waiter = sys_local(thread_cache)->recent[0];
    if (unlikely(!waiter_try_claim(waiter, callers)))
        waiter = waiter_find(callers, spare);
    /* RELAXED: the CAS or wake that lets another thread destroy the phaser publishes these. */
    sys_store(&waiter->thread_id, sys_local(thread_cache)->thread_id, RELAXED);
    if (unlikely(waiter->group & ~sys_load(&callers->groups, RELAXED)))
        sys_or(&callers->groups, waiter->group, RELAXED);
    if (unlikely(sys_local(thread_cache)->callback))
        callback_adopt_stranded(waiter);
    return waiter;
}

ALWAYS_INLINE void waiter_release(struct waiter *waiter)
{
    sys_store(&waiter->blocked_on, BLOCKED_ON_NOTHING, RELAXED);
    sys_store(&waiter->thread_id, 0, RELAXED);
    sys_store(&waiter->inside, NULL, RELEASE); /* the phaser may be freed from here on */
}

/* Leaves the phaser, runs the deferred callbacks, and frees the waiter. */
void waiter_finish(struct waiter *waiter);

ALWAYS_INLINE void waiter_end(struct waiter *const *variable)
{
    struct waiter *waiter = *variable;
    if (unlikely(sys_load(&waiter->deferred, RELAXED) || !waiter->group))
        waiter_finish(waiter);
    else
        waiter_release(waiter);
}

/* Declares `name`, the waiter of a call that is inside `callers` to the end of the scope. */
#define WAITER(name, callers)                                                                      \
    struct waiter name##_spare;                                                                    \
    struct waiter *const name ON_EXIT(waiter_end) = waiter_begin(callers, &name##_spare)

static inline void waiter_end_destructor(struct waiter *const *waiter)
{
    (*waiter)->is_destructor = false;
}

/* Marks the rest of the scope as one that a child of fork() may run on what it only inherited. */
#define DESTRUCTOR(waiter)                                                                         \
    struct waiter *const waiter##_destructor ON_EXIT(waiter_end_destructor) = waiter;              \
    waiter##_destructor->is_destructor = true

/* The kernel's id of the thread that is running the call. */
static inline int waiter_thread(const struct waiter *waiter)
{
    return sys_load(&waiter->thread_id, RELAXED);
}

/* The same question for a thread that has exited. Nothing orders that thread's last store before
 * a load of ours, but a CAS succeeds only on the latest value. */
static inline bool waiter_still_has_thread(const struct waiter *waiter, int thread_id)
{
    return sys_cas((_Atomic int *)&waiter->thread_id, &thread_id, thread_id, RELAXED, RELAXED);
}

/* RELEASE: whoever sees this also sees the hazard pointer that it is about, and that phaser. */
static inline void waiter_block_on(struct waiter *waiter, uint32_t what)
{
    sys_store(&waiter->blocked_on, what, RELEASE);
}

/* What a waiter that was seen `inside` is blocked on there. */
uint32_t waiter_blocked_on(const struct waiter *waiter, const struct callers *inside);

/* The kernel's id of the calling thread, without a system call. */
int current_thread_id(void);

/* Calls `function` for each call in progress in `groups`, until it returns false. Only its
 * destroyer may read `inside`, or one who has RCU protect it and finds the waiter blocked there. */
void waiters_for_each(uint64_t groups,
                      bool (*function)(const struct waiter *waiter, struct callers *inside,
                                       void *context),
                      void *context);

#endif
