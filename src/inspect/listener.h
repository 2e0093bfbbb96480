/* Switches diagnosis on for a tree, if its options or the environment ask for it. */
#ifndef INSPECT_LISTENER_H
#define INSPECT_LISTENER_H

#include "core/object.h"

/* For a new root that no other thread has, before it gains children or handles. `options` is not
 * NULL. Returns 0 or PHASER_NO_MEMORY. */
int inspect_attach(phaser_t *root, const phaser_options_t *options);

/* For any root whose tree nobody can enter any more, and whose handles have gone. */
void inspect_detach(phaser_t *root);

#endif
