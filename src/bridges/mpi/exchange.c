#include "exchange.h"

#include <stdlib.h>
#include <string.h>

/* Up to this many ranks gather all messages and merge them themselves. That is one hop instead of a
 * tree's two, with no more messages than the tree's root would handle. */
enum { GATHERING_RANKS = 3 };

static struct message *message_at(void *messages, int index, size_t bytes)
{
    return (struct message *)((unsigned char *)messages + (size_t)index * bytes);
}

/* Merges a message of lower ranks into one of higher ranks, which is the way that MPI wants. */
static void merge_message(const struct message *lower, struct message *higher, size_t bytes)
{
    struct summary merged = lower->summary;
    summary_merge(&merged, &higher->summary);
    higher->summary = merged;
    for (size_t i = 0; i < (bytes - sizeof *lower) / sizeof(uint64_t); i++)
        higher->contributed[i] |= lower->contributed[i];
}

static void merge_for_mpi(void *lower, void *higher, int *count, MPI_Datatype *type)
{
    int size = 0;
    MPI_Type_size(*type, &size);
    size_t bytes = (size_t)size;
    for (int i = 0; i < *count; i++)
        merge_message(message_at(lower, i, bytes), message_at(higher, i, bytes), bytes);
}

/* A message is one element, so MPI never splits it. The operation is declared not to commute, so
 * MPI merges in rank order. */
static bool define_merge(struct exchange *self)
{
    int words = (int)(self->message_bytes / sizeof(uint64_t));
    return MPI_Type_contiguous(words, MPI_UINT64_T, &self->message_type) == MPI_SUCCESS &&
           MPI_Type_commit(&self->message_type) == MPI_SUCCESS &&
           MPI_Op_create(merge_for_mpi, false, &self->merge) == MPI_SUCCESS;
}

static struct announcement announcement_on(struct exchange *self, enum tag tag, int request)
{
    return (struct announcement){
        .channel = &self->channel, .tag = (int)tag, .receive = &self->requests[request]};
}

int exchange_open(struct exchange **out, MPI_Comm comm)
{
    struct exchange *self = *out = calloc(1, sizeof *self);
    if (!self)
        return PHASER_NO_MEMORY;
    struct channel *channel = &self->channel;
    channel->comm = comm;
    MPI_Comm_rank(comm, &channel->rank);
    MPI_Comm_size(comm, &channel->ranks);
    for (int i = 0; i < REQUESTS; i++)
        self->requests[i] = MPI_REQUEST_NULL;
    self->message_type = MPI_DATATYPE_NULL;
    self->merge = MPI_OP_NULL;
    self->termination = announcement_on(self, TAG_TERMINATION, TERMINATION);
    self->failure = announcement_on(self, TAG_FAILURE, FAILURE);

    size_t words = ((size_t)channel->ranks + 63) / 64;
    self->message_bytes = sizeof(struct message) + words * sizeof(uint64_t);
    self->own = calloc(1, self->message_bytes);
    int messages = channel->ranks <= GATHERING_RANKS ? channel->ranks : 1;
    self->gathered = calloc((size_t)messages, self->message_bytes);
    if (!array_open(&self->arrays, channel) || !self->own || !self->gathered)
        return PHASER_NO_MEMORY;
    self->total = message_at(self->gathered, messages - 1, self->message_bytes);
    bool opened = define_merge(self) && announcement_listen(&self->termination) == MPI_SUCCESS &&
                  announcement_listen(&self->failure) == MPI_SUCCESS;
    return opened ? 0 : PHASER_MPI_ERROR;
}

static enum outcome fail(struct exchange *self, struct cause cause)
{
    announcement_send(&self->failure, cause);
    announcement_send(&self->termination, cause); /* a rank that ended in good order drains this */
    return FAILED;
}

/* Gives `outcome` if an MPI call succeeded. */
static enum outcome unless_error(struct exchange *self, int error, enum outcome outcome)
{
    if (error == MPI_SUCCESS)
        return outcome;
    struct cause cause = {.rank = self->channel.rank, .code = MPI_ERR_UNKNOWN};
    MPI_Error_class(error, &cause.code); /* a code means nothing in another process */
    return fail(self, cause);
}

static int announce_termination(struct exchange *self)
{
    return announcement_send(&self->termination, (struct cause){0});
}

static int start_collective(struct exchange *self)
{
    MPI_Comm comm = self->channel.comm;
    MPI_Request *request = &self->requests[COLLECTIVE];
    int bytes = (int)self->message_bytes;
    if (self->channel.ranks <= GATHERING_RANKS)
        return MPI_Iallgather(self->own, bytes, MPI_BYTE, self->gathered, bytes, MPI_BYTE, comm,
                              request);
    return MPI_Iallreduce(self->own, self->total, 1, self->message_type, self->merge, comm,
                          request);
}

