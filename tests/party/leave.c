/* Leaving mid-run: earlier signals and contributions still count. */
#include "core/fixture.h"

START_TEST(leaving_before_the_signal_counts_as_a_deregistration)
{
    phaser_t *p = new_root(0);
    phaser_party_t *stays = new_party(p, PHASER_SIGNAL_WAIT);
    phaser_party_t *goes = new_party(p, PHASER_SIGNAL_WAIT);
    struct call *waiter = start_party_call(phaser_next, stays);
    wait_for_sleeper(p, 0);
    ck_assert_int_eq(phaser_leave(goes), 0);
    ck_assert_int_eq(finish_call(waiter), 1);
    ASSERT_COUNTS(p, 1, 1, 1);
    ck_assert_int_eq(phaser_leave(stays), 0);
    ASSERT_ENDED(p, PHASER_REASON_NO_PARTIES, 1);
    destroy(p);
}

/* _i is whether the phase completes before the party leaves. */
START_TEST(a_party_that_leaves_after_its_signal_is_not_counted_twice)
{
    phaser_t *root = new_root(1);
    phaser_t *child = new_child(root, 0);
    phaser_party_t *party = new_party(child, PHASER_SIGNAL_WAIT);
    ck_assert_int_eq(phaser_signal(party), 0);
    if (_i)
        ck_assert_int_eq(phaser_arrive(root), 0);
    ck_assert_int_eq(phaser_leave(party), 0);
    if (!_i) {
        ASSERT_COUNTS(root, 0, 2, 1);
        ck_assert_int_eq(phaser_arrive(root), 0);
    }
    ASSERT_COUNTS(root, 1, 1, 1);
    ASSERT_COUNTS(child, 1, 0, 0);
    destroy(child);
    destroy(root);
}

START_TEST(signals_made_ahead_outlive_the_handle_and_its_phaser)
{
    phaser_t *root = new_root(1);
    phaser_t *child = new_child(root, 0);
    phaser_party_t *producer = new_party(child, PHASER_SIGNAL_ONLY);
    for (int phase = 0; phase < 3; phase++)
        ck_assert_int_eq(phaser_signal(producer), phase);
    ck_assert_int_eq(phaser_leave(producer), 0);
    destroy(child);
    for (int phase = 0; phase < 3; phase++) {
        ASSERT_COUNTS(root, phase, 2, 1);
        ck_assert_int_eq(phaser_arrive_and_await(root), phase + 1);
    }
    ASSERT_COUNTS(root, 3, 1, 1);
    destroy(root);
}

START_TEST(a_registration_joins_a_child_whose_signals_were_made_ahead)
{
    phaser_t *root = new_root(1);
    phaser_t *child = new_child(root, 0);
    phaser_party_t *producer = new_party(child, PHASER_SIGNAL_ONLY);
    for (int phase = 0; phase < 3; phase++)
        ck_assert_int_eq(phaser_signal(producer), phase);
    ck_assert_int_eq(phaser_register(child), 0);
    ck_assert_int_eq(phaser_arrive(root), 0);
    ck_assert_int_eq(phaser_arrive(child), 0);
    ASSERT_COUNTS(child, 1, 2, 1); /* the producer's signal has come too */
    destroy(child);
    destroy(root);
}

START_TEST(the_phaser_ends_after_the_last_signal_of_those_who_left)
{
    phaser_t *p = new_root(0);
    phaser_party_t *producers[] = {new_party(p, PHASER_SIGNAL_ONLY),
                                   new_party(p, PHASER_SIGNAL_ONLY)};
    for (int i = 0; i < 2; i++) {
        for (int phase = 0; phase < 5 - 3 * i; phase++)
            ck_assert_int_eq(phaser_signal(producers[i]), phase);
        ck_assert_int_eq(phaser_leave(producers[i]), 0);
    }
    ASSERT_ENDED(p, PHASER_REASON_NO_PARTIES, 5);
    destroy(p);
}

START_TEST(a_wait_only_party_comes_and_goes_unnoticed)
{
    phaser_t *p = new_root(0);
    ck_assert_int_eq(phaser_leave(new_party(p, PHASER_WAIT_ONLY)), 0);
    ASSERT_COUNTS(p, 0, 0, 0);
    destroy(p);
}

START_TEST(a_contribution_outlives_its_handle_for_one_phase_only)
{
    phaser_t *root = new_root(0);
    phaser_t *child = new_child(root, 0);
    phaser_party_t *stays = new_party(root, PHASER_SIGNAL_WAIT);
    phaser_party_t *goes = new_party(child, PHASER_SIGNAL_WAIT);
    int64_t dropped = -1;
    int64_t sum = 0;
    ck_assert_int_eq(phaser_contribute(goes, &(int64_t){40}, &dropped, 1, PHASER_INT64, PHASER_SUM),
                     0);
    ck_assert_int_eq(phaser_leave(goes), 0);
    ck_assert_int_eq(phaser_allreduce(stays, &(int64_t){2}, &sum, 1, PHASER_INT64, PHASER_SUM), 1);
    ck_assert(sum == 42 && dropped == -1);

    /* The child, which still holds the old total, comes back with a party that abstains. */
    ck_assert_int_eq(phaser_abstain(new_party(child, PHASER_SIGNAL_WAIT)), 1);
    ck_assert_int_eq(phaser_allreduce(stays, &(int64_t){2}, &sum, 1, PHASER_INT64, PHASER_SUM), 2);
    ck_assert_int_eq(sum, 2);
    destroy(child);
    destroy(root);
}

static bool leave_in_callback(int phase, int parties, void *context)
{
    phaser_party_t **party = context;
    if (phase == 0 && parties == 2) {
        ck_assert_int_eq(phaser_wait(*party), PHASER_DEADLOCK);
        ck_assert_int_eq(phaser_leave(*party), 0);
    }
    return false;
}

START_TEST(on_advance_may_make_a_party_leave)
{
    phaser_party_t *party;
    phaser_t *p = NEW_PHASER(1, .on_advance = leave_in_callback, .context = &party);
    party = new_party(p, PHASER_SIGNAL_WAIT);
    ck_assert_int_eq(phaser_signal(party), 0);
    ck_assert_int_eq(phaser_arrive(p), 0);
    ASSERT_COUNTS(p, 1, 1, 1);
    destroy(p);
}

void add_tests(TCase *tests)
{
    tcase_add_test(tests, leaving_before_the_signal_counts_as_a_deregistration);
    tcase_add_loop_test(tests, a_party_that_leaves_after_its_signal_is_not_counted_twice, 0, 2);
    tcase_add_test(tests, signals_made_ahead_outlive_the_handle_and_its_phaser);
    tcase_add_test(tests, a_registration_joins_a_child_whose_signals_were_made_ahead);
    tcase_add_test(tests, the_phaser_ends_after_the_last_signal_of_those_who_left);
    tcase_add_test(tests, a_wait_only_party_comes_and_goes_unnoticed);
    tcase_add_test(tests, a_contribution_outlives_its_handle_for_one_phase_only);
    tcase_add_test(tests, on_advance_may_make_a_party_leave);
}
