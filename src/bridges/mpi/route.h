/* The two routes by which a rank gets the sum of the contributing ranks' large arrays. Each plans
 * one message at a time and does the arithmetic. Neither calls MPI.
 *
 * Both combine in one order, so they give the same bits: neighbours in rank order first, then
 * neighbouring pairs, and so on. For seven contributors that is ((0 1) (2 3)) ((4 5) 6). */
#ifndef MPI_BRIDGE_ROUTE_H
#define MPI_BRIDGE_ROUTE_H

#include "party/descriptor.h"

/* An array travels in chunks: large enough to hide a message's latency, and small enough that room
 * for a few is set aside at the start, and that combining one does not outlast a deadline. */
enum { CHUNK_BYTES = 256 * 1024 };

/* The length of the chunk at `offset` in an array of `bytes`. */
static inline int chunk_bytes(size_t bytes, size_t offset)
{
    return bytes - offset < CHUNK_BYTES ? (int)(bytes - offset) : CHUNK_BYTES;
}

/* A message to send or receive. */
struct transfer {
    void *buffer;
    int bytes;
    int peer;
    bool sends;
};

/* One contributing rank's way through one reduction. */
struct route {
    struct descriptor descriptor;
    const int *ranks; /* that contribute, in order */
    int count;        /* of those */
    int own_index;    /* in `ranks` */
    unsigned char *own;
    unsigned char *result;
    unsigned char *scratch; /* route_scratch_chunks() of them */

    /* How far it has come. All zero at the start. */
    size_t offset; /* of the current chunk */
    int step;      /* within that chunk */
    bool received; /* the last transfer brought a chunk that is yet to be combined */
};

int route_scratch_chunks(int ranks);

/* Each of these is called at the start, and again whenever the transfer that it gave in `next` has
 * completed. It returns false once `result` is ready.
 *
 * The tree passes partial sums up a binomial tree and the result back down, in place: `result` must
 * equal `own`. It needs every contributor to keep going until it is done.
 *
 * The direct route only receives: each other contributor's whole array, which that rank has sent to
 * all. It needs nothing more from them, and leaves `own` alone. */
bool route_by_tree(struct route *self, struct transfer *next);
bool route_directly(struct route *self, struct transfer *next);

#endif
