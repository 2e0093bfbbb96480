#include "outbox.h"

#include "clock.h"
#include "route.h"

#include <stdlib.h>

/* A rank that takes no chunk for this long, which is many time slices, has probably turned to other
 * work in the middle of the array. That work may be to wait for this rank. */
#define STALL_NS (INT64_C(100) * 1000 * 1000)

static size_t chunks_in(size_t bytes)
{
    return (bytes + CHUNK_BYTES - 1) / CHUNK_BYTES;
}

bool outbox_reserve(struct outbox *self, size_t bytes, int ranks)
{
    if (bytes <= self->capacity)
        return true;
    outbox_free(self);
    self->array = malloc(bytes);
    self->sends = malloc((size_t)ranks * (1 + chunks_in(bytes)) * sizeof(MPI_Request));
    if (!self->array || !self->sends) {
        outbox_free(self);
        return false;
    }
    self->capacity = bytes;
    return true;
}

void outbox_free(struct outbox *self)
{
    free(self->array);
    free(self->sends);
    self->array = NULL;
    self->sends = NULL;
    self->capacity = 0;
}

/* The header is a synchronous send, so that its completion shows that the peer has begun. */
static int send_to(struct outbox *self, size_t bytes, const struct channel *channel, int peer)
{
    int error =
        MPI_Issend(&self->chunks, sizeof self->chunks, MPI_BYTE, peer, TAG_HEADER + channel->parity,
                   channel->comm, &self->sends[self->send_count++]);
    for (size_t offset = 0; error == MPI_SUCCESS && offset < bytes; offset += CHUNK_BYTES)
        error =
            MPI_Isend(self->array + offset, chunk_bytes(bytes, offset), MPI_BYTE, peer,
                      TAG_CHUNK + channel->parity, channel->comm, &self->sends[self->send_count++]);
    return error;
}

int outbox_send(struct outbox *self, size_t bytes, const struct channel *channel)
{
    self->chunks = (int)chunks_in(bytes);
    self->next_send = 0;
    self->give_up_at_ns = 0;
    int error = MPI_SUCCESS;
    for (int peer = 0; error == MPI_SUCCESS && peer < channel->ranks; peer++)
        if (peer != channel->rank)
            error = send_to(self, bytes, channel, peer);
    return error;
}

/* Some MPI libraries move a large message only while its sender is inside an MPI call. A sender
 * that left now for its own work would stall the ranks that are a moment behind it. */
int outbox_serve(struct outbox *self, bool *done)
{
    size_t sends_per_rank = 1 + (size_t)self->chunks;
    while (self->next_send < self->send_count) {
        int completed = false;
        int error = MPI_Test(&self->sends[self->next_send], &completed, MPI_STATUS_IGNORE);
        if (error != MPI_SUCCESS)
            return error;
        bool is_header = self->next_send % sends_per_rank == 0;
        if (!completed && !is_header) {
            if (self->give_up_at_ns == 0)
                self->give_up_at_ns = now_ns() + STALL_NS;
            *done = now_ns() >= self->give_up_at_ns;
            return MPI_SUCCESS;
        }
        self->next_send += completed ? 1 : sends_per_rank;
        self->give_up_at_ns = 0;
    }
    *done = true;
    return MPI_SUCCESS;
}

int outbox_flush(struct outbox *self, bool *done)
{
    int error = MPI_SUCCESS;
    int completed = true;
    while (self->send_count > 0 && completed && error == MPI_SUCCESS) {
        error = MPI_Test(&self->sends[self->send_count - 1], &completed, MPI_STATUS_IGNORE);
        self->send_count -= completed != 0;
    }
    *done = self->send_count == 0;
    return error;
}
