/* Starting a team of processes. The creator joins a party for every rank, in order. Each rank then
 * claims its slot, and waits until all have. That takes no phase. */
#ifndef SHARED_TEAM_H
#define SHARED_TEAM_H

#include "shared/open.h"

/* For a segment that is not yet published. Returns 0 or an error. */
int team_prepare(struct waiter *waiter, phaser_t *root);

/* Whether it is a team's segment that takes no more ranks. */
bool team_has_begun_or_failed(const phaser_t *root);

/* Returns as phaser_open_team(), or OPEN_AGAIN. */
int team_enter(struct waiter *waiter, phaser_t *root, const char *name, uint32_t rank,
               int64_t deadline_ns, bool *absent, phaser_party_t **out);

#endif
