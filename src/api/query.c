/* Questions about a phaser. None of them writes to it. */
#include "core/advance.h"
#include "core/counts.h"
#include "park/callback.h"

int phaser_phase(const phaser_t *p)
{
    return p ? core_phase(p) : PHASER_INVALID;
}

bool phaser_is_terminated(const phaser_t *p)
{
    return p && core_phase(p) < 0;
}

int phaser_termination(const phaser_t *p, phaser_termination_t *out)
{
    if (!p || !out)
        return PHASER_INVALID;
    state_t root = core_root_state(p);
    if (sanitizer_listens())
        core_phase(p); /* shows it the ordering that the load above gave */
    struct ending ending = state_terminated(root) ? core_ending(p) : (struct ending){0};
    *out =
        (phaser_termination_t){(phaser_reason_t)ending.reason, (int)state_phase(root), ending.code};
    return 0;
}

/* on_advance counts the parties of its own phase, without the places reserved in the next. */
static state_t counted_state(const phaser_t *p, state_t state)
{
    const struct waiter *advancer = state_closed(state) ? callback_guess_advancer(p) : NULL;
    return advancer ? state_recounted(0, sys_load(&advancer->advancing_parties, RELAXED), 0)
                    : state;
}

int phaser_registered_parties(const phaser_t *p)
{
    return p ? (int)state_parties(counted_state(p, core_state(p))) : PHASER_INVALID;
}

int phaser_arrived_parties(const phaser_t *p)
{
    return p ? (int)state_arrived(counted_state(p, core_counts(p))) : PHASER_INVALID;
}

int phaser_unarrived_parties(const phaser_t *p)
{
    if (!p)
        return PHASER_INVALID;
    state_t state = core_counts(p);
    return (int)(state_parties(state) - state_arrived(state));
}

phaser_t *phaser_parent(const phaser_t *p)
{
    return p ? p->parent : NULL;
}

phaser_t *phaser_root(const phaser_t *p)
{
    return p ? p->root : NULL;
}
