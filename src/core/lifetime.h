/* Making and freeing phasers.
 *
 * A phaser's memory stays while it has a pin: from its user, a child or a seat. When the user has
 * destroyed every phaser of a tree, nobody can be inside it, and all that is left of it goes. */
#ifndef CORE_LIFETIME_H
#define CORE_LIFETIME_H

#include "core/object.h"

/* Returns 0 if the arguments suit any kind of phaser, or the error. `*options` is made non-null. */
int core_check_arguments(phaser_t **out, int parties, const phaser_options_t **options);

/* A phaser with no parties on its own block, in its tree and with its user's pin. NULL if there is
 * no memory. */
phaser_t *core_create(const phaser_options_t *options);

/* Gives a new phaser its first anonymous parties. Returns 0 or an error. */
int core_populate(phaser_t *p, unsigned parties);

/* Hands a new child over to its root, so that the user need not destroy it. It must be pinned by
 * something else, or it goes at once. */
void core_hand_to_root(phaser_t *p);

/* Drops a pin, under the tree's lock. The caller is visiting the tree, so the root stays. */
void core_unpin(phaser_t *p);

/* The phaser after `p` in a walk of `top` and its descendants, parents first; NULL at the end.
 * Needs the tree's lock. */
phaser_t *core_walk(const phaser_t *top, const phaser_t *p);

#endif
