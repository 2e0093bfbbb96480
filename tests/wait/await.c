/* Plain and timed waits. */
#include "core/fixture.h"

#include <errno.h>
#include <limits.h>
#include <signal.h>
#include <stdatomic.h>

START_TEST(a_wait_for_another_phase_returns_the_current_one)
{
    phaser_t *p = new_root(1);
    jump_to_phase(p, 5);
    const int others[] = {0, 3, 4, 6, 7, INT_MAX};
    for (int i = 0; i < COUNT_OF(others); i++) {
        ck_assert_int_eq(phaser_await(p, others[i]), 5);
        ck_assert_int_eq(phaser_await_for(p, others[i], 0, NULL), 5);
        ck_assert_int_eq(phaser_await_until(p, others[i], &(struct timespec){0}, NULL), 5);
    }
    destroy(p);
}

START_TEST(a_negative_phase_is_returned_as_it_is)
{
    phaser_t *p = new_root(0);
    ck_assert_int_eq(phaser_await(p, phaser_arrive(p)), PHASER_NOT_REGISTERED);
    ck_assert_int_eq(phaser_await_for(p, INT_MIN, ONE_HOUR, NULL), INT_MIN);
    ck_assert_int_eq(phaser_await_until(p, -77, NULL, NULL), -77);
    destroy(p);
}

START_TEST(a_timeout_of_zero_or_less_and_a_past_deadline_poll)
{
    phaser_t *p = new_root(1);
    const int64_t timeouts[] = {0, -1, INT64_MIN};
    const struct timespec deadlines[] = {{0, 0}, {0, 1}, {LONG_MIN, 999999999}};
    for (int i = 0; i < COUNT_OF(timeouts); i++) {
        ck_assert_int_eq(phaser_await_for(p, 0, timeouts[i], NULL), PHASER_TIMED_OUT);
        ck_assert_int_eq(phaser_await_until(p, 0, &deadlines[i], NULL), PHASER_TIMED_OUT);
    }
    ck_assert(!has_slept(p, 0));
    destroy(p);
}

START_TEST(a_malformed_deadline_is_invalid)
{
    phaser_t *p = new_root(1);
    const struct timespec bad[] = {{0, -1}, {0, 1000000000}};
    for (int i = 0; i < COUNT_OF(bad); i++)
        ck_assert_int_eq(phaser_await_until(p, 0, &bad[i], NULL), PHASER_INVALID);
    destroy(p);
}

/* _i is the policy. */
START_TEST(a_wait_times_out_no_sooner_than_asked_and_may_be_repeated)
{
    phaser_t *p = NEW_PHASER(2, .wait_policy = (phaser_wait_policy_t)_i);
    ck_assert_int_eq(phaser_arrive(p), 0);
    int64_t due = monotonic_ns() + 3 * ONE_MILLISECOND;
    ck_assert_int_eq(phaser_await_for(p, 0, 3 * ONE_MILLISECOND, NULL), PHASER_TIMED_OUT);
    ck_assert_int_ge(monotonic_ns(), due);

    due = monotonic_ns() + 3 * ONE_MILLISECOND;
    struct timespec deadline = {due / 1000000000, due % 1000000000};
    ck_assert_int_eq(phaser_await_until(p, 0, &deadline, NULL), PHASER_TIMED_OUT);
    ck_assert_int_ge(monotonic_ns(), due);

    ASSERT_COUNTS(p, 0, 2, 1);
    ck_assert_int_eq(phaser_arrive(p), 0);
    ck_assert_int_eq(phaser_await_until(p, 0, &deadline, NULL), 1);
    destroy(p);
}

static int await_for_an_hour(phaser_t *p)
{
    return phaser_await_for(p, 0, ONE_HOUR, NULL);
}

static int await_for_the_longest_timeout(phaser_t *p)
{
    return phaser_await_for(p, 0, INT64_MAX, NULL);
}

static int await_until_the_latest_deadline(phaser_t *p)
{
    return phaser_await_until(p, 0, &(struct timespec){LONG_MAX, 999999999}, NULL);
}

static int (*const long_waits[])(phaser_t *) = {await_for_an_hour, await_for_the_longest_timeout,
                                                await_until_the_latest_deadline};

START_TEST(a_distant_deadline_does_not_overflow_or_delay_the_release)
{
    phaser_t *p = new_root(1);
    struct call *waiter = start_call(long_waits[_i], p);
    wait_for_sleeper(p, 0);
    ck_assert_int_eq(phaser_arrive(p), 0);
    ck_assert_int_eq(finish_call(waiter), 1);
    destroy(p);
}

static atomic_int signals_handled;

static void count_signal(int number)
{
    (void)number;
    signals_handled++;
}

static void *await_and_watch_errno(void *p)
{
    errno = EDOM;
    int timed = phaser_await_for(p, 0, ONE_MILLISECOND, NULL);
    int plain = phaser_arrive_and_await(p);
    REQUIRE(errno == EDOM);
    REQUIRE(timed == PHASER_TIMED_OUT && plain == 1);
    return NULL;
}

START_TEST(signals_neither_end_a_wait_nor_change_errno)
{
    ck_assert_int_eq(sigaction(SIGUSR1, &(struct sigaction){.sa_handler = count_signal}, NULL), 0);
    phaser_t *p = NEW_PHASER(2, .wait_policy = PHASER_POLICY_PASSIVE);
    pthread_t waiter = start_thread(await_and_watch_errno, p);
    WAIT_UNTIL(phaser_arrived_parties(p) == 1);
    for (int i = 0; i < 20; i++) {
        int before = signals_handled;
        WAIT_UNTIL(pthread_kill(waiter, SIGUSR1) == 0 && signals_handled > before);
    }
    ck_assert_int_eq(phaser_arrive(p), 0);
    join_thread(waiter);
    destroy(p);
}

void add_tests(TCase *tests)
{
    tcase_add_test(tests, a_wait_for_another_phase_returns_the_current_one);
    tcase_add_test(tests, a_negative_phase_is_returned_as_it_is);
    tcase_add_test(tests, a_timeout_of_zero_or_less_and_a_past_deadline_poll);
    tcase_add_test(tests, a_malformed_deadline_is_invalid);
    tcase_add_loop_test(tests, a_wait_times_out_no_sooner_than_asked_and_may_be_repeated, 0,
                        PHASER_POLICY_PASSIVE + 1);
    tcase_add_loop_test(tests, a_distant_deadline_does_not_overflow_or_delay_the_release, 0,
                        COUNT_OF(long_waits));
    tcase_add_test(tests, signals_neither_end_a_wait_nor_change_errno);
}
