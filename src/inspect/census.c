#include "inspect/census.h"

#include "core/visit.h"
#include "sys/memory.h"

#include <stdlib.h>
#include <string.h>

enum { LATECOMERS = 16 }; /* room for threads that block between the count and the copy */

static struct gate readers_gone;

static bool count_visit(struct visit *visit, phaser_t *inside, void *count)
{
    (void)visit, (void)inside;
    ++*(size_t *)count;
    return true;
}

static bool copy_visit(struct visit *visit, phaser_t *inside, void *context)
{
    struct census *census = context;
    phaser_t *root = inside->root;
    /* SEQ_CST, as the thread's stores: if it is still inside, the phase is about this phaser. */
    uint32_t blocked_on = sys_load(&visit->blocked_on, SEQ_CST);
    state_t state = core_state(root);
    bool held_back = blocked_on == BLOCKED_ON_WAITERS;
    if (sys_load(&visit->inside, SEQ_CST) != inside || state_terminated(state) ||
        !(held_back || state_holds(state, blocked_on)) || !root->observation)
        return true;
    /* RELAXED: a destroyer takes this bucket's lock before it frees the root. */
    sys_add(&root->observation->readers, 1, RELAXED);
    struct blocked *blocked = &census->threads[census->count++];
    blocked->thread_id = visit->thread_id;
    blocked->root = root;
    blocked->phase = state_phase(state);
    blocked->held_back = held_back;
    blocked->address = inside;
    memcpy(blocked->name, inside->name, strnlen(inside->name, PHASER_MAX_NAME));
    return census->count < census->room;
}

static int compare_threads(const void *first, const void *second)
{
    return ((const struct blocked *)first)->thread_id - ((const struct blocked *)second)->thread_id;
}

struct census census_take(void)
{
    struct census census = {.room = LATECOMERS};
    visits_for_each(count_visit, &census.room);
    census.threads = sys_alloc(census.room * sizeof *census.threads, _Alignof(struct blocked));
    if (census.threads) {
        visits_for_each(copy_visit, &census);
        qsort(census.threads, census.count, sizeof *census.threads, compare_threads);
    }
    return census;
}

void census_release(struct census *census)
{
    /* SEQ_CST: the condition of the gate. The root may be freed from here on. */
    for (size_t i = 0; i < census->count; i++)
        sys_sub(&census->threads[i].root->observation->readers, 1, SEQ_CST);
    gate_wake(&readers_gone, false);
    sys_free(census->threads);
}

struct blocked *census_find(const struct census *census, int thread_id)
{
    struct blocked key;
    key.thread_id = thread_id;
    return census->count
               ? bsearch(&key, census->threads, census->count, sizeof key, compare_threads)
               : NULL;
}

struct readers_wait {
    struct wait wait;
    const struct observation *observation;
};

static int poll_readers(struct wait *wait)
{
    const struct readers_wait *self = container_of(wait, struct readers_wait, wait);
    /* Pairs with census_release(). */
    return sys_load(&self->observation->readers, SEQ_CST) ? WAIT_PENDING : 0;
}

void census_await_readers(struct observation *observation)
{
    struct readers_wait self = {
        .wait = {.poll = poll_readers, .gate = &readers_gone, .limits = NO_LIMITS},
        .observation = observation,
    };
    wait_until(&self.wait);
}
