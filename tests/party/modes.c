/* The rules of the three modes. */
#include "core/fixture.h"

#include <string.h>

START_TEST(every_call_refuses_a_null_handle)
{
    int (*const calls[])(phaser_party_t *) = {phaser_leave, phaser_signal, phaser_wait,
                                              phaser_next};
    for (int i = 0; i < COUNT_OF(calls); i++)
        ck_assert_int_eq(calls[i](NULL), PHASER_INVALID);
    ck_assert_int_eq(phaser_wait_for(NULL, 0, NULL), PHASER_INVALID);
    ck_assert_int_eq(phaser_wait_until(NULL, NULL, NULL), PHASER_INVALID);
    ck_assert_int_eq(phaser_party_phase(NULL), PHASER_INVALID);
    ck_assert_int_eq(phaser_party_set_name(NULL, "name"), PHASER_INVALID);
}

START_TEST(a_refused_join_changes_nothing)
{
    phaser_t *p = new_root(PHASER_MAX_PARTIES);
    phaser_party_t *party = NULL;
    ck_assert_int_eq(phaser_join(NULL, PHASER_SIGNAL_WAIT, &party), PHASER_INVALID);
    ck_assert_int_eq(phaser_join(p, PHASER_SIGNAL_WAIT, NULL), PHASER_INVALID);
    ck_assert_int_eq(phaser_join(p, (phaser_mode_t)3, &party), PHASER_INVALID);
    ck_assert_int_eq(phaser_join(p, (phaser_mode_t)-1, &party), PHASER_INVALID);
    ck_assert_int_eq(phaser_join(p, PHASER_SIGNAL_WAIT, &party), PHASER_TOO_MANY_PARTIES);
    ck_assert_int_eq(phaser_join(p, PHASER_SIGNAL_ONLY, &party), PHASER_TOO_MANY_PARTIES);
    ck_assert_ptr_null(party);
    phaser_party_t *watcher = new_party(p, PHASER_WAIT_ONLY); /* it takes no room */
    ck_assert_int_eq(phaser_bulk_arrive(p, PHASER_MAX_PARTIES), 0);
    ck_assert_int_eq(phaser_wait(watcher), 1);
    destroy(p);
}

START_TEST(calls_that_the_mode_forbids_are_invalid)
{
    phaser_t *p = new_root(0);
    phaser_party_t *both = new_party(p, PHASER_SIGNAL_WAIT);
    phaser_party_t *producer = new_party(p, PHASER_SIGNAL_ONLY);
    phaser_party_t *watcher = new_party(p, PHASER_WAIT_ONLY);
    ck_assert_int_eq(phaser_wait(both), PHASER_INVALID);
    ck_assert_int_eq(phaser_wait_for(both, ONE_HOUR, NULL), PHASER_INVALID);
    ck_assert_int_eq(phaser_wait(producer), PHASER_INVALID);
    ck_assert_int_eq(phaser_next(producer), PHASER_INVALID);
    ck_assert_int_eq(phaser_signal(watcher), PHASER_INVALID);
    ck_assert_int_eq(phaser_next(watcher), PHASER_INVALID);
    ASSERT_COUNTS(p, 0, 2, 2);
    ck_assert_int_eq(phaser_signal(producer), 0);
    ck_assert_int_eq(phaser_next(both), 1);
    ck_assert_int_eq(phaser_wait(both), PHASER_INVALID);
    destroy(p);
}

START_TEST(a_second_signal_before_the_wait_is_absorbed)
{
    phaser_t *p = new_root(1);
    phaser_party_t *party = new_party(p, PHASER_SIGNAL_WAIT);
    ck_assert_int_eq(phaser_signal(party), 0);
    ck_assert_int_eq(phaser_signal(party), 0);
    ASSERT_COUNTS(p, 0, 2, 1);
    ck_assert_int_eq(phaser_arrive(p), 0);
    ck_assert_int_eq(phaser_signal(party), 0); /* even after the phase has completed */
    ck_assert_int_eq(phaser_party_phase(party), 0);
    ck_assert_int_eq(phaser_next(party), 1);
    ck_assert_int_eq(phaser_party_phase(party), 1);
    ASSERT_COUNTS(p, 1, 2, 2);
    destroy(p);
}

