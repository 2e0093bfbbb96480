/* Reduces arrays that do not fit in a summary, once the summaries have shown that the ranks agree.
 *
 * After a split-phase contribution, a rank may block in an MPI call of its own until the others
 * have finished the phase. It cannot start a second stage, and cannot know which of the others will
 * be free to work. So it sends its array to all of them along with its summary: an early send.
 *
 *   the total summary shows         a contributing rank               any other rank
 *   no early send                   takes the tree                    has nothing to do
 *   an early send                   sends too, and goes directly      discards what it is sent
 *   an error, or the phaser's end   discards the early sends          discards the early sends
 *
 * route.h has the two routes. Nothing here allocates after array_reserve(), so a rank that has run
 * out of memory says so in its summary, and can still play its part. */
#ifndef MPI_BRIDGE_ARRAY_H
#define MPI_BRIDGE_ARRAY_H

#include "outbox.h"
#include "route.h"
#include "summary.h"

enum array_task { TAKE_TREE, GO_DIRECTLY, DISCARD };

struct array_reduction {
    const struct channel *channel;
    int *contributing_ranks;
    unsigned char *scratch;
    struct outbox outboxes[2]; /* this phase's, and one whose sends may have outlived the last */
    int current;               /* which is this phase's */
    unsigned char *direct_result;
    size_t direct_capacity;

    /* The phase under way. */
    enum array_task task;
    struct route route; /* its `result` holds until the next array_reserve() */
    MPI_Request transfer;
    bool has_transfers_left;
    int headers_left;
    int header;              /* the last received */
    int64_t chunks_expected; /* the sum of the headers, less the chunks discarded */
};

/* Returns false if memory is short. Closing must follow either way, with no send in flight. */
bool array_open(struct array_reduction *self, const struct channel *channel);
void array_close(struct array_reduction *self);

/* Returns the place for this rank's next array, or NULL if there is no room to reduce it. It calls
 * no MPI, and any thread may call it once the last phase has completed here. */
void *array_reserve(struct array_reduction *self, size_t bytes);

/* The rest return MPI's code. */
int array_send_early(struct array_reduction *self, size_t bytes);

/* Whether a phase needs array_start(), and then array_poll() until that sets `done`. */
static inline bool array_has_work(const struct array_reduction *self, const struct summary *total)
{
    return !fits_inline(total->descriptor) || total->early_senders > 0 ||
           self->outboxes[!self->current].send_count > 0;
}

/* `contributed` has a bit for each rank. */
int array_start(struct array_reduction *self, const struct summary *total,
                const uint64_t *contributed);
int array_poll(struct array_reduction *self, bool *moved, bool *done);

/* Sets `done` once no send of a completed phase is in flight. */
int array_flush(struct array_reduction *self, bool *done);

#endif
