/* Counts the bridge's MPI calls, and makes them fail on request. */
#include "ranks.h"

#include <stdio.h>

struct spy spy;

static _Atomic int inside;

static void note_thread(void)
{
    spy.off_main_thread += !pthread_equal(pthread_self(), main_thread);
}

static void enter(void)
{
    note_thread();
    spy.calls++;
    spy.overlaps += inside++ > 0;
    if (spy.yields)
        sched_yield();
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
    void (*on_test)(void) = atomic_exchange(&spy.on_test, NULL);
    if (on_test)
        on_test();
    return leave(spy.fail_tests ? spy.fail_tests
                                : PMPI_Testany(count, requests, index, flag, status));
}

int MPI_Test(MPI_Request *request, int *flag, MPI_Status *status)
{
    enter();
    return leave(PMPI_Test(request, flag, status));
}

int MPI_Comm_dup(MPI_Comm comm, MPI_Comm *newcomm)
{
    note_thread();
    spy.communicators++;
    return PMPI_Comm_dup(comm, newcomm);
}

int MPI_Comm_free(MPI_Comm *comm)
{
    note_thread();
    spy.communicators--;
    return PMPI_Comm_free(comm);
}

int MPI_Isend(const void *buf, int count, MPI_Datatype datatype, int dest, int tag, MPI_Comm comm,
              MPI_Request *request)
{
    note_thread();
    spy.sends++;
    return PMPI_Isend(buf, count, datatype, dest, tag, comm, request);
}

int MPI_Issend(const void *buf, int count, MPI_Datatype datatype, int dest, int tag, MPI_Comm comm,
               MPI_Request *request)
{
    note_thread();
    spy.sends++;
    if (spy.on_synchronous_send)
        spy.on_synchronous_send();
    return spy.fail_sends ? spy.fail_sends
                          : PMPI_Issend(buf, count, datatype, dest, tag, comm, request);
}

int MPI_Irecv(void *buf, int count, MPI_Datatype datatype, int source, int tag, MPI_Comm comm,
              MPI_Request *request)
{
    note_thread();
    spy.receives++;
    return PMPI_Irecv(buf, count, datatype, source, tag, comm, request);
}

/* Creation reduces its result, whether the rank is little-endian and big-endian, and its watchdog.
 */
int MPI_Allreduce(const void *sendbuf, void *recvbuf, int count, MPI_Datatype datatype, MPI_Op op,
                  MPI_Comm comm)
{
    if (!spy.swaps_byte_order)
        return PMPI_Allreduce(sendbuf, recvbuf, count, datatype, op, comm);
    EXPECT_EQ(count, 4);
    const int64_t *here = sendbuf;
    return PMPI_Allreduce((int64_t[]){here[0], here[2], here[1], here[3]}, recvbuf, count, datatype,
                          op, comm);
}

int MPI_Cancel(MPI_Request *request)
{
    note_thread();
    spy.receives--; /* that receive took nothing */
    return PMPI_Cancel(request);
}

int MPI_Ibarrier(MPI_Comm comm, MPI_Request *request)
{
    note_thread();
    spy.barriers++;
    return spy.fail_barriers ? spy.fail_barriers : PMPI_Ibarrier(comm, request);
}

/* Puts two ranks on each host. */
int MPI_Get_processor_name(char *name, int *resultlen)
{
    *resultlen = snprintf(name, MPI_MAX_PROCESSOR_NAME, "node%d", rank / 2);
    return MPI_SUCCESS;
}
