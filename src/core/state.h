/* The state word, and its transitions as pure functions.
 *
 *   bit 63: a flag   bits 32-62: phase   bits 16-31: parties   bits 0-15: unarrived
 *
 *   parties  unarrived
 *   n > 0    1 to n     open: arrivals and registrations go ahead
 *   0        1          empty: alive, and waiting for a registration
 *   any      0          closed: a root is advancing, or a child waits for the rest of its tree
 *
 * In a root the flag means terminated, and the word then keeps the phase that did not complete. In
 * a child it means that its closer is still combining. block.h gives it one more use. A child's
 * phase may lag; state_reconcile() gives what its word means now. */
#ifndef CORE_STATE_H
#define CORE_STATE_H

#include <stdbool.h>
#include <stdint.h>

typedef uint64_t state_t;

#define PHASE_MASK UINT32_C(0x7fffffff)
#define STATE_FLAG (UINT64_C(1) << 63)
#define STATE_TERMINATED STATE_FLAG
#define STATE_COMBINING STATE_FLAG
#define STATE_ONE_PHASE (UINT64_C(1) << 32)
#define STATE_ONE_PARTY (UINT64_C(1) << 16)

static inline uint32_t phase_after(uint32_t phase)
{
    return (phase + 1) & PHASE_MASK;
}

static inline uint32_t phase_before(uint32_t phase)
{
    return (phase - 1) & PHASE_MASK;
}

/* A phase, for a word in which zero means none. */
static inline uint32_t phase_mark(uint32_t phase)
{
    return phase + 1;
}

/* How many advances lead from `earlier` to `later`. */
static inline uint32_t phases_between(uint32_t earlier, uint32_t later)
{
    return (later - earlier) & PHASE_MASK;
}

static inline bool state_terminated(state_t state)
{
    return state & STATE_TERMINATED;
}

static inline uint32_t state_phase(state_t state)
{
    return (uint32_t)(state >> 32) & PHASE_MASK;
}

static inline unsigned state_parties(state_t state)
{
    return (uint16_t)(state >> 16);
}

static inline bool state_empty(state_t state)
{
    return (uint32_t)state == 1;
}

static inline bool state_closed(state_t state)
{
    return (uint16_t)state == 0;
}

static inline unsigned state_unarrived(state_t state)
{
    return state_empty(state) ? 0 : (uint16_t)state;
}

/* The start of `phase`, with nobody arrived. */
static inline state_t state_start(uint32_t phase, unsigned parties)
{
    return (state_t)phase << 32 | parties * STATE_ONE_PARTY | (parties ? parties : 1);
}

/* A phase in mid-course. With none unarrived it is closed, even if no party is left. */
static inline state_t state_recounted(uint32_t phase, unsigned parties, unsigned unarrived)
{
    return (state_t)phase << 32 | parties * STATE_ONE_PARTY | unarrived;
}

/* While a child is being reopened, its parent may count more unarrived than parties. */
static inline unsigned state_arrived(state_t state)
{
    unsigned unarrived = state_unarrived(state);
    return state_parties(state) > unarrived ? state_parties(state) - unarrived : 0;
}

static inline bool state_has_room(state_t state, unsigned parties)
{
    return state_arrived(state) + state_unarrived(state) + parties <= UINT16_MAX;
}

/* Adds unarrived parties, which opens a closed state. Needs room. */
static inline state_t state_register(state_t state, unsigned parties)
{
    return state - state_empty(state) + parties * (STATE_ONE_PARTY + 1);
}

/* Adds parties that a closed state's next phase will wait for. Needs room. */
static inline state_t state_reserve(state_t state, unsigned parties)
{
    return state + parties * STATE_ONE_PARTY;
}

/* Needs `count` unarrived parties. */
static inline state_t state_arrive(state_t state, unsigned count, bool leaving)
{
    return state - count * (leaving ? STATE_ONE_PARTY + 1 : 1);
}

static inline state_t state_advance(state_t state)
{
    return state_start(phase_after(state_phase(state)), state_parties(state));
}

/* Advances a live state that has closed with parties left, and keeps any other. It has no branch:
 * which arrival is last cannot be predicted, and a stall here lets a spinner take the line back. */
static inline state_t state_advance_if_closed(state_t state)
{
    state_t closed = (state_t)state_closed(state) & (state_parties(state) > 0);
    return (state + (-closed & (STATE_ONE_PHASE | state_parties(state)))) & ~STATE_TERMINATED;
}

/* `child` must have been read before `root`. The other order could take the child back to an older
 * phase, and lose its arrivals. */
static inline state_t state_reconcile(state_t child, state_t root)
{
    if (state_phase(child) != state_phase(root))
        child = state_start(state_phase(root), state_parties(child));
    return (child & ~STATE_FLAG) | (root & STATE_TERMINATED);
}

/* Whether `phase` can never complete. Of the other phases, the half before the final one did. */
static inline bool state_cut_short(state_t root, uint32_t phase)
{
    return state_terminated(root) && phases_between(state_phase(root), phase) <= PHASE_MASK / 2;
}

/* Whether a wait for `phase` must go on. */
static inline bool state_holds(state_t root, uint32_t phase)
{
    return root >> 32 == phase;
}

#endif
