#ifndef MPI_BRIDGE_WORLD_H
#define MPI_BRIDGE_WORLD_H

#include <mpi.h>
#include <stdbool.h>

/* Whether this is between MPI_Init() and MPI_Finalize(). Otherwise only the communicators of MPI-4
 * sessions can be used. Any thread may ask, at any time. */
static inline bool world_is_running(void)
{
    int initialised = false;
    int finalised = true;
    MPI_Initialized(&initialised);
    MPI_Finalized(&finalised);
    return initialised && !finalised;
}

#endif
