/* The two halves of a party's phase. */
#ifndef PARTY_SIGNAL_H
#define PARTY_SIGNAL_H

#include "core/visit.h"
#include "party/roster.h"

int party_change_hands(phaser_party_t *party);

/* Comes before any use of a handle's seat, and records who is using it. Returns 0, or an error for
 * a handle that fork() has copied and that cannot be used here. */
ALWAYS_INLINE int party_take_up(phaser_party_t *party)
{
    /* RELAXED: only this thread, or one that it handed the handle to, changes these. */
    const struct seat *seat = party->seat;
    if (likely(sys_load(&seat->thread_id, RELAXED) == visit_thread_id() &&
               sys_load(&seat->ticket, RELAXED) == party->ticket))
        return 0;
    return party_change_hands(party);
}

/* Signals for a signal-wait party that has not, with whatever its seat offers, and then waits if
 * asked to. Returns as phaser_signal() or phaser_wait(). */
int party_signal(phaser_party_t *party, bool then_wait);

/* What a signal gives while the party has yet to wait for its last: that phase, or how it ended. */
int party_signal_again(const phaser_party_t *party);

#endif
