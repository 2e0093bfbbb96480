/* Barriers that are destroyed early, reused, abandoned or inherited. */
#include "dropin.h"

#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

enum {
    THREADS = 4,
    ROUNDS = 200,
    MANY = 20000,
    FEW_PHASERS = 1000 /* well above the idle ones and those that THREADS threads keep */
};

static pthread_barrier_t barrier;
static pthread_barrier_t *chain[ROUNDS];

static void free_after_each_wait(int index, void *context)
{
    (void)context;
    for (int round = 0; round < ROUNDS; round++) {
        bool serial = wait_is_serial(chain[round]);
        if (round % 2 ? serial : index == 0) {
            if (dropin.destroy(chain[round]) != 0)
                abort();
            explicit_bzero(chain[round], sizeof *chain[round]);
            free(chain[round]);
        }
    }
}

START_TEST(any_thread_may_free_the_barrier_straight_after_its_wait)
{
    for (int round = 0; round < ROUNDS; round++) {
        chain[round] = malloc(sizeof *chain[round]);
        dropin.init(chain[round], NULL, THREADS);
    }
    run_team(THREADS, free_after_each_wait, NULL);
    ck_assert_int_eq(phasers_made, ROUNDS);
}

static _Atomic int rounds_ready;
static _Atomic int serials;

static int count_in(int round)
{
    return round / 2 % THREADS + 1;
}

/* Thread 0 makes each round's barrier while the others are still leaving the last. */
static void reinitialise_after_each_wait(int index, void *context)
{
    (void)context;
    for (int round = 0; round < ROUNDS; round++) {
        if (index == 0) {
            dropin.init(&barrier, NULL, (unsigned)count_in(round));
            rounds_ready++;
        }
        if (index >= count_in(round))
            continue;
        while (rounds_ready <= round)
            sched_yield();
        serials += wait_is_serial(&barrier);
        if (index == 0)
            dropin.destroy(&barrier);
    }
}

START_TEST(a_barrier_may_be_initialised_again_straight_after_a_wait)
{
    run_team(THREADS, reinitialise_after_each_wait, NULL);
    ck_assert_int_eq(serials, ROUNDS);
    ck_assert_int_eq(phasers_made, THREADS); /* one for each count, and then none */
}

static void abandon_many(void)
{
    pthread_barrier_t *barriers = malloc(MANY * sizeof *barriers);
    for (int i = 0; i < MANY; i++) {
        dropin.init(&barriers[i], NULL, 1);
        wait_is_serial(&barriers[i]);
    }
    free(barriers);
}

START_TEST(barriers_that_are_never_destroyed_do_not_pile_up)
{
    abandon_many();
    ck_assert_int_eq(phasers_made, MANY);
    ck_assert_int_lt(phasers_alive, FEW_PHASERS);
}

static void *use_some_and_exit(void *first)
{
    for (pthread_barrier_t *b = first; b < (pthread_barrier_t *)first + 50; b++) {
        dropin.init(b, NULL, 1);
        wait_is_serial(b);
    }
    return NULL;
}

START_TEST(threads_that_exit_let_go_of_their_barriers)
{
    static pthread_barrier_t barriers[60][50];
    for (int i = 0; i < 60; i++)
        join_thread(start_thread(use_some_and_exit, barriers[i]));
    ck_assert_int_gt(phasers_made, 2L * FEW_PHASERS);
    ck_assert_int_lt(phasers_alive, FEW_PHASERS);
}

static void *wait_once(void *unused)
{
    wait_is_serial(&barrier);
    return unused;
}

static pthread_t start_waiter(void)
{
    dropin.init(&barrier, NULL, 2);
    pthread_t waiter = start_thread(wait_once, NULL);
    WAIT_UNTIL(arrived_at_latest_phaser() == 1);
    return waiter;
}

START_TEST(a_waiter_outlasts_any_number_of_other_barriers)
{
    pthread_t waiter = start_waiter();
    abandon_many();
    ck_assert(wait_is_serial(&barrier));
    join_thread(waiter);
}

enum { IN_ROTATION = 600 }; /* more than are kept, so each turn makes their phasers anew */
static pthread_barrier_t rotation[IN_ROTATION];

static void rotate(int index, void *context)
{
    (void)index, (void)context;
    for (int i = 0; i < 2 * IN_ROTATION; i++)
        serials += wait_is_serial(&rotation[i % IN_ROTATION]);
}

START_TEST(threads_meet_at_barriers_whose_phasers_were_freed)
{
    for (int i = 0; i < IN_ROTATION; i++)
        dropin.init(&rotation[i], NULL, THREADS);
    run_team(THREADS, rotate, NULL);
    ck_assert_int_eq(serials, 2L * IN_ROTATION);
    ck_assert_int_gt(phasers_made, IN_ROTATION);
}

static void expect_success(pid_t child)
{
    int status = -1;
    ck_assert_int_eq(waitpid(child, &status, 0), child);
    ck_assert_int_eq(status, 0);
}

/* Ends a child by exec, so that no leak checker blames it for the threads that it did not inherit.
 */
static void succeed(void)
{
    execlp("true", "true", NULL);
    _exit(EXIT_FAILURE);
}

START_TEST(a_child_does_not_count_the_waiters_of_its_parent)
{
    pthread_t waiter = start_waiter();
    pid_t child = fork();
    if (child == 0) {
        /* The wait would pass if it met the parent's waiter. It must ask for a new phaser. */
        before_creation = succeed;
        dropin.init(&barrier, NULL, 2);
        wait_is_serial(&barrier);
        _exit(EXIT_FAILURE);
    }
    expect_success(child);
    ck_assert(wait_is_serial(&barrier));
    join_thread(waiter);
}

START_TEST(a_barrier_from_before_a_fork_works_in_both_processes)
{
    dropin.init(&barrier, NULL, THREADS);
    check_rounds(&barrier, THREADS, 3);
    pid_t child = fork();
    check_rounds(&barrier, THREADS, ROUNDS);
    if (child == 0)
        _exit(EXIT_SUCCESS);
    expect_success(child);
}

static _Atomic int stage;

static void stall_the_first(void)
{
    if (stage++ == 0)
        WAIT_UNTIL(stage > 1);
}

START_TEST(a_child_can_make_barriers_while_its_parent_was_making_one)
{
    before_creation = stall_the_first;
    dropin.init(&barrier, NULL, 1);
    pthread_t maker = start_thread(wait_once, NULL);
    WAIT_UNTIL(stage == 1);
    pid_t child = fork();
    if (child == 0) {
        if (wait_is_serial(&barrier))
            succeed();
        _exit(EXIT_FAILURE);
    }
    expect_success(child);
    stage++;
    join_thread(maker);
}

void add_tests(TCase *tests)
{
    tcase_add_test(tests, any_thread_may_free_the_barrier_straight_after_its_wait);
    tcase_add_test(tests, a_barrier_may_be_initialised_again_straight_after_a_wait);
    tcase_add_test(tests, barriers_that_are_never_destroyed_do_not_pile_up);
    tcase_add_test(tests, threads_that_exit_let_go_of_their_barriers);
    tcase_add_test(tests, a_waiter_outlasts_any_number_of_other_barriers);
    tcase_add_test(tests, threads_meet_at_barriers_whose_phasers_were_freed);
    tcase_add_test(tests, a_child_does_not_count_the_waiters_of_its_parent);
    tcase_add_test(tests, a_barrier_from_before_a_fork_works_in_both_processes);
    tcase_add_test(tests, a_child_can_make_barriers_while_its_parent_was_making_one);
}
