/* The arrivals of anonymous parties. */
#include "core/arrive.h"

#include "core/await.h"

enum { MOST_DOUBLINGS = 16 }; /* enough to spread out a full phaser */

void core_back_off(unsigned losses, unsigned rivals)
{
    unsigned window = 1U << (losses < MOST_DOUBLINGS ? losses : MOST_DOUBLINGS);
    window = window < rivals ? window : rivals;
    for (unsigned pauses = (sys_cpu_current() + losses) % window; pauses > 0; pauses--)
        sys_cpu_relax();
}

ALWAYS_INLINE struct arrival arrive_anonymously(phaser_t *p, unsigned count, bool leaving)
{
    /* RELAXED: whoever registered this party has handed it to us. */
    uint32_t kinds = sys_load(&p->block->duties, RELAXED) & (HAD_ANONYMOUS | HAD_HANDLES);
    if (unlikely(kinds == HAD_HANDLES) && !state_terminated(core_state(p)))
        return (struct arrival){.phase = PHASER_NOT_REGISTERED};
    struct arrival arrival = core_arrive(p, count, leaving, NULL);
    if (unlikely(p->peers) && arrival.phase >= 0)
        p->peers->anonymous(p, leaving ? -(int)count : 0, count);
    return arrival;
}

static int arrive_without_waiting(phaser_t *p, int parties, bool leaving)
{
    if (!p || parties < 1)
        return PHASER_INVALID;
    VISIT(visit, p);
    return arrive_anonymously(p, (unsigned)parties, leaving).phase;
}

int phaser_arrive(phaser_t *p)
{
    return arrive_without_waiting(p, 1, false);
}

int phaser_bulk_arrive(phaser_t *p, int parties)
{
    return arrive_without_waiting(p, parties, false);
}

int phaser_arrive_and_deregister(phaser_t *p)
{
    return arrive_without_waiting(p, 1, true);
}

int phaser_arrive_and_elect(phaser_t *p, bool *elected)
{
    if (!p || !elected)
        return PHASER_INVALID;
    VISIT(visit, p);
    struct arrival arrival = arrive_anonymously(p, 1, false);
    *elected = arrival.last;
    if (unlikely(arrival.phase < 0))
        return arrival.phase;
    int result = core_await_arrival(p, visit, arrival, NULL);
    return result < 0 ? result : (int)phase_after((uint32_t)arrival.phase);
}

int phaser_arrive_and_await(phaser_t *p)
{
    bool elected;
    return phaser_arrive_and_elect(p, &elected);
}
