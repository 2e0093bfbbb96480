/* The duplicate communicator, and the tags that keep its messages apart. */
#ifndef MPI_BRIDGE_CHANNEL_H
#define MPI_BRIDGE_CHANNEL_H

#include <mpi.h>

/* A rank can be one phase ahead of another, so an array's tags alternate with the phase. */
enum tag { TAG_TERMINATION, TAG_FAILURE, TAG_ROLL_CALL, TAG_HEADER, TAG_CHUNK = TAG_HEADER + 2 };

struct channel {
    MPI_Comm comm;
    int rank;
    int ranks;
    int parity; /* of the phase under way; it is added to TAG_HEADER and TAG_CHUNK */
};

#endif
