#include "core/advance.h"

#include "core/visit.h"

/* A call of on_advance, which may throw. They nest when it uses other phasers. */
struct callout {
    phaser_t *root;
    const struct callout *outer;
    bool was_in_callback;
    bool returned;
};

static SYS_THREAD_LOCAL const struct callout *innermost;

int core_end_code(const phaser_t *p)
{
    for (uint32_t phase = 0; sanitizer_listens() && phase < SANITIZER_TAGS; phase++)
        sanitizer_acquire(core_sanitizer_tag(p, phase));
    /* RELAXED: the terminated state that the caller has seen published it. */
    uint32_t reason = (uint32_t)sys_load(&p->root_block->ending, RELAXED);
    return reason == PHASER_REASON_PEER_DIED ? PHASER_PEER_DIED : PHASER_TERMINATED;
}

int core_present_outcome(const void *root, uint32_t phase)
{
    const phaser_t *p = root;
    return core_outcome(p, sys_load(&p->block->state, SEQ_CST), phase);
}

void core_terminate(phaser_t *root, phaser_reason_t reason, int code)
{
    struct block *block = root->block;
    uint64_t none = 0;
    uint64_t ending = (uint64_t)(uint32_t)code << 32 | reason;
    if (reason == PHASER_REASON_CALLBACK ||
        (reason == PHASER_REASON_REQUESTED && core_in_callback(root)))
        ending |= ENDED_BY_CALLBACK;
    sanitizer_release(core_sanitizer_tag(root, 0));
    /* Win or lose, a reason is there before our write to the state publishes it. RELEASE: a
     * callback's verdict vouches for the phase's reduction; see combine_outlived(). ACQUIRE: a
     * loser may terminate the state first, and must pass on what the winner wrote before. */
    sys_cas(&block->ending, &none, ending, ACQ_REL, ACQUIRE);
    sys_or(&block->state, STATE_TERMINATED, SEQ_CST);
    core_release(root, 0);
    core_release(root, 1);
    gate_wake(&block->side, root->style.shared);
}

bool core_in_callback(const phaser_t *p)
{
    for (const struct callout *callout = *sys_local(innermost); callout; callout = callout->outer)
        if (callout->root == p->root)
            return true;
    return false;
}

static void callout_ends(const struct callout *callout)
{
    *sys_local(innermost) = callout->outer;
    sys_local(thread_queue)->in_callback = callout->was_in_callback;
    if (!callout->returned)
        core_terminate(callout->root, PHASER_REASON_EXCEPTION, 0);
}

void core_combine(phaser_t *p, uint32_t phase)
{
    /* RELAXED: the arrivals that closed `p` published the duty. */
    if (!(sys_load(&p->block->duties, RELAXED) & DUTY_COMBINE))
        return;
    sanitizer_acquire(core_sanitizer_tag(p, phase));
    p->root->party_hooks->combine(p, phase);
    sanitizer_release(core_sanitizer_tag(p, phase));
}

static bool callback_terminates(phaser_t *root, state_t closed)
{
    struct callout callout ON_EXIT(callout_ends) = {.root = root, .outer = *sys_local(innermost)};
    *sys_local(innermost) = &callout;
    /* Notices may make any call, so those that the callback causes wait until we have left. */
    callout.was_in_callback = sys_local(thread_queue)->in_callback;
    sys_local(thread_queue)->in_callback = true;
    sanitizer_acquire(core_sanitizer_tag(root, state_phase(closed)));
    bool terminates =
        root->on_advance((int)state_phase(closed), (int)state_parties(closed), root->context);
    callout.returned = true;
    return terminates;
}

void core_advance(phaser_t *root, state_t closed)
{
    uint32_t phase = state_phase(closed);
    core_combine(root, phase);
    if (!root->on_advance) {
        if (state_parties(closed) == 0) {
            core_terminate(root, PHASER_REASON_NO_PARTIES, 0);
            return;
        }
    } else if (sys_load(&root->block->ending, RELAXED)) {
        /* Someone is ending the tree, which may have cut the combining short. Help them finish, so
         * that the callback never sees half a result. */
        core_terminate(root, PHASER_REASON_REQUESTED, 0);
        return;
    } else if (callback_terminates(root, closed)) {
        core_terminate(root, PHASER_REASON_CALLBACK, 0);
        return;
    }
    core_annotate_arrival(root, phase, true);
    /* Publishes the callback's writes, and is the gates' condition. Only termination can change a
     * closed root, and then the phase stays incomplete for everyone. */
    if (sys_cas(&root->block->state, &closed, state_advance(closed), SEQ_CST, RELAXED))
        core_completed(root, phase);
}

int phaser_terminate_with(phaser_t *p, int code)
{
    if (!p)
        return PHASER_INVALID;
    VISIT(visit, p);
    core_terminate(p->root, PHASER_REASON_REQUESTED, code);
    return 0;
}

int phaser_terminate(phaser_t *p)
{
    return phaser_terminate_with(p, 0);
}
