/* The calls that signal and wait through a handle. */
#include "api/signal.h"

#include "party/pending.h"

ALWAYS_INLINE int signal_plainly(phaser_party_t *party, bool then_wait)
{
    CALL_ON(waiter, party->phaser);
    int result = use_handle(waiter, party);
    if (unlikely(result < 0))
        return result;
    combine_withdraw(party);
    return signal_and_wait(waiter, party, then_wait);
}

static int signal_ahead(struct waiter *waiter, phaser_party_t *party, int64_t deadline_ns)
{
    CHANGE(change, party->phaser);
    int result = change_begin_arrival(&change, waiter);
    if (result == 0)
        result = core_phase(party->phaser);
    if (result < 0)
        return result;
    pending_signal(waiter, party->phaser->root, party->slot, deadline_ns);
    return (int)party->phase;
}

static int signal_only(phaser_party_t *party, struct limits limits)
{
    phaser_t *root = party->phaser->root;
    CALL_ON(waiter, party->phaser);
    int phase = use_handle(waiter, party);
    if (phase == 0 && root->max_lead && !party->allowance)
        phase = lead_await_allowance(waiter, party, limits);
    if (unlikely(phase < 0))
        return phase;
    phase = slot_is_due(root, party->slot) ? arrive_by_handle(waiter, party).phase
                                           : signal_ahead(waiter, party, limits.deadline_ns);
    if (phase >= 0) {
        party->phase = phase_after(party->phase);
        party->allowance -= party->allowance > 0;
    }
    return phase;
}

static int signal_within(phaser_party_t *party, struct limits limits)
{
    if (!party || party->mode == PHASER_WAIT_ONLY)
        return PHASER_INVALID;
    if (party->mode == PHASER_SIGNAL_ONLY)
        return signal_only(party, limits);
    return party->signalled ? signal_again(party) : signal_plainly(party, false);
}

static int wait_within(phaser_party_t *party, struct limits limits)
{
    if (!party || party->mode == PHASER_SIGNAL_ONLY)
        return PHASER_INVALID;
    phaser_t *p = party->phaser;
    if (party->mode == PHASER_SIGNAL_WAIT && !party->signalled)
        return core_phase(p) < 0 ? core_end_code(p) : PHASER_INVALID;
    CALL_ON(waiter, p);
    int result = use_handle(waiter, party);
    if (unlikely(result < 0))
        return result;
    return party_end_wait(party, core_await(waiter, p, party->phase, limits, party_helper(party)));
}

int phaser_next(phaser_party_t *party)
{
    if (!party || party->mode != PHASER_SIGNAL_WAIT)
        return PHASER_INVALID;
    return party->signalled ? phaser_wait(party) : signal_plainly(party, true);
}

int phaser_signal(phaser_party_t *party)
{
    return signal_within(party, NO_LIMITS);
}

int phaser_signal_for(phaser_party_t *party, int64_t timeout_ns, phaser_cancel_t *cancel)
{
    return signal_within(party, limits_after(timeout_ns, cancel));
}

int phaser_signal_until(phaser_party_t *party, const struct timespec *monotonic_deadline,
                        phaser_cancel_t *cancel)
{
    struct limits limits;
    return limits_until(&limits, monotonic_deadline, cancel) ? signal_within(party, limits)
                                                             : PHASER_INVALID;
}

int phaser_wait(phaser_party_t *party)
{
    return wait_within(party, NO_LIMITS);
}

int phaser_wait_for(phaser_party_t *party, int64_t timeout_ns, phaser_cancel_t *cancel)
{
    return wait_within(party, limits_after(timeout_ns, cancel));
}

int phaser_wait_until(phaser_party_t *party, const struct timespec *monotonic_deadline,
                      phaser_cancel_t *cancel)
{
    struct limits limits;
    return limits_until(&limits, monotonic_deadline, cancel) ? wait_within(party, limits)
                                                             : PHASER_INVALID;
}
