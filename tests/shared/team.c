/* Stale names, persistent phasers, and starting a team in one call. */
#include "shared/processes.h"

#include <signal.h>
#include <sys/wait.h>
#include <unistd.h>

enum { SIZE = 4 };

enum run_end { KILLED, DETACHED, TERMINATED, RUN_ENDS };

static void run_and_end(int how)
{
    phaser_t *p = open_phaser(2, &(phaser_options_t){.max_lead = 5});
    REQUIRE(phaser_bulk_arrive(p, 2) == 0 && phaser_arrive(p) == 1);
    REQUIRE(how != TERMINATED || phaser_terminate(p) == 0);
    REQUIRE(how == KILLED || phaser_destroy(p) == 0);
    stay();
}

START_TEST(a_name_whose_processes_have_gone_opens_fresh)
{
    kill_and_reap(spawn_until_ready(run_and_end, _i));
    phaser_t *p = open_phaser(3, &(phaser_options_t){.max_lead = 7});
    phaser_t *again = open_phaser(9, NULL);
    ck_assert(phaser_phase(again) == 0 && phaser_unarrived_parties(again) == 3);
    ck_assert_int_eq(phaser_dead_peers(p, NULL, 0), 0);
    phaser_destroy(again);
    phaser_destroy(p);
}
END_TEST

START_TEST(a_persistent_phaser_outlives_its_processes)
{
    const phaser_options_t persistent = {.persistent = true};
    phaser_t *p = open_phaser(2, &persistent);
    ck_assert(phaser_arrive(p) == 0 && phaser_destroy(p) == 0);
    p = open_phaser(2, NULL);
    ck_assert_int_eq(phaser_arrive_and_await(p), 1);
    phaser_destroy(p);
    ck_assert_int_eq(phaser_create(&p, 0, &persistent), PHASER_INVALID);
    ck_assert_uint_eq(phaser_memory_size(&persistent), 0);
}
END_TEST

static phaser_t *p;
static phaser_party_t *me;
static bool absent[SIZE];

static int open_team(int rank, int size, const struct timespec *deadline)
{
    return phaser_open_team(&p, &me, test_name, rank, size, deadline, absent, NULL);
}

/* Only the order 0, 1, 2, 3 gives this sum. Each rank is in two teams, one after the other. */
static void sum_by_rank(int rank)
{
    static const double terms[SIZE] = {0x1p60, 1, -0x1p60, 3};
    for (int team = 0; team < 2; team++) {
        REQUIRE(open_team(rank, SIZE, NULL) == 0 && phaser_party_phase(me) == 0);
        double sum = terms[rank];
        REQUIRE(phaser_allreduce(me, &sum, &sum, 1, PHASER_DOUBLE, PHASER_SUM) == 1);
        REQUIRE(sum == 3 && phaser_contributors(me) == SIZE && phaser_destroy(p) == 0);
    }
}

START_TEST(a_team_combines_in_the_order_of_its_ranks_and_leaves_no_file)
{
    pid_t ranks[SIZE];
    for (int i = 0; i < SIZE; i++)
        ranks[i] = spawn(sum_by_rank, (SIZE + _i - i) % SIZE);
    for (int i = 0; i < SIZE; i++)
        expect_success(ranks[i]);
    ck_assert_int_ne(access(test_path, F_OK), 0);
}
END_TEST

static int expected;

/* Of two processes with one rank, one is refused, and then the other is known to have come. */
static void come_as(int rank)
{
    int result = open_team(rank, SIZE, NULL);
    REQUIRE(result == PHASER_MISMATCH || result == expected);
    REQUIRE(result != PHASER_TIMED_OUT || (absent[0] && !absent[1] && !absent[2] && absent[3]));
}

static pid_t start_rank(int rank)
{
    pid_t twins[] = {spawn(come_as, rank), spawn(come_as, rank)};
    int status;
    pid_t refused = wait(&status);
    ck_assert_int_eq(status, 0);
    return twins[refused == twins[0]];
}

START_TEST(the_first_deadline_tells_everyone_which_ranks_never_came)
{
    expected = PHASER_TIMED_OUT;
    pid_t patient = start_rank(1);
    ck_assert_int_eq(open_team(2, SIZE - 1, NULL), PHASER_MISMATCH);
    ck_assert_int_eq(phaser_open(&p, test_name, 0, NULL), PHASER_MISMATCH);
    struct timespec soon;
    clock_gettime(CLOCK_MONOTONIC, &soon);
    soon.tv_sec++;
    ck_assert_int_eq(open_team(2, SIZE, &soon), PHASER_TIMED_OUT);
    ck_assert(absent[0] && !absent[1] && !absent[2] && absent[3]);
    expect_success(patient);
    ck_assert_int_ne(access(test_path, F_OK), 0);
}
END_TEST

START_TEST(a_death_while_the_team_gathers_ends_the_wait)
{
    expected = PHASER_PEER_DIED;
    pid_t survivor = start_rank(1);
    kill_and_reap(start_rank(2));
    expect_success(survivor);
    ck_assert_int_ne(access(test_path, F_OK), 0);
}
END_TEST

START_TEST(a_team_that_was_killed_as_it_gathered_is_replaced)
{
    kill_and_reap(start_rank(0));
    ck_assert_int_eq(open_team(0, 1, NULL), 0);
    ck_assert_int_eq(phaser_next(me), 1);
    phaser_destroy(p);
}
END_TEST

START_TEST(bad_arguments_start_no_team)
{
    ck_assert_int_eq(open_team(-1, SIZE, NULL), PHASER_INVALID);
    ck_assert_int_eq(open_team(SIZE, SIZE, NULL), PHASER_INVALID);
    ck_assert_int_eq(open_team(0, PHASER_MAX_PARTIES + 1, NULL), PHASER_TOO_MANY_PARTIES);
    ck_assert_int_eq(open_team(0, 1, &(struct timespec){.tv_nsec = -1}), PHASER_INVALID);
    ck_assert_int_eq(phaser_open_team(&p, NULL, test_name, 0, 1, NULL, NULL, NULL), PHASER_INVALID);
    ck_assert_int_eq(phaser_open_team(&p, &me, test_name, 0, 1, NULL, NULL,
                                      &(phaser_options_t){.persistent = true}),
                     PHASER_INVALID);
    ck_assert_int_ne(access(test_path, F_OK), 0);
}
END_TEST

void add_tests(TCase *tests)
{
    use_test_name(tests);
    tcase_add_loop_test(tests, a_name_whose_processes_have_gone_opens_fresh, 0, RUN_ENDS);
    tcase_add_test(tests, a_persistent_phaser_outlives_its_processes);
    tcase_add_loop_test(tests, a_team_combines_in_the_order_of_its_ranks_and_leaves_no_file, 0,
                        SIZE);
    tcase_add_test(tests, the_first_deadline_tells_everyone_which_ranks_never_came);
    tcase_add_test(tests, a_death_while_the_team_gathers_ends_the_wait);
    tcase_add_test(tests, a_team_that_was_killed_as_it_gathered_is_replaced);
    tcase_add_test(tests, bad_arguments_start_no_team);
}