enum outcome exchange_start(struct exchange *self, const struct summary *own)
{
    int rank = self->channel.rank;
    self->channel.parity = (int)(++self->started & 1);
    self->own->summary = *own;
    self->own->summary.cause.rank = rank;
    self->own->contributed[rank / 64] = (uint64_t)(own->contributors > 0) << rank % 64;
    int error = start_collective(self);
    if (error == MPI_SUCCESS && own->early_senders > 0)
        error = array_send_early(&self->arrays, descriptor_bytes(own->descriptor));
    if (error == MPI_SUCCESS && own->terminates)
        error = announce_termination(self);
    return unless_error(self, error, PENDING);
}

static enum outcome collective_completed(struct exchange *self)
{
    int ranks = self->channel.ranks;
    size_t bytes = self->message_bytes;
    for (int rank = 1; ranks <= GATHERING_RANKS && rank < ranks; rank++)
        merge_message(message_at(self->gathered, rank - 1, bytes),
                      message_at(self->gathered, rank, bytes), bytes);
    struct summary *total = &self->total->summary;
    total->descriptor = descriptor_settle(total->descriptor, total->has_signallers);

    /* Every rank announces the end, so that each knows how many announcements to drain. */
    int error = summary_is_final(total) ? announce_termination(self) : MPI_SUCCESS;
    self->is_reducing_arrays = array_has_work(&self->arrays, total);
    if (error == MPI_SUCCESS && self->is_reducing_arrays)
        error = array_start(&self->arrays, total, self->total->contributed);
    return unless_error(self, error, self->is_reducing_arrays ? MOVED : COMPLETE);
}

static enum outcome poll_arrays(struct exchange *self)
{
    bool moved = false;
    bool done = false;
    int error = array_poll(&self->arrays, &moved, &done);
    self->is_reducing_arrays = !done;
    return unless_error(self, error, done ? COMPLETE : moved ? MOVED : PENDING);
}

static enum outcome poll_watchdog(struct exchange *self)
{
    bool has_arrived = self->requests[COLLECTIVE] != MPI_REQUEST_NULL || self->is_reducing_arrays;
    int error = has_arrived ? watchdog_poll(self->watchdog, self->started - 1) : MPI_SUCCESS;
    return unless_error(self, error, PENDING);
}

enum outcome exchange_poll(struct exchange *self)
{
    enum outcome outcome = self->watchdog ? poll_watchdog(self) : PENDING;
    if (outcome == PENDING && self->is_reducing_arrays)
        outcome = poll_arrays(self);
    if (outcome != PENDING)
        return outcome;
    int which = MPI_UNDEFINED;
    int any = false;
    int error = MPI_Testany(REQUESTS, self->requests, &which, &any, MPI_STATUS_IGNORE);
    if (error != MPI_SUCCESS)
        return unless_error(self, error, PENDING);
    switch (any ? which : MPI_UNDEFINED) {
    case COLLECTIVE:
        return collective_completed(self);
    case TERMINATION:
        /* After a failure no rank terminates, so an early start would pass for an arrival. */
        if (self->termination.received.code != MPI_SUCCESS)
            return fail(self, self->termination.received);
        return unless_error(self, announce_termination(self), MOVED);
    case FAILURE:
        return fail(self, self->failure.received);
    default:
        return PENDING;
    }
}

bool exchange_drain(struct exchange *self)
{
    if (self->failure.is_sent || !self->termination.is_sent)
        return true;
    bool done = true;
    int has_failed = false;
    int error = self->watchdog ? watchdog_drain(self->watchdog, self->started, &done) : MPI_SUCCESS;
    if (error == MPI_SUCCESS && done)
        error = array_flush(&self->arrays, &done);
    if (error == MPI_SUCCESS && done)
        error = announcement_drain(&self->termination, &done);
    else if (error == MPI_SUCCESS && self->requests[FAILURE] != MPI_REQUEST_NULL)
        /* A rank where MPI has failed would keep those waiting. */
        error = MPI_Test(&self->requests[FAILURE], &has_failed, MPI_STATUS_IGNORE);
    if (has_failed)
        fail(self, self->failure.received);
    return unless_error(self, error, PENDING) == FAILED || done;
}

void exchange_close(struct exchange *self)
{
    announcement_cancel(&self->termination);
    announcement_cancel(&self->failure);
    if (self->watchdog)
        watchdog_close(self->watchdog);
    /* A collective call can be neither cancelled nor freed. After a failure that call or a send may
     * never complete, so what they use must stay. */
    if (self->failure.is_sent)
        return;
    array_close(&self->arrays);
    if (self->message_type != MPI_DATATYPE_NULL)
        MPI_Type_free(&self->message_type);
    if (self->merge != MPI_OP_NULL)
        MPI_Op_free(&self->merge);
    MPI_Comm_free(&self->channel.comm);
    free(self->own);
    free(self->gathered);
    free(self);
}
