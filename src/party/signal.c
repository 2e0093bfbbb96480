#include "party/signal.h"

#include "core/await.h"
#include "party/combine.h"
#include "party/lead.h"

int party_change_hands(phaser_party_t *party)
{
    VISIT(visit, party->phaser);
    const struct venue *venue = party->phaser->company->venue;
    int result = venue->claim ? venue->claim(party) : 0;
    if (result == 0)
        sys_store(&party->seat->thread_id, visit_thread_id(), RELAXED); /* reports need no order */
    return result;
}

/* The present phase is waiting for this party. */
ALWAYS_INLINE struct arrival arrive(phaser_party_t *party)
{
    const struct company *company = party->phaser->company;
    bool counted = unlikely(company->recountable);
    if (counted)
        company_begin_change(company);
    /* RELEASE: if we die before the arrival, a recount makes it for us, with the offer. */
    sys_store(&party->seat->due, phase_after(party->phase), RELEASE);
    struct arrival arrival = core_arrive(party->phaser, 1, false, party);
    if (counted)
        company_end_change(company);
    return arrival;
}

/* Nobody could finish a dead helper's chunk, so where the run must go on the closer folds alone. */
ALWAYS_INLINE helper_t helper_for(const phaser_party_t *party)
{
    bool helps = party->offered && terms_may_be_spread(party->seat->offer.terms) &&
                 !party->phaser->company->recountable;
    return helps ? combine_help : NULL;
}

/* Moves the party on, if `result` says that its phase has completed. */
ALWAYS_INLINE int end_wait(phaser_party_t *party, int result)
{
    phaser_t *p = party->phaser;
    if (unlikely(result < 0)) {
        if (result == PHASER_TERMINATED && party->offered && combine_outlived(p))
            combine_collect(party);
        if (result == PHASER_TERMINATED)
            party->out = NULL; /* it is the caller's again, even if the wait is repeated */
        return result;
    }
    result = party->offered ? combine_collect(party) : 0;
    party->signalled = false;
    party->phase = phase_after(party->phase);
    if (unlikely(p->root->max_lead)) {
        sanitizer_release(&p->root_block->side);
        sys_store(&party->seat->position, party->phase, SEQ_CST); /* a signaller's condition */
        lead_waiter_moved(p->root);
    } else {
        sys_store(&party->seat->position, party->phase, RELAXED); /* for reports alone */
    }
    return result < 0 ? result : (int)party->phase;
}

int party_signal(phaser_party_t *party, bool then_wait)
{
    VISIT(visit, party->phaser);
    struct arrival arrival = arrive(party);
    party->signalled = arrival.phase >= 0;
    if (!then_wait || unlikely(arrival.phase < 0))
        return arrival.phase;
    return end_wait(party, core_await_arrival(party->phaser, visit, arrival, helper_for(party)));
}

ALWAYS_INLINE int signal_without_offer(phaser_party_t *party, bool then_wait)
{
    int result = party_take_up(party);
    if (unlikely(result < 0))
        return result;
    if (party->offered) {
        party->offered = false;
        party->seat->offer.terms.size = 0;
    }
    return party_signal(party, then_wait);
}

static int signal_ahead(phaser_party_t *party)
{
    phaser_t *root = party->phaser->root;
    struct seat *seat = party->seat;
    int phase = phaser_phase(root);
    if (phase < 0)
        return phase;
    sanitizer_release(core_sanitizer_tag(root, party->phase));
    core_lock(root); /* passes what the party wrote to whoever delivers the signal */
    seat->horizon = phase_after(party->phase);
    /* RELEASE: if we die here, lead_requeue() never finds the backlog ahead of the horizon. */
    sys_store(&seat->backlog, sys_load(&seat->backlog, RELAXED) + 1, RELEASE);
    lead_enqueue(root, seat);
    core_unlock(root);
    lead_deliver(root);
    return (int)party->phase;
}

static int signal_only(phaser_party_t *party)
{
    phaser_t *root = party->phaser->root;
    VISIT(visit, party->phaser);
    int result = party_take_up(party);
    if (unlikely(result < 0))
        return result;
    if (root->max_lead) {
        result = party->allowance ? 0 : lead_await_allowance(party, visit);
        if (result < 0)
            return result;
        party->allowance--;
    }
    int phase = seat_is_due(root, party->seat) ? arrive(party).phase : signal_ahead(party);
    if (phase >= 0)
        party->phase = phase_after(party->phase);
    return phase;
}

int party_signal_again(const phaser_party_t *party)
{
    const phaser_t *root = party->phaser->root;
    return state_cut_short(core_state(root), party->phase) ? core_end_code(root)
                                                           : (int)party->phase;
}

int phaser_signal(phaser_party_t *party)
{
    if (!party || party->mode == PHASER_WAIT_ONLY)
        return PHASER_INVALID;
    if (party->mode == PHASER_SIGNAL_ONLY)
        return signal_only(party);
    return party->signalled ? party_signal_again(party) : signal_without_offer(party, false);
}

static int wait_within(phaser_party_t *party, struct limits limits)
{
    if (!party || party->mode == PHASER_SIGNAL_ONLY)
        return PHASER_INVALID;
    phaser_t *p = party->phaser;
    if (party->mode == PHASER_SIGNAL_WAIT && !party->signalled)
        return phaser_is_terminated(p) ? core_end_code(p) : PHASER_INVALID;
    VISIT(visit, p);
    int result = party_take_up(party);
    if (unlikely(result < 0))
        return result;
    return end_wait(party, core_await(p, visit, party->phase, limits, helper_for(party)));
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
    if (!limits_until(&limits, monotonic_deadline, cancel))
        return PHASER_INVALID;
    return wait_within(party, limits);
}

int phaser_next(phaser_party_t *party)
{
    if (!party || party->mode != PHASER_SIGNAL_WAIT)
        return PHASER_INVALID;
    return party->signalled ? phaser_wait(party) : signal_without_offer(party, true);
}
