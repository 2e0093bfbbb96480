#include "one_rank.h"

#include <mpi.h>
#include <stdint.h>
#include <string.h>

#pragma GCC diagnostic ignored "-Wunused-parameter"
/* NOLINTBEGIN(misc-unused-parameters,readability-inconsistent-declaration-parameter-name) */

int one_rank_thread_level;
_Atomic bool one_rank_is_stalled;

/* Plain, so that the sanitizer reports two threads whose calls it sees no order between. */
static MPI_Request *collective;

static int answer(int *out, int value)
{
    *out = value;
    return MPI_SUCCESS;
}

#define ANSWERS(call, value, ...)                                                                  \
    int call(__VA_ARGS__)                                                                          \
    {                                                                                              \
        return answer(out, value);                                                                 \
    }
#define DOES_NOTHING(call, ...)                                                                    \
    int call(__VA_ARGS__)                                                                          \
    {                                                                                              \
        return MPI_SUCCESS;                                                                        \
    }

ANSWERS(MPI_Initialized, true, int *out)
ANSWERS(MPI_Finalized, false, int *out)
ANSWERS(MPI_Query_thread, one_rank_thread_level, int *out)
ANSWERS(MPI_Is_thread_main, true, int *out)
ANSWERS(MPI_Comm_test_inter, false, MPI_Comm comm, int *out)
ANSWERS(MPI_Comm_rank, 0, MPI_Comm comm, int *out)
ANSWERS(MPI_Comm_size, 1, MPI_Comm comm, int *out)
ANSWERS(MPI_Test, true, MPI_Request *request, int *out, MPI_Status *status)
ANSWERS(MPI_Testall, true, int count, MPI_Request requests[], int *out, MPI_Status statuses[])
DOES_NOTHING(MPI_Comm_set_errhandler, MPI_Comm comm, MPI_Errhandler handler)
DOES_NOTHING(MPI_Comm_free, MPI_Comm *comm)
DOES_NOTHING(MPI_Type_contiguous, int count, MPI_Datatype element, MPI_Datatype *type)
DOES_NOTHING(MPI_Type_commit, MPI_Datatype *type)
DOES_NOTHING(MPI_Op_create, MPI_User_function *function, int commutes, MPI_Op *op)

int MPI_Comm_dup(MPI_Comm comm, MPI_Comm *copy)
{
    *copy = comm;
    return MPI_SUCCESS;
}

int MPI_Allreduce(const void *in, void *out, int count, MPI_Datatype type, MPI_Op op, MPI_Comm comm)
{
    memcpy(out, in, (size_t)count * sizeof(int64_t));
    return type == MPI_INT64_T ? MPI_SUCCESS : MPI_ERR_TYPE;
}

int MPI_Iallgather(const void *in, int count, MPI_Datatype type, void *out, int out_count,
                   MPI_Datatype out_type, MPI_Comm comm, MPI_Request *request)
{
    memcpy(out, in, (size_t)count);
    collective = request;
    return type == MPI_BYTE ? MPI_SUCCESS : MPI_ERR_TYPE;
}

int MPI_Testany(int count, MPI_Request requests[], int *which, int *any, MPI_Status *status)
{
    *any = collective && !atomic_load_explicit(&one_rank_is_stalled, memory_order_relaxed);
    if (*any) {
        *which = (int)(collective - requests);
        collective = NULL;
    }
    return MPI_SUCCESS;
}
/* NOLINTEND(misc-unused-parameters,readability-inconsistent-declaration-parameter-name) */
