/* One rank's side of the phases, in MPI's terms. One thread at a time uses it.
 *
 * Every rank starts one exchange for each phase: a collective call that merges the summaries, and
 * then, if there are large arrays, the messages of array.h. All get the same total, so all draw the
 * same conclusion from it. No call waits for another rank.
 *
 * Once a rank has started an exchange, the others can finish theirs with no more from it than MPI's
 * own progress, unless it has a large array and did not send that early. */
#ifndef MPI_BRIDGE_EXCHANGE_H
#define MPI_BRIDGE_EXCHANGE_H

#include "array.h"
#include "watchdog.h"

/* What the collective call carries. Its size is fixed for a communicator. */
struct message {
    struct summary summary;
    uint64_t contributed[]; /* a bit for each rank */
};

enum { COLLECTIVE, TERMINATION, FAILURE, REQUESTS };

struct exchange {
    struct channel channel;
    MPI_Request requests[REQUESTS];
    MPI_Datatype message_type;
    MPI_Op merge;
    size_t message_bytes;
    struct message *own;
    void *gathered;        /* each rank's message, or just the total if MPI merges them */
    struct message *total; /* the last of those */

    bool is_reducing_arrays; /* the total is in, and `arrays` has work left */
    struct array_reduction arrays;

    struct announcement termination; /* a rank is terminating: do not wait for your parties */
    struct announcement failure;     /* an MPI call failed; the code is its error class */

    struct watchdog *watchdog; /* NULL unless some rank has asked for it; the exchange closes it */
    int64_t started;           /* exchanges */
};

enum outcome { PENDING, MOVED, COMPLETE, FAILED };

/* Returns 0, PHASER_NO_MEMORY or PHASER_MPI_ERROR, and is not collective. Once it has set `out`,
 * even with an error, `comm` belongs to the exchange. */
int exchange_open(struct exchange **out, MPI_Comm comm);

/* Starts a phase's exchange. Elements that do not fit in `own` must be where array_reserve() said.
 * Returns PENDING or FAILED. */
enum outcome exchange_start(struct exchange *self, const struct summary *own);

/* Listens for announcements, and moves the exchange on if there is one. COMPLETE leaves `total`
 * ready, and on a rank that contributed a large array, the result of `arrays.route`. */
enum outcome exchange_poll(struct exchange *self);

/* These come after a final total or a failure, or on all ranks before any exchange. Draining is
 * repeated until it returns true, which means that no message is left that could still complete. */
bool exchange_drain(struct exchange *self);
void exchange_close(struct exchange *self);

#endif
