/* A whole registration, for anonymous parties or a handle. */
#ifndef API_REGISTER_H
#define API_REGISTER_H

#include "core/register.h"
#include "shared/change.h"

/* Returns the phase joined, with `change` still in progress, or an error. */
int register_parties(struct registration *registration, struct change *change);

#endif
