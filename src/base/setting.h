/* Reads PHASER_* settings from the environment. Letter case and surrounding spaces do not matter.
 * An unset or empty setting gives the fallback. So does an invalid one, after one line on standard
 * error that names it and the accepted forms. */
#ifndef BASE_SETTING_H
#define BASE_SETTING_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* Finds the value as it was typed, without the spaces and quotes around it. Returns its length. */
size_t setting_text(const char *name, const char **text);

/* The index of the value among `choices`, which is written as "one, two, three". */
int setting_choice(const char *name, const char *choices, int fallback);

bool setting_switch(const char *name, bool fallback);

/* A time with a unit, such as "50us" or "1.5 s", in nanoseconds. "0" and "off" need no unit. */
int64_t setting_duration(const char *name, int64_t fallback);

/* The number that a launcher such as mpiexec or srun has given this process, or -1. */
int setting_rank(void);

#endif
