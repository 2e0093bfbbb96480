/* Registration. */
#ifndef CORE_REGISTER_H
#define CORE_REGISTER_H

#include "core/visit.h"

/* Adds from 1 to PHASER_MAX_PARTIES parties to `p`. Returns the phase joined, or an error. */
int core_register(phaser_t *p, struct visit *visit, unsigned parties);

/* core_register() for parties without a handle. */
int core_register_anonymous(phaser_t *p, unsigned parties);

#endif
