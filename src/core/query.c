/* Questions about a phaser. None of them writes to it. */
#include "core/advance.h"

int phaser_phase(const phaser_t *p)
{
    if (!p)
        return PHASER_INVALID;
    state_t root = core_state(p->root);
    if (state_terminated(root))
        return core_end_code(p);
    sanitizer_acquire(core_sanitizer_tag(p, state_phase(root) - 1));
    return (int)state_phase(root);
}

bool phaser_is_terminated(const phaser_t *p)
{
    return p && phaser_phase(p) < 0;
}

int phaser_termination(const phaser_t *p, phaser_termination_t *out)
{
    if (!p || !out)
        return PHASER_INVALID;
    state_t root = core_state(p->root);
    if (sanitizer_listens())
        phaser_phase(p); /* shows it the ordering that the load above gave */
    /* RELAXED: a terminated state published it. */
    uint64_t ending = state_terminated(root) ? sys_load(&p->root_block->ending, RELAXED) : 0;
    *out = (phaser_termination_t){
        .reason = (phaser_reason_t)(ending & (ENDED_BY_CALLBACK - 1)),
        .phase = (int)state_phase(root),
        .code = (int)(uint32_t)(ending >> 32),
    };
    return 0;
}

int phaser_registered_parties(const phaser_t *p)
{
    return p ? (int)state_parties(core_state(p)) : PHASER_INVALID;
}

int phaser_arrived_parties(const phaser_t *p)
{
    if (!p)
        return PHASER_INVALID;
    state_t state = core_state(p);
    return (int)(state_parties(state) - state_unarrived(state));
}

int phaser_unarrived_parties(const phaser_t *p)
{
    return p ? (int)state_unarrived(core_state(p)) : PHASER_INVALID;
}

phaser_t *phaser_parent(const phaser_t *p)
{
    return p ? p->parent : NULL;
}

phaser_t *phaser_root(const phaser_t *p)
{
    return p ? p->root : NULL;
}
