/* The pool of waiters. It doubles when a search finds it crowded, and never shrinks or moves. */
#include "park/waiter.h"

#include "park/callback.h"
#include "sys/cpu.h"
#include "sys/memory.h"
#include "sys/rcu.h"

/* Powers of two. The built-in waiters serve some 500 calls at once without any allocation. */
#ifndef BUILT_IN_WAITERS /* the schedule explorer sets small ones */
#define BUILT_IN_WAITERS 1024
#define FIRST_WAITERS 64
#endif

enum {
    GROUPS = 64, /* the bits of callers.groups */
    PROBES = 32, /* so many busy waiters in a row mean that the pool is well over half full */
    STRIDE = 37, /* odd, so that probes reach every waiter, and long enough to leave a cluster */
    DOUBLINGS = 31
};

struct padded_waiter {
    _Alignas(CACHE_SPAN) struct waiter waiter;
};

static struct padded_waiter built_in[BUILT_IN_WAITERS];
static _Atomic(struct padded_waiter *) added[DOUBLINGS]; /* [i] holds waiters 2^i to 2^(i+1) - 1 */
static _Atomic uint32_t pool_size = FIRST_WAITERS;
static _Atomic uint32_t searches;

SYS_THREAD_LOCAL struct thread_cache thread_cache;
struct callers inside_nothing;

static unsigned log2_of(uint32_t number)
{
    return 31U - (unsigned)__builtin_clz(number);
}

static uint32_t size_of_pool(void)
{
    return sys_load(&pool_size, ACQUIRE); /* pairs with grow_pool() */
}

static struct waiter *waiter_at(uint32_t index)
{
    if (index < BUILT_IN_WAITERS)
        return &built_in[index].waiter;
    return &sys_load(&added[log2_of(index)], RELAXED)[index - (1U << log2_of(index))].waiter;
}

static bool grow_pool(uint32_t size)
{
    /* ACQUIRE and RELEASE: whoever raises the size passes on the zeroed waiters. */
    if (size >= BUILT_IN_WAITERS && !sys_load(&added[log2_of(size)], ACQUIRE)) {
        struct padded_waiter *none = NULL;
        struct padded_waiter *more = sys_alloc(size * sizeof *more, CACHE_SPAN);
        if (!more)
            return false;
        if (!sys_cas(&added[log2_of(size)], &none, more, ACQ_REL, ACQUIRE))
            sys_free(more);
    }
    sys_cas(&pool_size, &size, 2 * size, RELEASE, RELAXED);
    return true;
}

static struct waiter *search_pool(struct callers *callers)
{
    uint32_t index = sys_add(&searches, 1, RELAXED);
    for (;;) {
        uint32_t size = size_of_pool();
        for (uint32_t probe = 0; probe < PROBES && probe < size; probe++, index += STRIDE) {
            struct waiter *waiter = waiter_at(index % size);
            if (!sys_load(&waiter->inside, RELAXED) && waiter_try_claim(waiter, callers)) {
                waiter->group = UINT64_C(1) << index % size % GROUPS;
                return waiter;
            }
        }
        if (!grow_pool(size))
            return NULL;
    }
}

uint32_t fork_depth;
struct sys_lock fork_check_lock;
static _Atomic bool is_in_use; /* RELAXED: only a child of fork() reads it */

/* Only the thread that forked lives on in the child, under a new id. RELAXED: it is alone. */
static void forget_other_threads(void)
{
    if (!sys_load(&is_in_use, RELAXED))
        return;
    struct thread_cache *cache = sys_local(thread_cache);
    int old_id = cache->thread_id;
    cache->thread_id = old_id ? sys_thread_id() : 0;
    for (uint32_t index = 0; index < size_of_pool(); index++) {
        struct waiter *waiter = waiter_at(index);
        if (old_id && waiter_thread(waiter) == old_id)
            sys_store(&waiter->thread_id, cache->thread_id, RELAXED);
        else if (sys_load(&waiter->inside, RELAXED))
            *waiter = (struct waiter){.group = UINT64_C(1) << index % GROUPS};
    }
    fork_depth++;
    fork_check_lock = (struct sys_lock){0};
    sys_rcu_after_fork();
}

SYS_AT_LOAD(0) static void add_fork_hook(void)
{
    sys_on_fork(NULL, NULL, forget_other_threads);
}

NEVER_INLINE int current_thread_id(void)
{
    struct thread_cache *cache = sys_local(thread_cache);
    if (unlikely(!cache->thread_id)) {
        sys_store(&is_in_use, true, RELAXED);
        cache->thread_id = sys_thread_id();
        sys_cpu_note_thread();
    }
    return cache->thread_id;
}

struct waiter *waiter_find(struct callers *callers, struct waiter *spare)
{
    current_thread_id();
    struct waiter **recent = sys_local(thread_cache)->recent;
    struct waiter *waiter = waiter_try_claim(recent[1], callers) ? recent[1] : search_pool(callers);
    if (waiter) {
        recent[1] = recent[0];
        return recent[0] = waiter;
    }
    *spare = (struct waiter){.inside = callers};
    sys_add(&callers->unpooled, 1, RELAXED); /* published as a hazard pointer is */
    return spare;
}

static void release_on_exit(struct waiter *const *waiter)
{
    waiter_release(*waiter);
}

void waiter_finish(struct waiter *waiter)
{
    struct waiter *const finishing ON_EXIT(release_on_exit) = waiter;
    /* RELEASE, both: the phaser may be freed from here on, even by one of the callbacks. */
    if (!finishing->group)
        sys_sub(&sys_load(&finishing->inside, RELAXED)->unpooled, 1, RELEASE);
    sys_store(&finishing->inside, &inside_nothing, RELEASE);
    callback_run_deferred(finishing);
}

uint32_t waiter_blocked_on(const struct waiter *waiter, const struct callers *inside)
{
    /* ACQUIRE pairs with waiter_block_on(), so that the second look tells a later call's value. */
    uint32_t blocked_on = sys_load(&waiter->blocked_on, ACQUIRE);
    return sys_load(&waiter->inside, RELAXED) == inside ? blocked_on : BLOCKED_ON_NOTHING;
}

void waiters_for_each(uint64_t groups,
                      bool (*function)(const struct waiter *waiter, struct callers *inside,
                                       void *context),
                      void *context)
{
    for (uint32_t size = size_of_pool(); groups; groups &= groups - 1) {
        for (uint32_t index = (uint32_t)__builtin_ctzll(groups); index < size; index += GROUPS) {
            /* Pairs with the end of a call, which is then done with its phaser. */
            struct callers *inside = sys_load(&waiter_at(index)->inside, ACQUIRE);
            if (inside && !function(waiter_at(index), inside, context))
                return;
        }
    }
}
