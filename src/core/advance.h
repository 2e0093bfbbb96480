/* The end of a phase: the one advance, termination, and the release of waiters. */
#ifndef CORE_ADVANCE_H
#define CORE_ADVANCE_H

#include "core/object.h"
#include "sys/probe.h"

/* PHASER_TERMINATED or PHASER_PEER_DIED, for a tree that is seen to have terminated. */
int core_end_code(const phaser_t *p);

/* What a wait for `phase` returns, given the root's state; WAIT_PENDING if it must go on. All who
 * ask about one phase agree, because a terminated state never changes its phase. */
ALWAYS_INLINE int core_outcome(const phaser_t *p, state_t root, uint32_t phase)
{
    if (state_holds(root, phase))
        return WAIT_PENDING;
    if (unlikely(state_cut_short(root, phase)))
        return core_end_code(p);
    sanitizer_acquire(core_sanitizer_tag(p, state_phase(root) - 1));
    return (int)state_phase(root);
}

/* core_outcome() on the present state, in the form that node stacks ask for. */
int core_present_outcome(const void *root, uint32_t phase);

static inline struct oracle core_oracle(const phaser_t *p)
{
    return (struct oracle){.outcome = core_present_outcome, .subject = p->root};
}

/* Wakes the waiters for `phase`. Follows the SEQ_CST write that ended it. */
ALWAYS_INLINE void core_release(phaser_t *root, uint32_t phase)
{
    gate_wake(&root->block->parity[phase & 1], root->style.shared);
    if (unlikely(stack_has_nodes(&root->stacks[phase & 1])))
        stack_release(&root->stacks[phase & 1], core_oracle(root));
}

/* Shows ThreadSanitizer an arrival. The last also passes on what the others published. */
static inline void core_annotate_arrival(const phaser_t *p, uint32_t phase, bool last)
{
    if (!sanitizer_listens())
        return;
    sanitizer_release(core_sanitizer_tag(p, phase));
    if (last) {
        sanitizer_acquire(core_sanitizer_tag(p, phase));
        sanitizer_release(core_sanitizer_tag(p, phase + 1));
    }
}

/* Each arrival at the root takes the state's line from everyone who polls it. In a wide tree that
 * is most of a phase, so spinners watch a copy of the phase, which is written once. It is only a
 * hint: it may lag, and knows nothing of termination. */
ALWAYS_INLINE bool core_bell_holds(const phaser_t *root, uint32_t phase)
{
    return unlikely(sys_load(&root->wide, RELAXED)) && sys_load(&root->bell, RELAXED) == phase;
}

/* Follows the write that completed `phase`, whether an arrival's own CAS or core_advance(). */
ALWAYS_INLINE void core_completed(phaser_t *root, uint32_t phase)
{
    if (unlikely(sys_load(&root->wide, RELAXED)))
        sys_store(&root->bell, phase_after(phase), RELAXED);
    sys_probe(advance, root, phase);
    core_release(root, phase);
    if (unlikely(root->observer))
        root->observer->completed(root, phase);
}

/* Combines the contributions to `p`, if it has any. The caller's arrival has closed it. */
void core_combine(phaser_t *p, uint32_t phase);

/* Takes a root that the caller has closed to its next phase, or terminates it. */
void core_advance(phaser_t *root, state_t closed);

void core_terminate(phaser_t *root, phaser_reason_t reason, int code);

/* Whether the calling thread is inside the on_advance of this tree. */
bool core_in_callback(const phaser_t *p);

#endif
