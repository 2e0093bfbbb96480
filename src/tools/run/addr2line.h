/* Asks addr2line(1) for the functions and lines of call sites. */
#ifndef RUN_ADDR2LINE_H
#define RUN_ADDR2LINE_H

#include "sites.h"

/* Labels a list of sites as `function (file:line)`, or failing that as `function (module+offset)`.
 * Returns NULL if each has a line, and else the reason, which is static. */
const char *addr2line(const char *module, struct site *sites);

#endif
