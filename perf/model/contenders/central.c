/* A central barrier, of the kind that libgomp has. All add to one counter, and the last sets a
 * generation word. That is in another line, so the waiters do not slow the arrivals. */
#include "contender.h"

static struct {
    _Alignas(CACHE_SPAN) _Atomic uint32_t arrivals; /* in all phases, so it needs no reset */
    struct flag generation;
} barrier;

static bool create(int parties)
{
    (void)parties;
    sys_store(&barrier.arrivals, 0, RELAXED);
    flags_clear(&barrier.generation, 1);
    return true;
}

static bool meet(const struct member *self)
{
    /* The last arrival acquires what each earlier one released. */
    if (sys_add(&barrier.arrivals, 1, ACQ_REL) + 1 == self->epoch * (uint32_t)self->parties)
        flag_set(&barrier.generation, self->epoch);
    else
        flag_await(&barrier.generation, self->epoch);
    return true;
}

const struct contender central_contender = {.name = "central",
                                            .summary = "a counter and a generation word",
                                            .create = create,
                                            .meet = meet};
