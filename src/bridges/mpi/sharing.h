/* Whether a thread takes turns on its CPU. The others there may be in any process. */
#ifndef MPI_BRIDGE_SHARING_H
#define MPI_BRIDGE_SHARING_H

#include <stdbool.h>
#include <stdint.h>

/* For the calling thread, lately. It asks the kernel at most once a millisecond. */
bool cpu_is_shared(int64_t now_ns);

#endif
