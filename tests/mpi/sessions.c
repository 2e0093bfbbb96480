/* A phaser on the communicator of an MPI-4 session, in a program that never calls MPI_Init(). */
#include <phaser/mpi.h>

#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>

#if MPI_VERSION < 4
int main(void)
{
    puts("skipped: sessions need MPI-4");
    return 0;
}
#else

enum { PHASES = 20, COUNT = 100 };

static int ranks;
static pthread_t main_thread;

static void require(bool condition, const char *what)
{
    if (condition)
        return;
    (void)fprintf(stderr, "failed: %s\n", what);
    _Exit(EXIT_FAILURE);
}

int MPI_Query_thread(int *provided)
{
    require(false, "MPI_Query_thread() is not called without MPI_Init()");
    return PMPI_Query_thread(provided);
}

int MPI_Testany(int count, MPI_Request requests[], int *index, int *flag, MPI_Status *status)
{
    require(pthread_equal(pthread_self(), main_thread), "only the creator calls MPI");
    return PMPI_Testany(count, requests, index, flag, status);
}

static void *run_party(void *party)
{
    for (int phase = 0; phase < PHASES; phase++) {
        int32_t data[COUNT] = {1};
        int count = phase % 2 ? COUNT : 1;
        require(phaser_mpi_allreduce(party, data, data, count, PHASER_INT32, PHASER_SUM) ==
                    phase + 1,
                "the phase completes");
        require(data[0] == 2 * ranks, "every party counts");
    }
    phaser_mpi_leave(party);
    return NULL;
}

static void use_phaser(MPI_Comm comm)
{
    phaser_mpi_t *p = NULL;
    require(phaser_mpi_create(&p, MPI_COMM_WORLD, NULL) == PHASER_INVALID, "there is no world");
    require(phaser_mpi_create(&p, comm, NULL) == 0, "creation");
    phaser_mpi_party_t *parties[2];
    for (int i = 0; i < 2; i++)
        require(phaser_mpi_join(p, &parties[i]) == 0, "joining");
    pthread_t thread;
    require(pthread_create(&thread, NULL, run_party, parties[1]) == 0, "a thread starts");
    run_party(parties[0]);
    pthread_join(thread, NULL);
    require(phaser_mpi_destroy(p) == 0, "destruction");
}

int main(void)
{
    main_thread = pthread_self();
    MPI_Info info;
    MPI_Info_create(&info);
    MPI_Info_set(info, "thread_level", "MPI_THREAD_FUNNELED");
    MPI_Session session;
    MPI_Session_init(info, MPI_ERRORS_ARE_FATAL, &session);
    MPI_Info_free(&info);
    MPI_Group group;
    MPI_Group_from_session_pset(session, "mpi://WORLD", &group);
    MPI_Comm comm;
    MPI_Comm_create_from_group(group, "libphaser", MPI_INFO_NULL, MPI_ERRORS_ARE_FATAL, &comm);
    MPI_Group_free(&group);
    MPI_Comm_size(comm, &ranks);
    use_phaser(comm);
    MPI_Comm_free(&comm);
    return MPI_Session_finalize(&session);
}
#endif