START_TEST(each_signal_of_a_signal_only_party_counts_for_one_phase)
{
    enum { LEAD = 70000 }; /* more than fits in a count of the state word */
    phaser_t *root = new_root(1);
    phaser_t *child = new_child(root, 0);
    phaser_party_t *far = new_party(child, PHASER_SIGNAL_ONLY);
    phaser_party_t *near = new_party(root, PHASER_SIGNAL_ONLY);
    for (int phase = 0; phase < LEAD; phase++)
        REQUIRE(phaser_signal(far) == phase);
    for (int phase = 0; phase < 3; phase++)
        ck_assert_int_eq(phaser_signal(near), phase);
    ck_assert_int_eq(phaser_party_phase(far), LEAD);
    for (int phase = 0; phase < 3; phase++)
        ck_assert_int_eq(phaser_arrive_and_await(root), phase + 1);
    ck_assert_int_eq(phaser_arrive_and_deregister(root), 3);
    ASSERT_COUNTS(root, 3, 2, 1);
    ck_assert_int_eq(phaser_leave(near), 0); /* completes all the other phases */
    ASSERT_COUNTS(root, LEAD, 1, 1);
    destroy(child);
    destroy(root);
}

START_TEST(a_wait_only_party_sees_each_phase_in_turn_up_to_the_end)
{
    phaser_t *p = new_root(1);
    ck_assert_int_eq(phaser_arrive(p), 0);
    phaser_party_t *watcher = new_party(p, PHASER_WAIT_ONLY);
    ASSERT_COUNTS(p, 1, 1, 1);
    for (int phase = 1; phase < 5; phase++)
        ck_assert_int_eq(phaser_arrive(p), phase);
    ck_assert_int_eq(phaser_wait(watcher), 2);
    ck_assert_int_eq(phaser_arrive_and_deregister(p), 5);
    for (int phase = 2; phase < 5; phase++)
        ck_assert_int_eq(phaser_wait(watcher), phase + 1);
    ck_assert_int_eq(phaser_wait(watcher), PHASER_TERMINATED);
    ck_assert_int_eq(phaser_party_phase(watcher), 5);
    destroy(p);
}

/* _i is whether the party is wait-only. */
START_TEST(a_wait_that_gave_up_may_be_repeated)
{
    phaser_t *p = new_root(1);
    phaser_party_t *party = new_party(p, _i ? PHASER_WAIT_ONLY : PHASER_SIGNAL_WAIT);
    phaser_cancel_t *token = new_token();
    ck_assert(_i || phaser_signal(party) == 0);
    ck_assert_int_eq(phaser_wait_for(party, ONE_MILLISECOND, token), PHASER_TIMED_OUT);
    ck_assert_int_eq(phaser_wait_until(party, &(struct timespec){0}, NULL), PHASER_TIMED_OUT);
    ck_assert_int_eq(phaser_wait_until(party, &(struct timespec){0, -1}, NULL), PHASER_INVALID);
    ck_assert_int_eq(phaser_cancel_request(token), 0);
    ck_assert_int_eq(phaser_wait_until(party, NULL, token), PHASER_CANCELLED);
    ck_assert_int_eq(phaser_arrive(p), 0);
    ck_assert_int_eq(phaser_wait_for(party, 0, token), 1);
    ck_assert_int_eq(phaser_cancel_destroy(token), 0);
    destroy(p);
}

