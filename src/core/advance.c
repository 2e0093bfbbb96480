#include "core/advance.h"

#include "park/callback.h"

union ending_word {
    struct ending ending;
    uint64_t word;
};

_Static_assert(sizeof(struct ending) == sizeof(uint64_t), "an ending is set by one CAS");

struct ending core_ending(const phaser_t *p)
{
    /* ACQUIRE pairs with core_terminate(): the state may have been terminated by someone who lost
     * the race to set the ending, and who knows nothing of what the winner wrote. */
    return (union ending_word){.word = sys_load(&p->root_block->ending, ACQUIRE)}.ending;
}

int core_end_code(const phaser_t *p)
{
    for (uint32_t phase = 0; sanitizer_listens() && phase < SANITIZER_TAGS; phase++)
        sanitizer_acquire(core_sanitizer_tag(p, phase));
    sys_assert(core_ending(p).error < 0);
    return core_ending(p).error;
}

void core_end_if_abandoned(struct waiter *waiter, phaser_t *root, uint32_t phase)
{
    /* SEQ_CST: a sleeper's condition; see core_abandon(). */
    if (sys_load(&root->block->abandoned, SEQ_CST) == phase_mark(phase) &&
        state_holds(core_root_state(root), phase))
        core_terminate(waiter, root, ENDING(PHASER_REASON_ABANDONED));
}

int core_present_outcome(struct waiter *waiter, phaser_t *root, uint32_t phase)
{
    core_end_if_abandoned(waiter, root, phase);
    return core_outcome(root, block_load(root->block, SEQ_CST), phase);
}

int core_phase(const phaser_t *p)
{
    state_t root = core_root_state(p);
    if (state_terminated(root))
        return core_end_code(p);
    sanitizer_acquire(core_sanitizer_tag(p, state_phase(root) - 1));
    return (int)state_phase(root);
}

void core_terminate(struct waiter *waiter, phaser_t *root, struct ending ending)
{
    struct block *block = root->block;
    uint64_t none = 0;
    sanitizer_release(core_sanitizer_tag(root, 0));
    /* Win or lose, an ending is there before our write to the state shows it. RELEASE pairs with
     * core_ending(). */
    sys_cas(&block->ending, &none, (union ending_word){.ending = ending}.word, RELEASE, RELAXED);
    sys_or(block_split(block), STATE_TERMINATED, SEQ_CST); /* every sleeper's condition */
    core_release(waiter, root, 0);
    core_release(waiter, root, 1);
    eventcount_wake(&block->side);
}

bool core_in_on_advance(const phaser_t *p)
{
    return p->root->on_advance && state_closed(core_root_state(p)) &&
           callback_is_advancing(p->root);
}

void core_combine(struct waiter *waiter, phaser_t *p, uint32_t phase)
{
    /* RELAXED: the arrivals that closed `p` published the flags that matter. */
    uint32_t flags = sys_load(&p->block->flags, RELAXED);
    if (unlikely(flags & FLAG_RESHAPE))
        shape_change(p, phase);
    if (!(flags & (FLAG_COMBINE | FLAG_TERMS)))
        return;
    sanitizer_acquire(core_sanitizer_tag(p, phase));
    p->root->party_hooks->combine(waiter, p, phase);
    sanitizer_release(core_sanitizer_tag(p, phase));
}

/* A call of on_advance, which may throw. */
struct advance_call {
    struct waiter *waiter;
    phaser_t *root;
    state_t closed;
    bool returned;
};

static bool call_on_advance(void *argument)
{
    struct advance_call *call = argument;
    bool terminates = call->root->on_advance((int)state_phase(call->closed),
                                             (int)state_parties(call->closed), call->root->context);
    call->returned = true;
    return terminates;
}

static void end_advance_call(const struct advance_call *call)
{
    if (!call->returned)
        core_terminate(call->waiter, call->root, ENDING(PHASER_REASON_EXCEPTION));
}

/* The ending that this advance brings, which has no reason if the tree goes on. */
static struct ending judge_advance(struct waiter *waiter, phaser_t *root, state_t closed)
{
    if (!root->on_advance)
        return ENDING(state_parties(closed) ? PHASER_REASON_NONE : PHASER_REASON_NO_PARTIES);
    /* Someone is ending the tree, which may have cut the combining short. Help them finish, so that
     * the callback never sees half a result. */
    if (core_ending(root).reason)
        return core_ending(root);
    struct advance_call call ON_EXIT(end_advance_call) = {waiter, root, closed, false};
    callback_note_advance(waiter, root, state_parties(closed));
    sanitizer_acquire(core_sanitizer_tag(root, state_phase(closed)));
    bool terminates = callback_invoke(waiter, call_on_advance, &call, true);
    struct ending ending = ENDING(terminates ? PHASER_REASON_CALLBACK : PHASER_REASON_NONE);
    ending.by_callback = true;
    return ending;
}

bool core_advance(struct waiter *waiter, phaser_t *root, _Atomic state_t *word, state_t closed)
{
    sys_assert(!root->parent && state_closed(closed) && !core_is_locked(root));
    uint32_t phase = state_phase(closed);
    core_combine(waiter, root, phase);
    struct ending ending = judge_advance(waiter, root, closed);
    if (ending.reason) {
        core_terminate(waiter, root, ending);
        return false;
    }
    core_annotate_arrival(root, phase, true);
    if (sys_load(&root->block->flags, RELAXED) & FLAG_TERMS) /* RELAXED: as in core_combine() */
        waiter->result = root->block->terms.result;
    /* Publishes the callback's writes, and is the sleepers' condition. Meanwhile the block may have
     * been split, registrations may have reserved places, or the tree may have been terminated. */
    while (!sys_cas(word, &closed, state_advance(closed), SEQ_CST, RELAXED)) {
        word = block_split(root->block);
        closed = sys_load(word, ACQUIRE); /* pairs with core_terminate(), to see its ending */
        sys_assert(state_closed(closed) && state_phase(closed) == phase);
        if (state_terminated(closed))
            return false; /* the phase stays incomplete for everyone */
    }
    core_completed(waiter, root, phase, state_parties(closed));
    core_emit(root, .kind = EVENT_ADVANCED, .phase = phase, .waiter = waiter);
    return true;
}
