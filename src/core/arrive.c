/* The climb through a tree, and the arrivals of anonymous parties. */
#include "core/arrive.h"

#include "core/await.h"

enum { MOST_DOUBLINGS = 16 }; /* enough to spread out a full phaser */

SYS_THREAD_LOCAL state_t last_written;

void core_back_off(unsigned losses, unsigned rivals)
{
    unsigned window = 1U << (losses < MOST_DOUBLINGS ? losses : MOST_DOUBLINGS);
    window = window < rivals ? window : rivals;
    for (unsigned pauses = (sys_cpu_current() + losses) % window; pauses > 0; pauses--)
        sys_cpu_relax();
}

struct arrival core_climb(phaser_t *p, unsigned count, bool leaving, bool own)
{
    for (; p->parent; p = p->parent, count = 1, own = false) {
        state_t next = 0;
        int phase = arrive_here(p, false, count, leaving, &next);
        if (own && phase >= 0)
            note_arrival(p, phase, leaving);
        leaving = state_empty(next);
        if (phase < 0 || !(leaving || state_closed(next)))
            return (struct arrival){.phase = phase, .parties = state_parties(next)};
        if (!leaving)
            core_combine(p, (uint32_t)phase);
    }
    return arrive_at_root(p, count, leaving, own);
}

ALWAYS_INLINE struct arrival arrive_anonymously(phaser_t *p, unsigned count, bool leaving)
{
    /* RELAXED: whoever registered this party has handed it to us. */
    uint32_t kinds = sys_load(&p->block->duties, RELAXED) & (HAD_ANONYMOUS | HAD_HANDLES);
    if (unlikely(kinds == HAD_HANDLES) && !state_terminated(core_state(p)))
        return (struct arrival){.phase = PHASER_NOT_REGISTERED};
    int refusal = unlikely(p->peers) ? p->peers->begin_anonymous(p) : 0;
    if (unlikely(refusal < 0))
        return (struct arrival){.phase = refusal};
    struct arrival arrival = core_arrive(p, count, leaving, NULL);
    if (unlikely(p->peers))
        p->peers->end_anonymous(p, arrival.phase, leaving ? -(int)count : 0, count);
    if (unlikely(p->observer) && arrival.phase >= 0)
        p->observer->arrived(p, (uint32_t)arrival.phase, leaving);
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

ALWAYS_INLINE int arrive_and_await(phaser_t *p, bool *last)
{
    VISIT(visit, p);
    struct arrival arrival = arrive_anonymously(p, 1, false);
    *last = arrival.last;
    if (unlikely(arrival.phase < 0))
        return arrival.phase;
    int result = core_await_arrival(p, visit, arrival, NULL);
    return result < 0 ? result : (int)phase_after((uint32_t)arrival.phase);
}

int phaser_arrive_and_elect(phaser_t *p, bool *elected)
{
    return p && elected ? arrive_and_await(p, elected) : PHASER_INVALID;
}

int phaser_arrive_and_await(phaser_t *p)
{
    bool last;
    return p ? arrive_and_await(p, &last) : PHASER_INVALID;
}
