/* Shares the folding of a large array among the closer and the parties that wait for it.
 *
 * A helper has contributed and not yet returned from its wait, so no later phase can close while it
 * is at work. The closer waits for it, unless the allocator never frees: it then gives up on a slow
 * helper and folds everything again into the spare buffer. Whatever that helper goes on to read is
 * still mapped, and nobody reads what it writes. */
#ifndef PARTY_CHUNKS_H
#define PARTY_CHUNKS_H

#include "party/fold.h"

/* For the closer of `p`, which has published `total`. Returns 0 or an error. */
int chunks_fold(struct waiter *waiter, phaser_t *p, struct descriptor total, uint32_t phase);

/* Folds chunks for `p` and its ancestors, if any are on offer. The caller has contributed to `p`.
 */
bool chunks_help(struct waiter *waiter, phaser_t *p);

#endif
