/* The end of a phase: the one advance, termination, and the release of waiters. */
#ifndef CORE_ADVANCE_H
#define CORE_ADVANCE_H

#include "core/shape.h"
#include "sys/probe.h"

/* How a tree ends. The first ending is kept. */
struct ending {
    int32_t code;     /* for phaser_termination() */
    uint8_t reason;   /* a phaser_reason_t; none while the tree lives */
    int8_t error;     /* what calls return from then on */
    bool by_callback; /* on_advance ended it, so the last reduction is whole */
    uint8_t unused;
};

#define ENDING(why) ((struct ending){.reason = (why), .error = PHASER_TERMINATED})

void core_terminate(struct waiter *waiter, phaser_t *root, struct ending ending);

/* It is set a moment before the state is terminated. */
struct ending core_ending(const phaser_t *p);

/* The ending's error, for a tree that is seen to have terminated. */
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

/* Terminates the tree if `phase`, for which someone waits, is current and can never complete. */
void core_end_if_abandoned(struct waiter *waiter, phaser_t *root, uint32_t phase);

/* That, and then core_outcome() on the present state. SEQ_CST, as a sleeper's condition. */
int core_present_outcome(struct waiter *waiter, phaser_t *root, uint32_t phase);

/* The current phase, or how the tree ended. */
int core_phase(const phaser_t *p);

static inline struct predicate core_predicate(const phaser_t *p)
{
    return (struct predicate){.outcome = core_present_outcome, .root = p->root};
}

/* Wakes the waiters for `phase`. Follows the SEQ_CST write that ended or abandoned it. */
ALWAYS_INLINE void core_release(struct waiter *waiter, phaser_t *root, uint32_t phase)
{
    eventcount_wake(&root->block->parity[phase & 1]);
    if (unlikely(node_stack_has_nodes(&root->stacks[phase & 1])))
        node_stack_release(waiter, &root->stacks[phase & 1], core_predicate(root));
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

/* Follows the write that completed `phase` with `parties` left, whether an arrival's own CAS or
 * core_advance(). */
ALWAYS_INLINE void core_completed(struct waiter *waiter, phaser_t *root, uint32_t phase,
                                  unsigned parties)
{
    struct fanout *fanout = core_fanout(root);
    if (unlikely(fanout))
        fanout_publish(fanout, phase_after(phase), waiter->result);
    sys_probe(advance, root, phase);
    core_release(waiter, root, phase);
    shape_review_if_due(waiter, root, phase, parties);
}

/* Does what the flags of `p` ask of the caller, whose arrival has closed it. */
void core_combine(struct waiter *waiter, phaser_t *p, uint32_t phase);

/* Takes a root that the caller has closed to its next phase, or terminates it. `closed` is what the
 * caller wrote to `word`. Returns whether the phase completed. */
bool core_advance(struct waiter *waiter, phaser_t *root, _Atomic state_t *word, state_t closed);

/* Whether the running code is inside the on_advance of this tree. */
bool core_in_on_advance(const phaser_t *p);

#endif
