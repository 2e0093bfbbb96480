#include "announcement.h"

int announcement_listen(struct announcement *self)
{
    if (self->channel->ranks == 1)
        return MPI_SUCCESS;
    self->receive_count++;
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

/* A rank receives as many as it sends. */
int announcement_drain(struct announcement *self, bool *done)
{
    int completed = false;
    int error = MPI_Test(self->receive, &completed, MPI_STATUS_IGNORE);
    *done = false;
    if (error != MPI_SUCCESS || !completed)
        return error;
    if (self->receive_count < self->send_count)
        return announcement_listen(self);
    error = MPI_Testall(self->send_count, self->sends, &completed, MPI_STATUSES_IGNORE);
    *done = completed;
    return error;
}

void announcement_cancel(struct announcement *self)
{
    if (*self->receive != MPI_REQUEST_NULL && MPI_Cancel(self->receive) == MPI_SUCCESS)
        MPI_Wait(self->receive, MPI_STATUS_IGNORE);
    for (int i = 0; i < self->send_count; i++)
        if (self->sends[i] != MPI_REQUEST_NULL)
            MPI_Request_free(&self->sends[i]);
}
