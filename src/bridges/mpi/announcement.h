/* A message that reaches every rank once, for what cannot wait for a collective call.
 *
 * A rank that makes the announcement, or receives it, sends it to the ranks 1, 2, 4, ... places on.
 * Each does so once, so the cost is logarithmic for each rank even when all announce together. */
#ifndef MPI_BRIDGE_ANNOUNCEMENT_H
#define MPI_BRIDGE_ANNOUNCEMENT_H

#include "channel.h"

#include <stdbool.h>

/* Who ended the phaser, and with what code. It travels as an MPI_2INT. */
struct cause {
    int rank;
    int code;
};

struct announcement {
    const struct channel *channel;
    int tag;
    MPI_Request *receive; /* the caller tests it; it completes when the announcement arrives */
    struct cause received;
    struct cause sent;
    bool is_sent;
    int receive_count; /* posted */
    int send_count;
    MPI_Request sends[31]; /* one for each power of two in an int */
};

/* These return MPI's code. The first needs the fields up to `receive`. */
int announcement_listen(struct announcement *self);
int announcement_send(struct announcement *self, struct cause cause);

/* Sets `done` once no message is left behind, which needs all ranks to send. Returns MPI's code. */
int announcement_drain(struct announcement *self, bool *done);

/* Comes last, and gives up whatever is in flight. */
void announcement_cancel(struct announcement *self);

#endif
