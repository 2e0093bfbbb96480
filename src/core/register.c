/* A child counts in its parent while it has parties, so a registration starts at the nearest
 * ancestor that is not empty and works down, without a lock and without recursion.
 *
 * At each step it holds a stake: one unarrived party in the level above, which keeps the phase
 * still. If the level below is still empty, the stake becomes that level's own party. If a rival
 * filled it first, the stake is given back. */
#include "core/register.h"

#include "core/await.h"

struct attempt {
    enum { FILLED, JOINED, CLOSED, UNSTAKED, REFUSED } outcome;
    int result; /* the phase, or why it was refused */
};

static struct attempt try_to_add(phaser_t *p, unsigned parties, bool staked)
{
    _Atomic state_t *word = &p->block->state;
    state_t seen = *sys_local(last_written); /* a guess, which must lead to nothing but a CAS */
    if (p->parent || state_closed(seen) || state_parties(seen) + parties > PHASER_MAX_PARTIES)
        seen = sys_load_for_update(word); /* ACQUIRE, as in core_state() */
    for (unsigned losses = 0;; losses++) {
        state_t state = core_reconcile(p, seen);
        int phase = (int)state_phase(state);
        if (state_terminated(state))
            return (struct attempt){REFUSED, core_end_code(p)};
        if (state_parties(state) + parties > PHASER_MAX_PARTIES)
            return (struct attempt){REFUSED, PHASER_TOO_MANY_PARTIES};
        if (state_closed(state))
            return (struct attempt){CLOSED, phase};
        if (state_empty(state) && p->parent && !staked)
            return (struct attempt){UNSTAKED, phase};
        state_t next = state_register(state, parties);
        /* RELEASE: whoever arrives on a filled child must find our stake in its parent. */
        if (sys_cas(word, &seen, next, ACQ_REL, ACQUIRE)) {
            *sys_local(last_written) = next;
            return (struct attempt){state_empty(state) ? FILLED : JOINED, phase};
        }
        if (losses > 0)
            core_back_off(losses, state_parties(state) + 1);
    }
}

static phaser_t *ancestor_at(phaser_t *p, size_t depth)
{
    while (p->depth > depth)
        p = p->jump->depth >= depth ? p->jump : p->parent;
    return p;
}

static struct attempt descend(phaser_t *p, unsigned parties)
{
    phaser_t *level = p;
    while (level->parent && state_empty(core_state(level)))
        level = level->parent;
    for (bool staked = false;; staked = true, level = ancestor_at(p, level->depth + 1)) {
        struct attempt attempt = try_to_add(level, level == p ? parties : 1, staked);
        if (staked && attempt.outcome != FILLED && core_climb(level->parent, 1, true, false).last)
            core_deliver(p->root);
        if (level == p || (attempt.outcome != FILLED && attempt.outcome != JOINED))
            return attempt;
    }
}

int core_try_register(phaser_t *p, unsigned parties, uint32_t *closed)
{
    struct attempt attempt;
    do
        attempt = descend(p, parties);
    while (attempt.outcome == UNSTAKED);
    if (attempt.outcome == CLOSED) {
        *closed = (uint32_t)attempt.result;
        return WAIT_PENDING;
    }
    if (attempt.result >= 0)
        sanitizer_acquire(core_sanitizer_tag(p, (uint32_t)attempt.result - 1));
    return attempt.result;
}

/* A registration's claim on the phase after the one it waits for. While there is one, signals made
 * ahead of that phase are not delivered: they could close the phaser again at once, every time. */
struct turn {
    phaser_t *root;
    _Atomic uint32_t *claims; /* NULL if it makes no claim */
    bool registered;
};

static void end_turn(const struct turn *turn)
{
    if (!turn->claims)
        return;
    sys_sub(turn->claims, 1, SEQ_CST); /* before we read the duty; see core_deliver() */
    if (!turn->registered)
        core_deliver(turn->root);
}

int core_register(phaser_t *p, struct visit *visit, unsigned parties, registrar_t registrar)
{
    uint32_t closed = 0;
    int result = registrar(p, parties, &closed);
    while (result == WAIT_PENDING) {
        struct turn turn ON_EXIT(end_turn) = {.root = p->root};
        /* A wait that runs the user's code claims nothing: that code may wait for the phase. */
        if (!p->style.progress && !queue_has_work()) {
            turn.claims = &p->root->turns[phase_after(closed) & 1];
            sys_add(turn.claims, 1, RELAXED); /* if it is seen late, we only lose this turn */
        }
        result = core_await(p, visit, closed, NO_LIMITS, NULL);
        if (result >= 0)
            result = registrar(p, parties, &closed);
        turn.registered = result >= 0;
    }
    return result;
}

static int try_among_peers(phaser_t *p, unsigned parties, uint32_t *closed)
{
    int result = p->peers->begin_anonymous(p);
    if (result < 0)
        return result;
    result = core_try_register(p, parties, closed);
    p->peers->end_anonymous(p, result, (int)parties, 0);
    return result;
}

int core_register_anonymous(phaser_t *p, unsigned parties)
{
    VISIT(visit, p);
    core_add_duty(p, HAD_ANONYMOUS); /* first, as others may arrive for the parties at once */
    int phase = core_register(p, visit, parties, p->peers ? try_among_peers : core_try_register);
    if (phase >= 0)
        core_deliver(p->root);
    return phase;
}

int phaser_bulk_register(phaser_t *p, int parties)
{
    if (!p || parties < 0)
        return PHASER_INVALID;
    if (parties > PHASER_MAX_PARTIES)
        return PHASER_TOO_MANY_PARTIES;
    return parties == 0 ? phaser_phase(p) : core_register_anonymous(p, (unsigned)parties);
}

int phaser_register(phaser_t *p)
{
    return phaser_bulk_register(p, 1);
}
