/* Hands off the delivery of other parties' signals, from a thread that is running phase after
 * phase.
 *
 * When every party is ahead, each advance leads straight to the next. A party that leaves can set
 * that off, and producers that signal faster than phases complete would keep it there for ever. So
 * the deliverer asks for a hand-off. The next producer waits for the present advance to end, and
 * takes over. It can run no further than its own signals, and makes no more meanwhile.
 *
 * The wait is limited to a few times the length of the last phase, in case the deliverer has been
 * stopped. A volunteer always delivers after it has stopped waiting, so it never matters whether it
 * gave up just as it was chosen. */
#ifndef PARTY_HANDOFF_H
#define PARTY_HANDOFF_H

#include "party/slot.h"

/* For a deliverer that has completed a phase. Returns true if a volunteer has taken over.
 * `began_ns` is 0 the first time. */
bool handoff_try(phaser_t *root, int64_t *began_ns);

/* Follows the last handoff_try(). */
void handoff_end(phaser_t *root);

/* For a producer. Returns true if it has volunteered, and must now deliver. */
bool handoff_volunteer(struct waiter *waiter, phaser_t *root);

#endif
