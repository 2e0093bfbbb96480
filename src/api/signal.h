/* What the calls on a handle share. */
#ifndef API_SIGNAL_H
#define API_SIGNAL_H

#include "party/signal.h"
#include "shared/change.h"
#include "shared/slots.h"

/* Comes before any use of a handle. Returns 0, or an error for one that fork() has copied and that
 * cannot be used here. */
ALWAYS_INLINE int use_handle(phaser_party_t *party)
{
    return likely(!party->phaser->attachment) || slots_is_ours(party) ? 0 : slots_take_over(party);
}

/* Declares `name`, the waiter of a call through a handle, and tells reports whose it is. */
#define CALL_THROUGH(name, party, site, has_no_listener)                                           \
    CALL_FROM(name, (party)->phaser, party, site, has_no_listener);                                \
    sys_store(&(party)->slot->thread_id, waiter_thread(name), RELAXED)

ALWAYS_INLINE struct arrival arrive_by_handle(struct waiter *waiter, phaser_party_t *party,
                                              unsigned how)
{
    CHANGE(change, party->phaser);
    int refusal = change_begin_arrival(&change, waiter, NEVER);
    return unlikely(refusal < 0) ? (struct arrival){.phase = refusal}
                                 : party_arrive(waiter, party, how);
}

/* Signals for a signal-wait party that has not, with whatever its slot holds, and then waits if
 * asked to. `how` is 0 or ARRIVE_NO_LISTENER. Returns as phaser_signal() or phaser_wait(). */
ALWAYS_INLINE int signal_and_wait(struct waiter *waiter, phaser_party_t *party, bool then_wait,
                                  unsigned how)
{
    struct arrival arrival = arrive_by_handle(waiter, party, how);
    party->signalled = arrival.phase >= 0;
    if (!then_wait || unlikely(arrival.phase < 0))
        return arrival.phase;
    return party_end_wait(
        party, core_await_arrival(waiter, party->phaser, how, arrival, party_helper(party)));
}

/* What a signal gives while the party has yet to wait for its last: that phase, or how it ended. */
static inline int signal_again(const phaser_party_t *party)
{
    const phaser_t *p = party->phaser;
    return state_cut_short(core_root_state(p), party->phase) ? core_end_code(p) : (int)party->phase;
}

#endif
