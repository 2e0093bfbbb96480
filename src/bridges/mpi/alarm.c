#include "alarm.h"

int alarm_listen(struct alarm *alarm)
{
    if (alarm->ranks == 1)
        return MPI_SUCCESS;
    return MPI_Irecv(&alarm->heard, 1, MPI_2INT, MPI_ANY_SOURCE, alarm->tag, alarm->comm,
                     alarm->listening);
}

int alarm_raise(struct alarm *alarm, struct news news)
{
    if (alarm->raised)
        return MPI_SUCCESS;
    alarm->raised = true;
    alarm->sent = news;
    int first_error = MPI_SUCCESS;
    for (long step = 1; step < alarm->ranks; step *= 2) {
        int peer = (int)((alarm->rank + step) % alarm->ranks);
        int error = MPI_Isend(&alarm->sent, 1, MPI_2INT, peer, alarm->tag, alarm->comm,
                              &alarm->sends[alarm->send_count]);
        if (error == MPI_SUCCESS)
            alarm->send_count++;
        else if (first_error == MPI_SUCCESS)
            first_error = error;
    }
    return first_error;
}

void alarm_drain(struct alarm *alarm)
{
    MPI_Wait(alarm->listening, MPI_STATUS_IGNORE);
    for (long step = 2; step < alarm->ranks; step *= 2)
        MPI_Recv(&alarm->heard, 1, MPI_2INT, MPI_ANY_SOURCE, alarm->tag, alarm->comm,
                 MPI_STATUS_IGNORE);
    for (int i = 0; i < alarm->send_count; i++)
        MPI_Wait(&alarm->sends[i], MPI_STATUS_IGNORE);
}

void alarm_cancel(struct alarm *alarm)
{
    if (*alarm->listening != MPI_REQUEST_NULL && MPI_Cancel(alarm->listening) == MPI_SUCCESS)
        MPI_Wait(alarm->listening, MPI_STATUS_IGNORE);
    for (int i = 0; i < alarm->send_count; i++)
        MPI_Request_free(&alarm->sends[i]);
}
