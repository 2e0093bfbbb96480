/* The calls that signal and wait through a handle. */
#include "api/signal.h"

#include "party/pending.h"

ALWAYS_INLINE int signal_once(phaser_party_t *party, bool then_wait, unsigned how, const void *site)
{
    CALL_THROUGH(waiter, party, site, how & ARRIVE_NO_LISTENER);
    combine_withdraw(party);
    return signal_and_wait(waiter, party, then_wait, how);
}

NEVER_INLINE static int signal_once_with_listener(phaser_party_t *party, bool then_wait,
                                                  const void *site)
{
    return signal_once(party, then_wait, 0, site);
}

/* For a signal-wait party that has yet to signal. */
ALWAYS_INLINE int signal_plainly(phaser_party_t *party, bool then_wait, const void *site)
{
    return unlikely(party->phaser->listener)
               ? signal_once_with_listener(party, then_wait, site)
               : signal_once(party, then_wait, ARRIVE_NO_LISTENER, NULL);
}

static int signal_only(phaser_party_t *party, struct limits limits, const void *site)
{
    phaser_t *root = party->phaser->root;
    CALL_THROUGH(waiter, party, site, false);
    int phase =
        root->max_lead && !party->allowance ? lead_await_allowance(waiter, party, limits) : 0;
    CHANGE(change, root);
    if (phase == 0)
        phase = change_begin_arrival(&change, waiter, limits.deadline_ns);
    if (unlikely(phase < 0))
        return phase;
    phase = slot_is_due(root, party->slot) ? party_arrive(waiter, party, 0).phase
                                           : pending_signal(waiter, root, party->slot);
    if (phase >= 0) {
        party->phase = phase_after(party->phase);
        party->allowance -= party->allowance > 0;
    }
    return phase;
}

static int signal_within(phaser_party_t *party, struct limits limits, const void *site)
{
    int refusal = party && party->mode != PHASER_WAIT_ONLY ? use_handle(party) : PHASER_INVALID;
    if (unlikely(refusal < 0))
        return refusal;
    if (party->mode == PHASER_SIGNAL_ONLY)
        return signal_only(party, limits, site);
    return party->signalled ? signal_again(party) : signal_plainly(party, false, site);
}

static int wait_within(phaser_party_t *party, struct limits limits, const void *site)
{
    int refusal = party && party->mode != PHASER_SIGNAL_ONLY ? use_handle(party) : PHASER_INVALID;
    if (unlikely(refusal < 0))
        return refusal;
    phaser_t *p = party->phaser;
    if (party->mode == PHASER_SIGNAL_WAIT && !party->signalled)
        return core_phase(p) < 0 ? core_end_code(p) : PHASER_INVALID;
    CALL_THROUGH(waiter, party, site, false);
    /* It needs a CPU in each phase as an arriver does. A wait with a limit may be repeated. */
    if (party->mode == PHASER_WAIT_ONLY && limits.deadline_ns == NEVER)
        load_note_arrival(&p->config.load, party->phase);
    return party_end_wait(party,
                          core_await_end(waiter, p, party->phase, limits, party_helper(party)));
}

int phaser_next(phaser_party_t *party)
{
    int refusal = party && party->mode == PHASER_SIGNAL_WAIT ? use_handle(party) : PHASER_INVALID;
    if (unlikely(refusal < 0))
        return refusal;
    return party->signalled ? wait_within(party, NO_LIMITS, CALL_SITE)
                            : signal_plainly(party, true, CALL_SITE);
}

int phaser_signal(phaser_party_t *party)
{
    return signal_within(party, NO_LIMITS, CALL_SITE);
}

int phaser_signal_for(phaser_party_t *party, int64_t timeout_ns, phaser_cancel_t *cancel)
{
    return signal_within(party, limits_after(timeout_ns, cancel), CALL_SITE);
}

int phaser_signal_until(phaser_party_t *party, const struct timespec *monotonic_deadline,
                        phaser_cancel_t *cancel)
{
    struct limits limits;
    return limits_until(&limits, monotonic_deadline, cancel)
               ? signal_within(party, limits, CALL_SITE)
               : PHASER_INVALID;
}

int phaser_wait(phaser_party_t *party)
{
    return wait_within(party, NO_LIMITS, CALL_SITE);
}

int phaser_wait_for(phaser_party_t *party, int64_t timeout_ns, phaser_cancel_t *cancel)
{
    return wait_within(party, limits_after(timeout_ns, cancel), CALL_SITE);
}

int phaser_wait_until(phaser_party_t *party, const struct timespec *monotonic_deadline,
                      phaser_cancel_t *cancel)
{
    struct limits limits;
    return limits_until(&limits, monotonic_deadline, cancel) ? wait_within(party, limits, CALL_SITE)
                                                             : PHASER_INVALID;
}
