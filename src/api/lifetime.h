/* What the calls that make phasers share. */
#ifndef API_LIFETIME_H
#define API_LIFETIME_H

#include "core/object.h"

/* Returns 0 if the arguments suit some kind of phaser, or the error. `*options` is made non-null.
 */
int check_creation(phaser_t **out, int parties, const phaser_options_t **options);

/* A phaser with no parties, and with diagnosis if that is on. NULL if there is no memory. */
phaser_t *make_phaser(const phaser_options_t *options);

/* Destroys a phaser that its user never got. Harmless on NULL, and leaves errno alone. */
void discard_phaser(phaser_t *const *p);

#endif
