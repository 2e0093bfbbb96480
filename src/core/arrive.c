#include "core/arrive.h"

#include "core/anonymous.h"

enum { MOST_DOUBLINGS = 16 }; /* enough to spread out a full phaser */

void core_back_off(unsigned losses, unsigned rivals)
{
    unsigned window = 1U << (losses < MOST_DOUBLINGS ? losses : MOST_DOUBLINGS);
    window = window < rivals || rivals == 0 ? window : rivals;
    for (unsigned pauses = (sys_cpu_current() + losses) % window; pauses > 0; pauses--)
        sys_cpu_relax();
}

void core_close_old_election(const phaser_t *p, uint32_t phase)
{
    /* `phase` may be a guess, and over. RELAXED: the caller's arrival publishes the store. */
    state_t root = core_root_state(p);
    if (state_phase(root) == phase && !state_closed(root))
        sys_store(&p->root_block->unelected[phase & 1], 0, RELAXED);
}

bool core_finish_phase(struct waiter *waiter, phaser_t *root, state_t closed, unsigned how)
{
    struct block *block = root->block;
    /* RELAXED: the root is closed, so every candidate has set the flag; the advance publishes. */
    if (!(how & ARRIVE_CANDIDATE) && sys_load(&block->flags, RELAXED) & FLAG_ELECTION) {
        sys_and(&block->flags, ~(uint32_t)FLAG_ELECTION, RELAXED);
        sys_store(&block->unelected[state_phase(closed) & 1], phase_mark(state_phase(closed)),
                  RELEASE); /* pairs with core_prepare_arrival() */
    }
    return core_advance(waiter, root, how & ARRIVE_ANONYMOUS ? &block->anonymous : &block->state,
                        closed);
}

/* NOLINTNEXTLINE(misc-no-recursion): see anonymous_arrive() */
struct arrival core_climb(struct waiter *waiter, phaser_t *p, unsigned count, unsigned how)
{
    phaser_t *root = p->root;
    if (core_starts_in_tiers(p, how))
        return anonymous_arrive(waiter, p, count, how);
    for (; p != root; p = p->parent, count = 1) {
        state_t next = 0;
        int phase = arrive_here(waiter, p, false, count, how, &next);
        if (phase == BLOCK_IS_SPLIT)
            return anonymous_arrive(waiter, p, count, how);
        if (phase >= 0)
            note_arrival(waiter, root, (struct arrival){.phase = phase}, how);
        /* Unless we hold the phase up, `p` may be freed from here on. */
        if (phase < 0 || !(state_empty(next) || state_closed(next)))
            return (struct arrival){.phase = phase, .parties = (uint16_t)state_parties(next)};
        if (next & STATE_COMBINING) {
            core_combine(waiter, p, (uint32_t)phase);
            /* Nobody else writes a combining word. RELEASE lets a registration reopen it. */
            sys_store(&p->block->state, next & ~STATE_COMBINING, RELEASE);
        }
        shape_review_if_due(waiter, p, (uint32_t)phase, state_parties(next));
        how = (how & ARRIVE_CANDIDATE) | ARRIVE_INDIRECT | (state_empty(next) ? ARRIVE_LEAVING : 0);
    }
    struct arrival arrival = arrive_at_root(waiter, root, count, how);
    return arrival.phase == BLOCK_IS_SPLIT ? anonymous_arrive(waiter, root, count, how) : arrival;
}
