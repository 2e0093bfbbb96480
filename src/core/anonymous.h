/* Anonymous parties of a split block. Each has a *place*, in the block's `anonymous` word or in a
 * leaf of its tiers. An arrival takes a place before it goes on to the state word, and the phase
 * stands still in between. */
#ifndef CORE_ANONYMOUS_H
#define CORE_ANONYMOUS_H

#include "core/arrive.h"

/* As core_climb(). */
struct arrival anonymous_arrive(struct waiter *waiter, phaser_t *p, unsigned count, unsigned how);

/* Gives places to unarrived parties that the state word counts already. */
void anonymous_add_places(const phaser_t *p, unsigned parties);

#endif
