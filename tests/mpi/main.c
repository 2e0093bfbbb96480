/* Runs the tests at the thread level that the first argument names. A second, "arrays" or
 * "diagnosis", picks those. */
#include "ranks.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

int rank;
int ranks;
int level;
pthread_t main_thread;
_Atomic int *counters;

void expect_equal(long long actual, long long expected, const char *text, const char *function,
                  int line)
{
    if (actual == expected)
        return;
    (void)fprintf(stderr, "rank %d: %s:%d: %s is %lld, not %lld\n", rank, function, line, text,
                  actual, expected);
    _Exit(EXIT_FAILURE); /* mpiexec then ends the other ranks */
}

phaser_mpi_t *create(void)
{
    phaser_mpi_t *p = NULL;
    EXPECT_EQ(phaser_mpi_create(&p, MPI_COMM_WORLD, NULL), 0);
    return p;
}

phaser_mpi_party_t *join(phaser_mpi_t *p)
{
    phaser_mpi_party_t *party = NULL;
    EXPECT_EQ(phaser_mpi_join(p, &party), 0);
    return party;
}

struct team {
    phaser_mpi_t *phaser;
    void (*body)(phaser_mpi_t *p, phaser_mpi_party_t *party, int id);
    phaser_mpi_party_t *parties[THREADS];
    _Atomic int started;
    _Atomic int finished;
};

static void run_party(int index, void *context)
{
    struct team *team = context;
    team->body(team->phaser, team->parties[index], rank * THREADS + index);
    EXPECT_EQ(phaser_mpi_leave(team->parties[index]), 0);
    team->finished++;
}

static void *run_other_party(void *context)
{
    struct team *team = context;
    run_party(++team->started, team);
    return NULL;
}

static void run_with_main_thread(struct team *team)
{
    pthread_t threads[THREADS];
    for (int i = 1; i < THREADS; i++)
        threads[i] = start_thread(run_other_party, team);
    run_party(0, team);
    for (; team->finished < THREADS; sched_yield())
        phaser_mpi_progress(team->phaser);
    for (int i = 1; i < THREADS; i++)
        join_thread(threads[i]);
}

void run_parties(phaser_mpi_t *p, void (*body)(phaser_mpi_t *p, phaser_mpi_party_t *party, int id))
{
    struct team team = {.phaser = p, .body = body};
    for (int i = 0; i < THREADS; i++)
        team.parties[i] = join(p);
    if (level < MPI_THREAD_SERIALIZED)
        run_with_main_thread(&team);
    else
        run_team(THREADS, run_party, &team);
}

void expect_end(phaser_mpi_t *p, phaser_termination_t expected, int expected_rank)
{
    EXPECT_EQ(phaser_mpi_finish(p), 0);
    phaser_termination_t end;
    int ender;
    EXPECT_EQ(phaser_mpi_termination(p, &end, &ender), 0);
    EXPECT_EQ(end.reason, expected.reason);
    EXPECT_EQ(end.phase, expected.phase);
    EXPECT_EQ(end.code, expected.code);
    EXPECT_EQ(ender, expected_rank);
    EXPECT_EQ(phaser_mpi_destroy(p), 0);
}

void expect_all_left(phaser_mpi_t *p, int phase)
{
    expect_end(p, (phaser_termination_t){PHASER_REASON_NO_PARTIES, phase, 0}, -1);
}

void wait_in_mpi(MPI_Request *request)
{
    int done = false;
    WAIT_UNTIL(PMPI_Test(request, &done, MPI_STATUS_IGNORE) == MPI_SUCCESS && done);
}

int sum_over_ranks(int value)
{
    int sum = 0;
    MPI_Request request;
    PMPI_Iallreduce(&value, &sum, 1, MPI_INT, MPI_SUM, MPI_COMM_WORLD, &request);
    wait_in_mpi(&request);
    return sum;
}

void expect_no_message_left(void)
{
    EXPECT_EQ(sum_over_ranks(spy.sends - spy.receives), 0);
}

static void start_afresh(void)
{
    sum_over_ranks(0);
    for (int i = 0; rank == 0 && i < COUNTERS; i++)
        counters[i] = 0;
    spy = (struct spy){0};
    sum_over_ranks(0);
}

static void expect_level_kept(void)
{
    EXPECT_EQ(spy.overlaps, 0);
    if (level < MPI_THREAD_SERIALIZED)
        EXPECT_EQ(spy.off_main_thread, 0);
}

static int run_tests(const char *only)
{
    TCase *tests = tcase_create("all");
    tcase_add_checked_fixture(tests, start_afresh, expect_level_kept);
    if (strcmp(only, "diagnosis") == 0) {
        if (rank == ranks - 1)
            setenv("PHASER_WATCHDOG", "800ms", true);
        add_diagnosis_tests(tests);
    } else if (strcmp(only, "arrays") == 0) {
        add_array_tests(tests);
    } else {
        add_lifetime_tests(tests);
        add_phase_tests(tests);
        add_reduction_tests(tests);
        add_array_tests(tests);
        add_resource_tests(tests);
        add_termination_tests(tests);
        if (level == MPI_THREAD_FUNNELED)
            add_funneled_tests(tests);
        add_failure_tests(tests);
    }
    Suite *suite = suite_create("mpi");
    suite_add_tcase(suite, tests);
    SRunner *runner = srunner_create(suite);
    srunner_set_fork_status(runner, CK_NOFORK);
    srunner_run_all(runner, rank == 0 ? CK_ENV : CK_SILENT);
    int failed = srunner_ntests_failed(runner);
    srunner_free(runner);
    return failed == 0 ? EXIT_SUCCESS : EXIT_FAILURE;
}

int main(int argc, char **argv)
{
    phaser_mpi_t *early;
    EXPECT_EQ(phaser_mpi_create(&early, MPI_COMM_WORLD, NULL), PHASER_INVALID);

    const char *name = argc > 1 ? argv[1] : "serialized";
    int wanted = strcmp(name, "single") == 0     ? MPI_THREAD_SINGLE
                 : strcmp(name, "funneled") == 0 ? MPI_THREAD_FUNNELED
                 : strcmp(name, "multiple") == 0 ? MPI_THREAD_MULTIPLE
                                                 : MPI_THREAD_SERIALIZED;
    main_thread = pthread_self();
    MPI_Init_thread(&argc, &argv, wanted, &level);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &ranks);
    EXPECT(ranks >= 2);

    MPI_Win window;
    MPI_Aint size = rank == 0 ? COUNTERS * sizeof *counters : 0;
    int unit = 1;
    MPI_Win_allocate_shared(size, unit, MPI_INFO_NULL, MPI_COMM_WORLD, &counters, &window);
    MPI_Win_shared_query(window, 0, &size, &unit, &counters);
    int status = run_tests(argc > 2 ? argv[2] : "");
    MPI_Win_free(&window);
    MPI_Finalize();
    return status;
}
