#include "array.h"

#include <stdlib.h>

bool array_open(struct array_reduction *self, const struct channel *channel)
{
    *self = (struct array_reduction){
        .channel = channel,
        .contributing_ranks = malloc((size_t)channel->ranks * sizeof(int)),
        .scratch = malloc((size_t)route_scratch_chunks(channel->ranks) * CHUNK_BYTES),
        .transfer = MPI_REQUEST_NULL};
    return self->contributing_ranks && self->scratch;
}

void array_close(struct array_reduction *self)
{
    outbox_free(&self->outboxes[0]);
    outbox_free(&self->outboxes[1]);
    free(self->direct_result);
    free(self->scratch);
    free(self->contributing_ranks);
}

/* The other ranks choose the route, so this reserves for both. The tree never touches the rest. */
void *array_reserve(struct array_reduction *self, size_t bytes)
{
    if (bytes > self->direct_capacity) {
        free(self->direct_result);
        self->direct_result = malloc(bytes);
        self->direct_capacity = self->direct_result ? bytes : 0;
    }
    struct outbox *outbox = &self->outboxes[self->current];
    bool has_room = self->direct_result && outbox_reserve(outbox, bytes, self->channel->ranks);
    return has_room ? outbox->array : NULL;
}

int array_send_early(struct array_reduction *self, size_t bytes)
{
    return outbox_send(&self->outboxes[self->current], bytes, self->channel);
}

/* Fills in the route's list of ranks. Its own index is -1 if this rank is not among them. */
static void list_contributors(struct array_reduction *self, const uint64_t *contributed)
{
    struct route *route = &self->route;
    for (int rank = 0; rank < self->channel->ranks; rank++) {
        if (!(contributed[rank / 64] >> rank % 64 & 1))
            continue;
        if (rank == self->channel->rank)
            route->own_index = route->count;
        self->contributing_ranks[route->count++] = rank;
    }
}

int array_start(struct array_reduction *self, const struct summary *total,
                const uint64_t *contributed)
{
    struct route *route = &self->route;
    *route = (struct route){.descriptor = total->descriptor,
                            .ranks = self->contributing_ranks,
                            .own_index = -1,
                            .scratch = self->scratch};
    bool reduces = !fits_inline(total->descriptor) && !summary_is_final(total);
    if (reduces)
        list_contributors(self, contributed);
    bool is_direct = reduces && total->early_senders > 0;
    self->task = route->own_index < 0 ? DISCARD : is_direct ? GO_DIRECTLY : TAKE_TREE;

    struct outbox *outbox = &self->outboxes[self->current];
    int error = MPI_SUCCESS;
    if (self->task != DISCARD) {
        route->own = outbox->array;
        route->result = is_direct ? self->direct_result : outbox->array;
        if (is_direct && outbox->send_count == 0)
            error = outbox_send(outbox, descriptor_bytes(total->descriptor), self->channel);
    }
    int senders = is_direct ? route->count : total->early_senders;
    self->headers_left = self->channel->ranks > 1 ? senders - (outbox->send_count > 0) : 0;
    self->chunks_expected = 0;
    self->has_transfers_left = true;
    return error;
}

/* Chooses the next transfer, and returns its tag, or -1 if none is left. The headers come first. */
static int plan_transfer(struct array_reduction *self, struct transfer *next)
{
    self->chunks_expected += self->header;
    self->header = 0;
    if (self->headers_left > 0) {
        self->headers_left--;
        *next = (struct transfer){&self->header, sizeof self->header, MPI_ANY_SOURCE, false};
        return TAG_HEADER;
    }
    if (self->task == TAKE_TREE)
        return route_by_tree(&self->route, next) ? TAG_CHUNK : -1;
    if (self->task == GO_DIRECTLY)
        return route_directly(&self->route, next) ? TAG_CHUNK : -1;
    *next = (struct transfer){self->scratch, CHUNK_BYTES, MPI_ANY_SOURCE, false};
    return self->chunks_expected-- > 0 ? TAG_CHUNK : -1;
}

static int start_transfer(struct array_reduction *self, struct transfer next, int tag)
{
    const struct channel *channel = self->channel;
    tag += channel->parity;
    return next.sends ? MPI_Isend(next.buffer, next.bytes, MPI_BYTE, next.peer, tag, channel->comm,
                                  &self->transfer)
                      : MPI_Irecv(next.buffer, next.bytes, MPI_BYTE, next.peer, tag, channel->comm,
                                  &self->transfer);
}

/* Goes on while transfers complete at once, but for about one chunk at most. */
static int run_transfers(struct array_reduction *self, bool *moved)
{
    for (int bytes = 0; self->has_transfers_left && bytes < CHUNK_BYTES;) {
        int completed = false; /* MPI_REQUEST_NULL tests as completed */
        int error = MPI_Test(&self->transfer, &completed, MPI_STATUS_IGNORE);
        if (error != MPI_SUCCESS || !completed)
            return error;
        *moved = true;
        struct transfer next;
        int tag = plan_transfer(self, &next);
        self->has_transfers_left = tag >= 0;
        if (!self->has_transfers_left)
            break;
        error = start_transfer(self, next, tag);
        if (error != MPI_SUCCESS)
            return error;
        bytes += next.bytes;
    }
    return MPI_SUCCESS;
}

/* This phase's sends may stay in flight, for ranks that are busy. The last phase's do not hold it
 * up: every rank took those before it sent its summary of this one. */
static int settle_sends(struct array_reduction *self, bool *done)
{
    struct outbox *outbox = &self->outboxes[self->current];
    int error = array_flush(self, done);
    if (error != MPI_SUCCESS || !*done || outbox->send_count == 0)
        return error;
    error = outbox_serve(outbox, done);
    if (*done)
        self->current = !self->current;
    return error;
}

int array_poll(struct array_reduction *self, bool *moved, bool *done)
{
    int error = run_transfers(self, moved);
    return error != MPI_SUCCESS || self->has_transfers_left ? error : settle_sends(self, done);
}

int array_flush(struct array_reduction *self, bool *done)
{
    return outbox_flush(&self->outboxes[!self->current], done);
}
