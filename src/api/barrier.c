/* The calls that arrive for anonymous parties, wait for a phase, and end a tree. */
#include "core/await.h"
#include "shared/change.h"

ALWAYS_INLINE struct arrival arrive(struct waiter *waiter, phaser_t *p, unsigned count,
                                    unsigned how)
{
    CHANGE(change, p); /* for a shared phaser: see shared/change.h */
    int refusal = how & ARRIVE_LEAVING ? change_begin(&change, waiter)
                                       : change_begin_arrival(&change, waiter, NEVER);
    if (unlikely(refusal < 0))
        return (struct arrival){.phase = refusal};
    return core_arrive(waiter, p, count, how | ARRIVE_ANONYMOUS, 0);
}

ALWAYS_INLINE int arrive_and_await(phaser_t *p, bool *elected, unsigned how, const void *site)
{
    CALL_FROM(waiter, p, NULL, site, how & ARRIVE_NO_LISTENER);
    struct arrival arrival = arrive(waiter, p, 1, how | (elected ? ARRIVE_CANDIDATE : 0));
    int result = arrival.phase;
    if (likely(result >= 0))
        result = core_await_arrival(waiter, p, how | ARRIVE_ANONYMOUS, arrival, NULL);
    if (elected)
        *elected = arrival.phase >= 0 && core_is_elected(p, arrival);
    return result < 0 ? result : (int)phase_after((uint32_t)arrival.phase);
}

NEVER_INLINE static int arrive_and_await_with_listener(phaser_t *p, bool *elected, const void *site)
{
    return arrive_and_await(p, elected, 0, site);
}

int phaser_arrive_and_await(phaser_t *p)
{
    if (!p)
        return PHASER_INVALID;
    return unlikely(p->listener) ? arrive_and_await_with_listener(p, NULL, CALL_SITE)
                                 : arrive_and_await(p, NULL, ARRIVE_NO_LISTENER, NULL);
}

int phaser_arrive_and_elect(phaser_t *p, bool *elected)
{
    if (!p || !elected)
        return PHASER_INVALID;
    return unlikely(p->listener) ? arrive_and_await_with_listener(p, elected, CALL_SITE)
                                 : arrive_and_await(p, elected, ARRIVE_NO_LISTENER, NULL);
}

NEVER_INLINE static int arrive_general(phaser_t *p, int parties, unsigned how, const void *site)
{
    if (!p || parties < 1)
        return PHASER_INVALID;
    CALL_FROM(waiter, p, NULL, site, false);
    return arrive(waiter, p, (unsigned)parties, how).phase;
}

int phaser_arrive(phaser_t *p)
{
    if (unlikely(!p || p->listener))
        return arrive_general(p, 1, 0, CALL_SITE);
    CALL_FROM(waiter, p, NULL, NULL, true);
    return arrive(waiter, p, 1, ARRIVE_NO_LISTENER).phase;
}

int phaser_bulk_arrive(phaser_t *p, int parties)
{
    return arrive_general(p, parties, 0, CALL_SITE);
}

int phaser_arrive_and_deregister(phaser_t *p)
{
    return arrive_general(p, 1, ARRIVE_LEAVING, CALL_SITE);
}

ALWAYS_INLINE int await_within(phaser_t *p, int phase, struct limits limits)
{
    if (!p)
        return PHASER_INVALID;
    if (phase < 0)
        return phase;
    CALL_ON(waiter, p);
    return core_await(waiter, p, (uint32_t)phase, limits);
}

int phaser_await(phaser_t *p, int phase)
{
    return await_within(p, phase, NO_LIMITS);
}

int phaser_await_for(phaser_t *p, int phase, int64_t timeout_ns, phaser_cancel_t *cancel)
{
    return await_within(p, phase, limits_after(timeout_ns, cancel));
}

int phaser_await_until(phaser_t *p, int phase, const struct timespec *monotonic_deadline,
                       phaser_cancel_t *cancel)
{
    struct limits limits;
    if (!limits_until(&limits, monotonic_deadline, cancel))
        return PHASER_INVALID;
    return await_within(p, phase, limits);
}

int phaser_terminate_with(phaser_t *p, int code)
{
    if (!p)
        return PHASER_INVALID;
    CALL_ON(waiter, p);
    struct ending ending = ENDING(PHASER_REASON_REQUESTED);
    ending.code = code;
    ending.by_callback = core_in_on_advance(p);
    core_terminate(waiter, p->root, ending);
    return 0;
}

int phaser_terminate(phaser_t *p)
{
    return phaser_terminate_with(p, 0);
}
