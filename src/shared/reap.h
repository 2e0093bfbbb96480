/* Finding dead peers, and deciding what each death means.
 *
 * There is no thread to do it, so waiters look as their waits grow long. They always sleep with a
 * timeout, which also makes good any wake-up that a dead or stopped process owes them. Reaping can
 * be repeated, and frees the peer's record last, so one that is cut short is taken up by another.
 *
 * Anonymous parties have no owner, so while there are any, every death ends the phaser. */
#ifndef SHARED_REAP_H
#define SHARED_REAP_H

#include "shared/attachment.h"

/* A death is found within two of these, which leaves half of the promised 100 ms for scheduling. */
#define SEARCH_INTERVAL_NS (25 * MILLISECOND)

/* A phaser's periodic_check. It may run on_advance, and waits for no other process. */
int64_t reap_periodically(struct waiter *waiter, phaser_t *root);

/* Reaps, and finishes what departed peers had begun, unless the lock stays taken until the
 * deadline. The caller has enrolled. It may run on_advance. */
void reap_and_recount(struct waiter *waiter, phaser_t *root, int64_t deadline_ns);

/* These need the lock. The first may terminate the phaser, and never advances it. */
void reap_the_dead(struct waiter *waiter, phaser_t *root);
bool reap_finds_anyone_alive(const phaser_t *root);

/* Ends the phaser because of a process, whose token may be unknown. */
void reap_end_phaser(struct waiter *waiter, phaser_t *root, uint64_t token);

#endif
