#include "inspect/snapshot.h"

#include "inspect/text.h"
#include "sys/memory.h"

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
    int thread_id = waiter_thread(waiter);
    uint32_t blocked_on = waiter_blocked_on(waiter, inside);
    if (inside == &inside_nothing || blocked_on == BLOCKED_ON_NOTHING || !thread_id ||
        thread_id != waiter_thread(waiter))
        return true;
    const phaser_t *p = container_of(inside, phaser_t, callers);
    core_lock(p); /* a shared phaser may be detaching */
    state_t state = core_root_state(p);
    core_unlock(p);
    bool held_back = blocked_on == BLOCKED_ON_MAX_LEAD;
    if (state_terminated(state) || (!held_back && blocked_on != phase_mark(state_phase(state))))
        return true;
    struct blocked *blocked = &snapshot->threads[snapshot->count++];
    *blocked = (struct blocked){.thread_id = thread_id,
                                .phaser = p,
                                .root = p->root,
                                .phase = state_phase(state),
                                .held_back = held_back};
    copy_name(blocked->name, p->name);
    return snapshot->count < snapshot->room;
}

static int compare_stalls(const void *first, const void *second)
{
    const struct blocked *a = first;
    const struct blocked *b = second;
    if (a->root != b->root)
        return (uintptr_t)a->root < (uintptr_t)b->root ? -1 : 1;
    return a->phase != b->phase ? (int)a->phase - (int)b->phase : a->held_back - b->held_back;
}

static int compare_ids(const void *first, const void *second)
{
    return ((const struct blocked *)first)->thread_id - ((const struct blocked *)second)->thread_id;
}

struct snapshot snapshot_take(void)
{
    struct snapshot snapshot = {.room = LATECOMERS};
    waiters_for_each(UINT64_MAX, count_waiter, &snapshot.room);
    struct blocked *threads = sys_alloc(snapshot.room * sizeof *threads, _Alignof(struct blocked));
    if (!threads)
        return snapshot;
    snapshot.threads = threads;
    waiters_for_each(UINT64_MAX, copy_waiter, &snapshot);
    qsort(threads, snapshot.count, sizeof *threads, compare_stalls);
    for (size_t i = 1; i < snapshot.count; i++)
        threads[i].stall = compare_stalls(&threads[i - 1], &threads[i]) ? i : threads[i - 1].stall;
    qsort(threads, snapshot.count, sizeof *threads, compare_ids);
    return snapshot;
}

const struct blocked *snapshot_find(const struct snapshot *snapshot, int thread_id)
{
    struct blocked key = {.thread_id = thread_id};
    return snapshot->count
               ? bsearch(&key, snapshot->threads, snapshot->count, sizeof key, compare_ids)
               : NULL;
}
