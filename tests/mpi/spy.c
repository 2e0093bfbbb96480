/* Counts the bridge's MPI calls, and makes them fail on request. */
#include "ranks.h"

struct spy spy;

static _Atomic int inside;

static void enter(void)
{
    spy.calls++;
    spy.overlaps += inside++ > 0;
}

static int leave(int error)
{
    inside--;
    return error;
}

int MPI_Iallgather(const void *sendbuf, int sendcount, MPI_Datatype sendtype, void *recvbuf,
                   int recvcount, MPI_Datatype recvtype, MPI_Comm comm, MPI_Request *request)
{
    enter();
    spy.collectives++;
    return leave(spy.fail_starts ? spy.fail_starts
                                 : PMPI_Iallgather(sendbuf, sendcount, sendtype, recvbuf, recvcount,
                                                   recvtype, comm, request));
}

int MPI_Iallreduce(const void *sendbuf, void *recvbuf, int count, MPI_Datatype datatype, MPI_Op op,
                   MPI_Comm comm, MPI_Request *request)
{
    enter();
    spy.collectives++;
    return leave(spy.fail_starts
                     ? spy.fail_starts
                     : PMPI_Iallreduce(sendbuf, recvbuf, count, datatype, op, comm, request));
}

int MPI_Testany(int count, MPI_Request requests[], int *index, int *flag, MPI_Status *status)
{
    enter();
    return leave(spy.fail_tests ? spy.fail_tests
                                : PMPI_Testany(count, requests, index, flag, status));
}

int MPI_Comm_dup(MPI_Comm comm, MPI_Comm *newcomm)
{
    spy.communicators++;
    return PMPI_Comm_dup(comm, newcomm);
}

int MPI_Comm_free(MPI_Comm *comm)
{
    spy.communicators--;
    return PMPI_Comm_free(comm);
}

int MPI_Isend(const void *buf, int count, MPI_Datatype datatype, int dest, int tag, MPI_Comm comm,
              MPI_Request *request)
{
    spy.messages++;
    return PMPI_Isend(buf, count, datatype, dest, tag, comm, request);
}

int MPI_Irecv(void *buf, int count, MPI_Datatype datatype, int source, int tag, MPI_Comm comm,
              MPI_Request *request)
{
    spy.messages--;
    return PMPI_Irecv(buf, count, datatype, source, tag, comm, request);
}

int MPI_Recv(void *buf, int count, MPI_Datatype datatype, int source, int tag, MPI_Comm comm,
             MPI_Status *status)
{
    spy.messages--;
    return PMPI_Recv(buf, count, datatype, source, tag, comm, status);
}

int MPI_Cancel(MPI_Request *request)
{
    spy.messages++; /* that receive took nothing */
    return PMPI_Cancel(request);
}
