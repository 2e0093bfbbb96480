#include "announcement.h"

int announcement_listen(struct announcement *self)
{
    if (self->channel->ranks == 1)
        return MPI_SUCCESS;
    return MPI_Irecv(&self->received, 1, MPI_2INT, MPI_ANY_SOURCE, self->tag, self->channel->comm,
                     self->receive);
}

int announcement_send(struct announcement *self, struct cause cause)
{
    if (self->is_sent)
        return MPI_SUCCESS;
    self->is_sent = true;
    self->sent = cause;
    int first_error = MPI_SUCCESS;
    for (long step = 1; step < self->channel->ranks; step *= 2) {
        int peer = (int)((self->channel->rank + step) % self->channel->ranks);
        int error = MPI_Isend(&self->sent, 1, MPI_2INT, peer, self->tag, self->channel->comm,
                              &self->sends[self->send_count]);
        if (error == MPI_SUCCESS)
            self->send_count++;
        else if (first_error == MPI_SUCCESS)
            first_error = error;
    }
    return first_error;
}

void announcement_drain(struct announcement *self)
{
    MPI_Wait(self->receive, MPI_STATUS_IGNORE);
    for (long step = 2; step < self->channel->ranks; step *= 2)
        MPI_Recv(&self->received, 1, MPI_2INT, MPI_ANY_SOURCE, self->tag, self->channel->comm,
                 MPI_STATUS_IGNORE);
    for (int i = 0; i < self->send_count; i++)
        MPI_Wait(&self->sends[i], MPI_STATUS_IGNORE);
}

void announcement_cancel(struct announcement *self)
{
    if (*self->receive != MPI_REQUEST_NULL && MPI_Cancel(self->receive) == MPI_SUCCESS)
        MPI_Wait(self->receive, MPI_STATUS_IGNORE);
    for (int i = 0; i < self->send_count; i++)
        MPI_Request_free(&self->sends[i]);
}
