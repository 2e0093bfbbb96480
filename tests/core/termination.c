/* How a phaser ends, and that all who wait for one phase agree on whether it completed. */
#include "core/fixture.h"

#include <limits.h>

START_TEST(a_live_phaser_has_no_reason_and_its_current_phase)
{
    phaser_t *p = new_root(1);
    ck_assert_int_eq(phaser_arrive(p), 0);
    phaser_termination_t live = termination_of(p);
    ck_assert(live.reason == PHASER_REASON_NONE && live.phase == 1 && live.code == 0);
    destroy(p);
}

START_TEST(the_last_deregistration_ends_a_phaser_without_a_callback)
{
    phaser_t *p = new_root(1);
    ck_assert_int_eq(phaser_arrive(p), 0);
    struct call *onlooker = start_await(p, 1, NULL);
    wait_for_sleeper(p, 1);
    ck_assert_int_eq(phaser_arrive_and_deregister(p), 1);
    ck_assert_int_eq(finish_call(onlooker), PHASER_TERMINATED);
    ASSERT_ENDED(p, PHASER_REASON_NO_PARTIES, 1);
    destroy(p);
}

START_TEST(the_first_reason_and_code_are_kept)
{
    phaser_t *p = new_root(1);
    ck_assert_int_eq(phaser_terminate_with(p, INT_MIN), 0);
    ck_assert_int_eq(phaser_terminate_with(p, 2), 0);
    ck_assert_int_eq(phaser_terminate(p), 0);
    ASSERT_ENDED(p, PHASER_REASON_REQUESTED, 0);
    ck_assert_int_eq(termination_of(p).code, INT_MIN);
    destroy(p);
}

START_TEST(an_ended_phaser_refuses_everything_and_keeps_its_counts)
{
    int (*const calls[])(phaser_t *) = {phaser_register, phaser_arrive, phaser_arrive_and_await,
                                        phaser_arrive_and_deregister};
    phaser_t *p = new_root(3);
    ck_assert_int_eq(phaser_arrive(p), 0);
    ck_assert_int_eq(phaser_terminate(p), 0);
    for (int i = 0; i < COUNT_OF(calls); i++)
        ck_assert_int_eq(calls[i](p), PHASER_TERMINATED);
    ck_assert_int_eq(phaser_bulk_register(p, 0), PHASER_TERMINATED);
    ck_assert_int_eq(phaser_bulk_arrive(p, 9), PHASER_TERMINATED);
    ck_assert_int_eq(phaser_await(p, phaser_arrive(p)), PHASER_TERMINATED);
    ASSERT_COUNTS(p, PHASER_TERMINATED, 3, 2);
    destroy(p);
}

/* _i is the phase, so that each parity has its turn. */
START_TEST(termination_wakes_every_kind_of_sleeper_in_the_tree)
{
    phaser_t *root = new_root(1);
    jump_to_phase(root, _i);
    phaser_t *child = new_child(root, 1);
    phaser_cancel_t *token = new_token();
    struct call *plain = start_call(phaser_arrive_and_await, child);
    struct call *cancellable = start_await(root, _i, token);
    wait_for_sleeper(root, _i);
    wait_for_cancellable_sleepers(root, _i, 1);
    ck_assert_int_eq(phaser_terminate(child), 0);
    ck_assert_int_eq(finish_call(plain), PHASER_TERMINATED);
    ck_assert_int_eq(finish_call(cancellable), PHASER_TERMINATED);
    ASSERT_ENDED(root, PHASER_REASON_REQUESTED, _i);
    ASSERT_ENDED(child, PHASER_REASON_REQUESTED, _i);
    ck_assert_int_eq(phaser_cancel_destroy(token), 0);
    destroy(child);
    destroy(root);
}

START_TEST(an_advance_that_terminates_tells_the_last_arriver_too)
{
    phaser_t *p = NEW_PHASER(2, .on_advance = end_at_phase, .context = &(int){0});
    struct call *first = start_call(phaser_arrive_and_await, p);
    wait_for_sleeper(p, 0);
    ck_assert_int_eq(phaser_arrive_and_await(p), PHASER_TERMINATED);
    ck_assert_int_eq(finish_call(first), PHASER_TERMINATED);
    ASSERT_ENDED(p, PHASER_REASON_CALLBACK, 0);
    destroy(p);
}

START_TEST(a_slow_waiter_for_a_completed_phase_gets_a_phase)
{
    phaser_t *p = new_root(1);
    ck_assert_int_eq(phaser_arrive(p), 0);
    ck_assert_int_eq(phaser_arrive(p), 1);
    ck_assert_int_eq(phaser_terminate(p), 0);
    ck_assert_int_eq(phaser_await(p, 0), 2);
    ck_assert_int_eq(phaser_await_for(p, 1, 0, NULL), 2);
    ck_assert_int_eq(phaser_await(p, 2), PHASER_TERMINATED);
    ck_assert_int_eq(phaser_await(p, 3), PHASER_TERMINATED);
    destroy(p);
}

enum { TEAM = 4, RACES = 60 };

struct race {
    phaser_t *phaser;
    int terminate_at;
    int rounds[TEAM];
};

static void loop_or_terminate(int index, void *context)
{
    struct race *race = context;
    phaser_t *p = race->phaser;
    if (index == TEAM) {
        WAIT_UNTIL(phaser_phase(p) >= race->terminate_at);
        REQUIRE(phaser_terminate(p) == 0);
        return;
    }
    while ((index % 2 ? phaser_arrive_and_await(p) : phaser_await(p, phaser_arrive(p))) >= 0)
        race->rounds[index]++;
}

/* _i is whether the phaser has a callback, which makes the advance two writes. */
START_TEST(all_parties_run_as_many_rounds_when_termination_races_the_advance)
{
    for (int i = 0; i < RACES; i++) {
        struct race race = {.terminate_at = i % 5};
        int never = -1;
        race.phaser = NEW_PHASER(TEAM, .on_advance = _i ? end_at_phase : NULL, .context = &never);
        run_jostled_team(TEAM + 1, loop_or_terminate, &race);
        for (int party = 0; party < TEAM; party++)
            ck_assert_int_eq(race.rounds[party], termination_of(race.phaser).phase);
        destroy(race.phaser);
    }
}

void add_tests(TCase *tests)
{
    tcase_add_test(tests, a_live_phaser_has_no_reason_and_its_current_phase);
    tcase_add_test(tests, the_last_deregistration_ends_a_phaser_without_a_callback);
    tcase_add_test(tests, the_first_reason_and_code_are_kept);
    tcase_add_test(tests, an_ended_phaser_refuses_everything_and_keeps_its_counts);
    tcase_add_loop_test(tests, termination_wakes_every_kind_of_sleeper_in_the_tree, 0, 2);
    tcase_add_test(tests, an_advance_that_terminates_tells_the_last_arriver_too);
    tcase_add_test(tests, a_slow_waiter_for_a_completed_phase_gets_a_phase);
    tcase_add_loop_test(tests, all_parties_run_as_many_rounds_when_termination_races_the_advance, 0,
                        2);
}
