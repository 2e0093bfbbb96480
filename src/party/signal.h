/* The two halves of a party's phase. */
#ifndef PARTY_SIGNAL_H
#define PARTY_SIGNAL_H

#include "party/roster.h"

/* Signals for a signal-wait party that has not, with whatever its seat offers, and then waits if
 * asked to. Returns as phaser_signal() or phaser_wait(). */
int party_signal(phaser_party_t *party, bool then_wait);

#endif
