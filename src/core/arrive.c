#include "core/arrive.h"

enum { MOST_DOUBLINGS = 16 }; /* enough to spread out a full phaser */

void core_back_off(unsigned losses, unsigned rivals)
{
    unsigned window = 1U << (losses < MOST_DOUBLINGS ? losses : MOST_DOUBLINGS);
    window = window < rivals || rivals == 0 ? window : rivals;
    for (unsigned pauses = (sys_cpu_current() + losses) % window; pauses > 0; pauses--)
        sys_cpu_relax();
}

bool core_finish_phase(struct waiter *waiter, phaser_t *root, state_t closed, unsigned how)
{
    struct block *block = root->block;
    /* RELAXED: the root is closed, so every candidate has set the flag; the advance publishes. */
    if (!(how & ARRIVE_CANDIDATE) && sys_load(&block->flags, RELAXED) & FLAG_ELECTION) {
        sys_and(&block->flags, ~(uint32_t)FLAG_ELECTION, RELAXED);
        sys_store(&block->unelected[state_phase(closed) & 1], phase_mark(state_phase(closed)),
                  RELAXED);
    }
    return core_advance(waiter, root, how & ARRIVE_ANONYMOUS ? &block->anonymous : &block->state,
                        closed);
}

/* Takes `count` from the unarrived anonymous parties of a split block. The phase then stands still
 * until they have reached its state word. Returns 0 or an error. */
static int take_anonymous(phaser_t *p, unsigned count, bool leaving)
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

/* NOLINTNEXTLINE(misc-no-recursion): once, without ARRIVE_ANONYMOUS */
static struct arrival climb_from_split(struct waiter *waiter, phaser_t *p, unsigned count,
                                       unsigned how)
{
    int refusal = take_anonymous(p, count, how & ARRIVE_LEAVING);
    return refusal < 0 ? (struct arrival){.phase = refusal}
                       : core_climb(waiter, p, count, how & ~(unsigned)ARRIVE_ANONYMOUS);
}

/* NOLINTNEXTLINE(misc-no-recursion): see above */
struct arrival core_climb(struct waiter *waiter, phaser_t *p, unsigned count, unsigned how)
{
    phaser_t *root = p->root;
    for (; p != root; p = p->parent, count = 1) {
        state_t next = 0;
        int phase = arrive_here(waiter, p, false, count, how, &next);
        if (phase == BLOCK_IS_SPLIT)
            return climb_from_split(waiter, p, count, how);
        if (phase >= 0)
            note_arrival(root, phase, how);
        /* Unless we hold the phase up, `p` may be freed from here on. */
        if (phase < 0 || !(state_empty(next) || state_closed(next)))
            return (struct arrival){.phase = phase, .parties = (uint16_t)state_parties(next)};
        if (next & STATE_COMBINING) {
            core_combine(waiter, p, (uint32_t)phase);
            /* Nobody else writes a combining word. RELEASE lets a registration reopen it. */
            sys_store(&p->block->state, next & ~STATE_COMBINING, RELEASE);
        }
        how = (how & ARRIVE_CANDIDATE) | ARRIVE_INDIRECT | (state_empty(next) ? ARRIVE_LEAVING : 0);
    }
    struct arrival arrival = arrive_at_root(waiter, root, count, how);
    return arrival.phase == BLOCK_IS_SPLIT ? climb_from_split(waiter, root, count, how) : arrival;
}
