/* Finds the ranks that a phase lacks, and picks one rank to say so. Nothing here calls MPI.
 *
 * Absent ranks send nothing, and any rank may be one. So a rank that has waited for the limit calls
 * every other, those that wait answer, and it reports the rest once the answers have stopped.
 *
 * A rank that has heard a call makes none, and answers with the lowest caller that it knows of. A
 * caller that hears of a lower one, or of a report, gives up. Ranks add delays to the limit, and
 * each delay is shared by twice as many as the one before. So whichever ranks wait, only a few call
 * at once, and a roll call takes a few messages for each rank. */
#ifndef MPI_BRIDGE_ROLL_CALL_H
#define MPI_BRIDGE_ROLL_CALL_H

#include <stdbool.h>
#include <stdint.h>

/* "I am waiting." It is a call if its sender is the caller. It travels as two MPI_INT64_T. */
struct roll_message {
    int64_t phase; /* never wraps */
    int64_t caller;
};

/* Starts zeroed, but for the first five. */
struct roll_call {
    int rank;
    int ranks;
    int64_t limit_ns;                                                   /* the same on every rank */
    bool (*send)(void *context, int peer, struct roll_message message); /* false if it could not */
    void *context;

    /* The latest phase that this rank has waited for or heard of. */
    int64_t phase;
    int64_t since_ns; /* 0 before the first */
    int64_t caller;

    /* While this rank is the caller. */
    bool *has_answered; /* by rank */
    int called;         /* ranks, counting on from this one */
    int64_t quiet_since_ns;
    int quiet_polls;
};

/* A rank makes these two calls only while it waits, and polls every few milliseconds. */
void roll_call_receive(struct roll_call *self, int sender, struct roll_message message,
                       int64_t now_ns);

/* Returns NULL, or once on one rank, which ranks have answered. That lasts until the next call. */
const bool *roll_call_poll(struct roll_call *self, int64_t phase, int64_t now_ns);

void roll_call_free(struct roll_call *self);

#endif
