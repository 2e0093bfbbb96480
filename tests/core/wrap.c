/* Everything that counts phases, across the wrap from 2^31-1 to 0. */
#include "core/fixture.h"

/* _i is whether the phaser has a callback, which takes another path to advance. */
START_TEST(the_last_phase_is_followed_by_phase_0)
{
    phaser_t *root = NEW_PHASER(0, .on_advance = _i ? end_at_phase : NULL, .context = &(int){-1});
    jump_to_phase(root, LAST_PHASE);
    phaser_t *child = new_child(root, 2);
    struct tally tally = {0};
    ck_assert_int_eq(phaser_notify(child, LAST_PHASE, count_notice, &tally, NULL), 0);
    struct call *waiter = start_call(phaser_arrive_and_await, child);
    wait_for_sleeper(root, LAST_PHASE);
    ck_assert_int_eq(phaser_register(child), LAST_PHASE);
    ck_assert_int_eq(phaser_arrive_and_deregister(child), LAST_PHASE);
    ck_assert_int_eq(phaser_arrive_and_await(child), 0);
    ck_assert_int_eq(finish_call(waiter), 0);
    ck_assert(tally.calls == 1 && tally.result == 0);
    ASSERT_COUNTS(child, 0, 2, 2);
    destroy(child);
    destroy(root);
}

START_TEST(phases_before_the_wrap_count_as_completed_after_termination)
{
    phaser_t *p = NEW_PHASER(1, .on_advance = end_at_phase, .context = &(int){0});
    jump_to_phase(p, LAST_PHASE);
    ck_assert_int_eq(phaser_arrive_and_await(p), 0);
    ck_assert_int_eq(phaser_arrive_and_await(p), PHASER_TERMINATED);
    ck_assert_int_eq(phaser_await(p, LAST_PHASE), 0);
    destroy(p);
}

START_TEST(phase_0_is_cut_short_by_termination_in_the_last_phase)
{
    phaser_t *p = NEW_PHASER(1, .on_advance = end_at_phase, .context = &(int){LAST_PHASE});
    jump_to_phase(p, LAST_PHASE);
    ck_assert_int_eq(phaser_arrive(p), LAST_PHASE);
    ASSERT_ENDED(p, PHASER_REASON_CALLBACK, LAST_PHASE);
    ck_assert_int_eq(phaser_await(p, 0), PHASER_TERMINATED);
    destroy(p);
}

START_TEST(handles_lead_lag_and_reduce_across_the_wrap)
{
    enum { LEAD = 4 };
    const int phases[LEAD + 1] = {LAST_PHASE - 1, LAST_PHASE, 0, 1, 2};
    phaser_t *p = NEW_PHASER(0, .max_lead = LEAD);
    jump_to_phase(p, phases[0]);
    phaser_party_t *producer = new_party(p, PHASER_SIGNAL_ONLY);
    phaser_party_t *worker = new_party(p, PHASER_SIGNAL_WAIT);
    phaser_party_t *watcher = new_party(p, PHASER_WAIT_ONLY);
    for (int i = 0; i < LEAD; i++)
        ck_assert_int_eq(phaser_signal(producer), phases[i]);
    struct call *held = start_party_call(phaser_signal, producer);
    wait_for_held_signal(p);
    for (int32_t i = 0, sum = -1; i < LEAD; i++) {
        ck_assert_int_eq(phaser_allreduce(worker, &i, &sum, 1, PHASER_INT32, PHASER_SUM),
                         phases[i + 1]);
        ck_assert_int_eq(sum, i);
    }
    for (int i = 0; i < LEAD; i++)
        ck_assert_int_eq(phaser_wait(watcher), phases[i + 1]);
    ck_assert_int_eq(finish_call(held), phases[LEAD]);
    destroy(p);
}

static int is_elected(phaser_t *p)
{
    bool elected;
    REQUIRE(phaser_arrive_and_elect(p, &elected) >= 0);
    return elected;
}

/* Phase 1 has no candidate, so its election is left open until the number comes round again. */
START_TEST(an_election_that_nobody_stood_for_is_not_won_after_the_wrap)
{
    phaser_t *p = new_root(1);
    ck_assert(is_elected(p));
    ck_assert_int_eq(phaser_arrive(p), 1);
    jump_to_phase(p, 1);
    ck_assert_int_eq(phaser_register(p), 1);
    struct call *first = start_call(is_elected, p);
    wait_for_sleeper(p, 1);
    int last = is_elected(p);
    ck_assert_int_eq(finish_call(first) + last, 1);
    destroy(p);
}

void add_tests(TCase *tests)
{
    tcase_add_test(tests, an_election_that_nobody_stood_for_is_not_won_after_the_wrap);
    tcase_add_loop_test(tests, the_last_phase_is_followed_by_phase_0, 0, 2);
    tcase_add_test(tests, phases_before_the_wrap_count_as_completed_after_termination);
    tcase_add_test(tests, phase_0_is_cut_short_by_termination_in_the_last_phase);
    tcase_add_test(tests, handles_lead_lag_and_reduce_across_the_wrap);
}
