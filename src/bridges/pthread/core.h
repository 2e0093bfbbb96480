/* Which libphaser the drop-in calls.
 *
 * Loading libphaser.so, liburcu and libgcc_s would be most of the drop-in's cost to a short
 * process. So it depends on none of them, and holds a copy of the library (see CMakeLists.txt). If
 * the process has libphaser.so when the drop-in is loaded, that serves instead, so that there is
 * one set of settings and reports. The loader makes this choice, once. */
#ifndef PTHREAD_CORE_H
#define PTHREAD_CORE_H

#include <phaser/core.h>
#include <phaser/wrap.h>

#define CORE_DECLARE(name)                                                                         \
    __attribute__((weak)) __typeof__(name) name; /* NOLINT: a name being declared, again */        \
    __typeof__(name) embedded_##name

CORE_DECLARE(phaser_create);
CORE_DECLARE(phaser_destroy);
CORE_DECLARE(phaser_arrive_and_elect);
CORE_DECLARE(phaser_arrived_parties);
CORE_DECLARE(phaser_diagnosis);
CORE_DECLARE(phaser_set_call_site);

/* The function to call for one of those. */
#define CORE(name) (phaser_create ? (name) : embedded_##name)

#endif
