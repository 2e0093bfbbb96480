/* One rank's side of the phases, in MPI's terms. One thread at a time uses it.
 *
 * Every rank starts one exchange for each phase and gets the same total, so all draw the same
 * conclusion from it. Only opening and closing block. */
#ifndef MPI_BRIDGE_EXCHANGE_H
#define MPI_BRIDGE_EXCHANGE_H

#include "alarm.h"
#include "record.h"

enum {
    /* Up to this many ranks gather all records and merge them themselves. That is one hop instead
     * of a tree's two, with no more messages than the tree's root would handle. */
    GATHERING_RANKS = 3,
    /* 256 KiB for each collective call on a large array: enough to hide its latency. The room is
     * set aside at the start, so a rank can always take part. */
    BLOCKS_AT_ONCE = 256
};

enum { COLLECTIVE, HURRY, FAILURE, REQUESTS };

/* An MPI datatype for one piece, and the operation that merges pieces. */
struct merger {
    MPI_Datatype type;
    MPI_Op op;
};

struct exchange {
    MPI_Comm comm;
    int rank;
    int ranks;
    MPI_Request requests[REQUESTS];
    struct merger for_records;
    struct merger for_blocks;

    struct record own;
    struct record total;
    struct record gathered[GATHERING_RANKS];
    unsigned char *array; /* this rank's large array and then the result, or NULL */
    size_t array_done;    /* in bytes */
    size_t array_in_flight;

    struct alarm hurry;   /* a rank is terminating: do not wait for your parties */
    struct alarm failure; /* an MPI call failed; its news is the rank and the error class */
    struct block blocks[BLOCKS_AT_ONCE];
};

enum outcome { PENDING, MOVED, COMPLETE, FAILED };

/* Returns 0, PHASER_NO_MEMORY or PHASER_MPI_ERROR, and is not collective. Once it has set `out`,
 * even with an error, `comm` belongs to the exchange. */
int exchange_open(struct exchange **out, MPI_Comm comm);

/* Starts a phase's exchange. `array` has the elements that do not fit in `own`, and receives the
 * result. Returns PENDING or FAILED. */
enum outcome exchange_start(struct exchange *self, const struct record *own, void *array);

/* Listens for alarms, and tests the exchange if there is one. COMPLETE leaves `total` ready. */
enum outcome exchange_poll(struct exchange *self);

/* Whether a total is the last. */
static inline bool record_is_final(const struct record *total)
{
    return total->terminates || !total->has_parties;
}

/* Comes after a final total or a failure, or on all ranks before any exchange. */
void exchange_close(struct exchange *self);

#endif