START_TEST(handles_on_an_ended_phaser_learn_of_it_and_can_leave)
{
    phaser_t *p = new_root(0);
    phaser_party_t *parties[3];
    for (int mode = 0; mode < 3; mode++)
        parties[mode] = new_party(p, (phaser_mode_t)mode);
    ck_assert_int_eq(phaser_signal(parties[PHASER_SIGNAL_ONLY]), 0);
    ck_assert_int_eq(phaser_terminate(p), 0);
    ck_assert_int_eq(phaser_signal(parties[PHASER_SIGNAL_ONLY]), PHASER_TERMINATED);
    ck_assert_int_eq(phaser_signal(parties[PHASER_SIGNAL_WAIT]), PHASER_TERMINATED);
    ck_assert_int_eq(phaser_wait(parties[PHASER_SIGNAL_WAIT]), PHASER_TERMINATED);
    ck_assert_int_eq(phaser_next(parties[PHASER_SIGNAL_WAIT]), PHASER_TERMINATED);
    for (int mode = 0; mode < 3; mode++) {
        ck_assert_int_eq(phaser_join(p, (phaser_mode_t)mode, &parties[mode]), PHASER_TERMINATED);
        ck_assert_int_eq(phaser_leave(parties[mode]), 0);
    }
    ASSERT_COUNTS(p, PHASER_TERMINATED, 2, 1);
    destroy(p);
}

START_TEST(an_anonymous_arrival_cannot_take_the_place_of_a_handle)
{
    phaser_t *p = new_root(0);
    phaser_party_t *party = new_party(p, PHASER_SIGNAL_WAIT);
    ck_assert_int_eq(phaser_arrive(p), PHASER_NOT_REGISTERED);
    ck_assert_int_eq(phaser_arrive_and_deregister(p), PHASER_NOT_REGISTERED);
    ck_assert_int_eq(phaser_arrive_and_await(p), PHASER_NOT_REGISTERED);
    ck_assert_int_eq(phaser_register(p), 0);
    ck_assert_int_eq(phaser_arrive(p), 0);
    ck_assert_int_eq(phaser_next(party), 1);
    destroy(p);
}

START_TEST(a_party_name_is_copied_and_checked)
{
    phaser_t *p = new_root(0);
    phaser_party_t *party = new_party(p, PHASER_SIGNAL_WAIT);
    char name[PHASER_MAX_NAME + 2] = {0};
    ck_assert_int_eq(phaser_party_set_name(party, name), 0);
    memset(name, 'n', PHASER_MAX_NAME);
    ck_assert_int_eq(phaser_party_set_name(party, name), 0);
    name[PHASER_MAX_NAME] = 'x';
    ck_assert_int_eq(phaser_party_set_name(party, name), PHASER_INVALID);
    ck_assert_int_eq(phaser_party_set_name(party, NULL), PHASER_INVALID);
    char report[4096];
    ck_assert_int_gt(phaser_describe(p, report, sizeof report), 0);
    ck_assert_ptr_null(strstr(report, name));
    name[PHASER_MAX_NAME] = '\0';
    ck_assert_ptr_nonnull(strstr(report, name));
    destroy(p);
}

void add_tests(TCase *tests)
{
    tcase_add_test(tests, every_call_refuses_a_null_handle);
    tcase_add_test(tests, a_refused_join_changes_nothing);
    tcase_add_test(tests, calls_that_the_mode_forbids_are_invalid);
    tcase_add_test(tests, a_second_signal_before_the_wait_is_absorbed);
    tcase_add_test(tests, each_signal_of_a_signal_only_party_counts_for_one_phase);
    tcase_add_test(tests, a_wait_only_party_sees_each_phase_in_turn_up_to_the_end);
    tcase_add_loop_test(tests, a_wait_that_gave_up_may_be_repeated, 0, 2);
    tcase_add_test(tests, handles_on_an_ended_phaser_learn_of_it_and_can_leave);
    tcase_add_test(tests, an_anonymous_arrival_cannot_take_the_place_of_a_handle);
    tcase_add_test(tests, a_party_name_is_copied_and_checked);
}
