/* Where the process's OpenMP runtime, if it has one, binds the threads of a team.
 *
 * The threads' own masks cannot tell: the runtime binds the first thread to one place as it starts,
 * before the others exist. */
#ifndef HWLOC_PLACES_H
#define HWLOC_PLACES_H

#include <stdbool.h>

bool places_are_in_use(void);

/* The operating system's number of a CPU for each thread, to be freed. NULL if out of memory. */
int *places_cpus(int threads);

#endif
