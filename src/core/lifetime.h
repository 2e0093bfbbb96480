/* Making and freeing phasers.
 *
 * A phaser's memory stays while it has a pin: from its user, a child or a slot. When the user has
 * destroyed every phaser of a tree, nobody can be inside it, and all that is left of it goes. */
#ifndef CORE_LIFETIME_H
#define CORE_LIFETIME_H

#include "core/object.h"

/* A phaser with no parties on its own block, in its tree and with its user's pin. NULL if there is
 * no memory. */
phaser_t *core_create(const phaser_options_t *options);

/* Hands a new child over to its root, so that the user need not destroy it. It must be pinned by
 * something else, or it goes at once. Its handles must be made after `p->owner` is the root. */
void core_hand_to_root(phaser_t *p);

/* Waits until no call is inside `p`. Returns 0, PHASER_BUSY or PHASER_DEADLOCK. */
int core_await_callers(struct waiter *waiter, phaser_t *p);

/* These need the tree's lock. */

/* A party that is due at `phase` can never arrive. Whoever waits for that phase ends the tree. */
void core_abandon(struct waiter *waiter, phaser_t *root, uint32_t phase);

/* Drops a pin. The caller is inside the tree, so the root stays. */
void core_unpin(phaser_t *p);

/* Drops the user's pin. Returns true if that was the tree's last, and then core_free() follows. */
bool core_disown(struct waiter *waiter, phaser_t *p);

/* The phaser after `p` in a walk of `top` and its descendants, parents first; NULL at the end. */
phaser_t *core_walk(const phaser_t *top, const phaser_t *p);

/* Frees what is left of a tree, without the lock. Pending notices fire. */
void core_free(struct waiter *waiter, phaser_t *root);

#endif
