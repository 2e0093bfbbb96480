#include "core/anonymous.h"

#include "core/await.h"
#include "core/counts.h"
#include "core/tiers.h"

void anonymous_add_places(const phaser_t *p, unsigned parties)
{
    /* RELEASE pairs with take_from_word(), whose arrival must find the parties in the state word.
     * They hold the phase still, and we have seen it, so there is nothing to acquire. */
    _Atomic state_t *word = &p->block->anonymous;
    state_t seen = sys_load(word, RELAXED);
    while (
        !sys_cas(word, &seen,
                 state_register(state_reconcile(seen, core_root_state(p)), parties) | STATE_SPLIT,
                 RELEASE, RELAXED))
        continue;
}

/* Returns 0 or an error. */
static int take_from_word(phaser_t *p, unsigned count, bool leaving)
{
    _Atomic state_t *word = &p->block->anonymous;
    block_split(p->block); /* the word may change only once it has been copied */
    /* ACQUIRE and RELEASE: see block_locate(), and core_state() for the order of the two loads. */
    for (state_t seen = sys_load(word, ACQUIRE);;) {
        state_t state = state_reconcile(seen, core_root_state(p));
        if (state_terminated(state))
            return core_end_code(p);
        if (state_unarrived(state) < count)
            return PHASER_NOT_REGISTERED;
        if (sys_cas(word, &seen, state_arrive(state, count, leaving) | STATE_SPLIT, ACQ_REL,
                    ACQUIRE))
            return 0;
    }
}

/* Whether the last anonymous arrival would have begun the next phase in its own write, had the
 * block never been split. An arrival that comes after it must then find a place. */
static bool advances_at_once(const phaser_t *p)
{
    /* RELAXED: a flag that is missed is seen at the next try. */
    return !p->parent && !p->on_advance && !(sys_load(&p->block->flags, RELAXED) & FLAG_MIXED) &&
           !state_empty(core_root_state(p));
}

/* Returns 0 if there are places to try for, PHASER_NOT_REGISTERED, or WAIT_PENDING. */
static int find_places(struct waiter *waiter, phaser_t *p, unsigned count)
{
    core_lock(p); /* so no places are on their way between the word and the tiers */
    state_t state = core_anonymous_counts(p);
    bool enough = state_terminated(state) || state_unarrived(state) >= count;
    unsigned recalled = enough && count > 1 ? tiers_recall(waiter, p) : 0;
    if (recalled > 0) /* several can be taken at once only from one word */
        anonymous_add_places(p, recalled);
    core_unlock(p);
    if (enough)
        return 0;
    return state_unarrived(state) == 0 && advances_at_once(p) ? WAIT_PENDING
                                                              : PHASER_NOT_REGISTERED;
}

struct places_wait {
    struct wait wait; /* first, so that each converts to the other */
    phaser_t *phaser;
    unsigned count;
};

static int poll_places(struct wait *wait)
{
    const struct places_wait *self = (const struct places_wait *)wait;
    return find_places(wait->waiter, self->phaser, self->count);
}

/* NOLINTNEXTLINE(misc-no-recursion): once, without ARRIVE_ANONYMOUS */
struct arrival anonymous_arrive(struct waiter *waiter, phaser_t *p, unsigned count, unsigned how)
{
    for (bool searches = false;; searches = !searches) {
        struct arrival arrival = {.phase = PHASER_NOT_REGISTERED};
        if (count == 1)
            arrival = tiers_arrive_anonymous(waiter, p, how, searches);
        if (arrival.phase != PHASER_NOT_REGISTERED)
            return arrival;
        int refusal = take_from_word(p, count, how & ARRIVE_LEAVING);
        if (refusal == 0)
            return core_climb(waiter, p, count, how & ~(unsigned)ARRIVE_ANONYMOUS);
        /* RELAXED: the flag is set before the split that it explains, which we have acquired. */
        if (refusal != PHASER_NOT_REGISTERED ||
            !(sys_load(&p->block->flags, RELAXED) & FLAG_TIERED))
            return (struct arrival){.phase = refusal};
        if (!searches)
            continue;
        struct places_wait self = {brief_wait(waiter, NULL), p, count};
        if (wait_for(&self.wait, poll_places) < 0)
            return (struct arrival){.phase = PHASER_NOT_REGISTERED};
    }
}
