/* Finds the drop-ins. */
#ifndef RUN_PRELOAD_H
#define RUN_PRELOAD_H

#include "options.h"

/* Absolute, or relative to this program's folder. Empty for a drop-in that was not built. CMake
 * writes one set for the build tree and one for an installed tree. */
extern const char core_path[], openmp_path[], pthread_path[];

/* The command's LD_PRELOAD, from malloc(), or NULL to leave it alone. */
char *preload_list(enum drop_ins which);

#endif
