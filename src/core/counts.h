/* A phaser's counts as users see them, with the arrivals that are still in its tiers. */
#ifndef CORE_COUNTS_H
#define CORE_COUNTS_H

#include "core/object.h"

/* As core_state(). */
state_t core_counts(const phaser_t *p);

/* The same, but for the anonymous parties alone. If `p` may have tiers, it needs the tree's lock.
 */
state_t core_anonymous_counts(const phaser_t *p);

#endif
