#include "inspect/snapshot.h"

#include "sys/memory.h"
#include "sys/rcu.h"

#include <stdlib.h>

enum { LATECOMERS = 16 }; /* room for threads that block between the count and the copy */

static bool count_waiter(const struct waiter *waiter, struct callers *inside, void *count)
{
    (void)waiter, (void)inside;
    ++*(size_t *)count;
    return true;
}

static bool copy_waiter(const struct waiter *waiter, struct callers *inside, void *context)
{
    struct snapshot *snapshot = context;
    uint32_t blocked_on = waiter_blocked_on(waiter, inside);
    if (inside == &inside_nothing || blocked_on == BLOCKED_ON_NOTHING)
        return true;
    const phaser_t *p = container_of(inside, phaser_t, callers);
    core_lock(p); /* a shared phaser may be detaching */
    state_t state = core_root_state(p);
    core_unlock(p);
    bool held_back = blocked_on == BLOCKED_ON_MAX_LEAD;
    if (!state_terminated(state) && (held_back || blocked_on == phase_mark(state_phase(state))))
        snapshot->threads[snapshot->count++] = (struct blocked){.thread_id = waiter_thread(waiter),
                                                                .phaser = p,
                                                                .phase = state_phase(state),
                                                                .held_back = held_back};
    return snapshot->count < snapshot->room;
}

static int compare_threads(const void *first, const void *second)
{
    return ((const struct blocked *)first)->thread_id - ((const struct blocked *)second)->thread_id;
}

struct snapshot snapshot_take(void)
{
    struct snapshot snapshot = {.room = LATECOMERS, .section = sys_rcu_read_lock()};
    waiters_for_each(UINT64_MAX, count_waiter, &snapshot.room);
    snapshot.threads =
        sys_alloc(snapshot.room * sizeof *snapshot.threads, _Alignof(struct blocked));
    if (snapshot.threads) {
        waiters_for_each(UINT64_MAX, copy_waiter, &snapshot);
        qsort(snapshot.threads, snapshot.count, sizeof *snapshot.threads, compare_threads);
    }
    return snapshot;
}

void snapshot_release(struct snapshot *snapshot)
{
    sys_rcu_read_unlock(snapshot->section);
    sys_free(snapshot->threads);
}

struct blocked *snapshot_find(const struct snapshot *snapshot, int thread_id)
{
    struct blocked key;
    key.thread_id = thread_id;
    return snapshot->count
               ? bsearch(&key, snapshot->threads, snapshot->count, sizeof key, compare_threads)
               : NULL;
}
