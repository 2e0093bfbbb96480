/* A whole tree of phasers in one call. */
#ifndef PHASER_TREE_H
#define PHASER_TREE_H

#include <phaser/party.h>

/* The most levels of domains in a shape. */
#define PHASER_MAX_LEVELS 16

/**
 * phaser_shape_t - how to group the parties of a tree
 * @fan_in: the most members of one phaser, from 2 to PHASER_MAX_PARTIES; 0 takes the default
 * @levels: the number of nested domains, such as socket and cache, up to PHASER_MAX_LEVELS; may be
 *   0
 * @domains: for each party in turn, @levels numbers that say which domain it is in, outermost
 *   first. The parties of one domain meet each other before they meet the rest.
 */
typedef struct phaser_shape {
    int fan_in;
    int levels;
    const int *domains;
} phaser_shape_t;

/**
 * phaser_create_tree - make a tree and join its parties
 *
 * Stores the root in @out, and @parties signal-wait handles (at least 1) in @handles. With a NULL
 * @shape, neighbours in @handles are neighbours in the tree. @options are the root's. The inner
 * phasers belong to the root: phaser_destroy() on it frees them all.
 *
 * Return: 0, or an error of phaser_create(). PHASER_INVALID for a bad @shape, and for a parent in
 * @options.
 */
PHASER_API int phaser_create_tree(phaser_t **out, int parties, phaser_party_t **handles,
                                  const phaser_shape_t *shape, const phaser_options_t *options);

#endif
