/* The whole job's report of a stalled phase. It carries the messages of roll_call.h, and prints the
 * outcome. All ranks have one, or none does. One thread at a time uses it.
 *
 * No rank knows how many messages it is due. So sends are synchronous, and draining takes two
 * barriers: after the first nobody sends, and a rank enters the second once its sends are taken. */
#ifndef MPI_BRIDGE_WATCHDOG_H
#define MPI_BRIDGE_WATCHDOG_H

#include "channel.h"

#include <stdbool.h>
#include <stdint.h>

struct watchdog;

/* Collective. `name` may be NULL. Returns 0, PHASER_NO_MEMORY on all ranks, or PHASER_MPI_ERROR. */
int watchdog_open(struct watchdog **out, const struct channel *channel, int64_t limit_ns,
                  const char *name);

/* For a rank that has arrived at `phase`, which never wraps, and waits. Returns MPI's code. */
int watchdog_poll(struct watchdog *self, int64_t phase);

/* Waits for the ranks to come to the phaser's destruction, as for one more `phase`. It is repeated
 * until it sets `done`, when no message is left. Returns MPI's code. */
int watchdog_drain(struct watchdog *self, int64_t phase, bool *done);

/* Gives up whatever is in flight, which is nothing after draining. */
void watchdog_close(struct watchdog *self);

#endif
