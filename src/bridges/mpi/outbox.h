/* A rank's large array, and the sends that offer it to every other rank.
 *
 * Each rank is sent a header, which is the number of chunks, and then the chunks. It takes all of
 * them before it completes the phase, even if it has no use for them, because MPI has no dependable
 * way to cancel a send. The sender may be a phase ahead by then. */
#ifndef MPI_BRIDGE_OUTBOX_H
#define MPI_BRIDGE_OUTBOX_H

#include "channel.h"

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

struct outbox {
    unsigned char *array;
    size_t capacity;    /* of `array`, in bytes */
    MPI_Request *sends; /* rank by rank: the header, then the chunks */
    size_t send_count;  /* 0 once they are all known to have completed */
    int chunks;         /* the header */
    size_t next_send;   /* for outbox_serve() to test */
    int64_t give_up_at_ns;
};

/* Makes room for an array and its sends, in an outbox that has none in flight. */
bool outbox_reserve(struct outbox *self, size_t bytes, int ranks);
void outbox_free(struct outbox *self);

/* The rest return MPI's code. */
int outbox_send(struct outbox *self, size_t bytes, const struct channel *channel);

/* Sets `done` once the ranks that have begun to take the array have all of it, or have stalled. */
int outbox_serve(struct outbox *self, bool *done);

/* Sets `done` once every send has completed, which frees the outbox for another array. */
int outbox_flush(struct outbox *self, bool *done);

#endif
