/* Cancellation tokens. */
#include "core/fixture.h"

START_TEST(the_token_calls_refuse_null)
{
    ck_assert_int_eq(phaser_cancel_create(NULL), PHASER_INVALID);
    ck_assert_int_eq(phaser_cancel_destroy(NULL), PHASER_INVALID);
    ck_assert_int_eq(phaser_cancel_request(NULL), PHASER_INVALID);
    ck_assert(!phaser_cancel_requested(NULL));
}

START_TEST(a_request_ends_future_waits_unless_their_phase_is_over)
{
    phaser_t *p = new_root(2);
    phaser_cancel_t *token = new_token();
    ck_assert_int_eq(phaser_arrive(p), 0);
    ck_assert_int_eq(phaser_await_for(p, 0, ONE_MILLISECOND, token), PHASER_TIMED_OUT);
    ck_assert(!phaser_cancel_requested(token));
    for (int repeat = 0; repeat < 2; repeat++) {
        ck_assert_int_eq(phaser_cancel_request(token), 0);
        ck_assert(phaser_cancel_requested(token));
        ck_assert_int_eq(phaser_await_until(p, 0, NULL, token), PHASER_CANCELLED);
        ck_assert_int_eq(phaser_await_for(p, 0, 0, token), PHASER_CANCELLED);
    }
    ck_assert_int_eq(phaser_arrive(p), 0);
    ck_assert_int_eq(phaser_await_until(p, 0, NULL, token), 1);
    ck_assert_int_eq(phaser_terminate(p), 0);
    ck_assert_int_eq(phaser_await_until(p, 1, NULL, token), PHASER_TERMINATED);
    ck_assert_int_eq(phaser_cancel_destroy(token), 0);
    destroy(p);
}

START_TEST(one_token_ends_many_waits_on_many_phasers_and_no_others)
{
    enum { PHASERS = 3, EACH = 2 };
    phaser_cancel_t *token = new_token();
    phaser_cancel_t *other = new_token();
    struct {
        phaser_t *p;
        struct call *cancelled[EACH];
        struct call *spared[2];
    } all[PHASERS];
    for (int i = 0; i < PHASERS; i++) {
        all[i].p = new_root(1);
        for (int j = 0; j < EACH; j++)
            all[i].cancelled[j] = start_await(all[i].p, 0, token);
        all[i].spared[0] = start_await(all[i].p, 0, other);
        all[i].spared[1] = start_await(all[i].p, 0, NULL);
        wait_for_cancellable_sleepers(all[i].p, 0, EACH + 1);
        wait_for_sleeper(all[i].p, 0);
    }
    ck_assert_int_eq(phaser_cancel_destroy(token), PHASER_BUSY);
    ck_assert_int_eq(phaser_cancel_request(token), 0);
    for (int i = 0; i < PHASERS; i++) {
        for (int j = 0; j < EACH; j++)
            ck_assert_int_eq(finish_call(all[i].cancelled[j]), PHASER_CANCELLED);
        ck_assert_int_eq(phaser_arrive(all[i].p), 0);
        ck_assert_int_eq(finish_call(all[i].spared[0]), 1);
        ck_assert_int_eq(finish_call(all[i].spared[1]), 1);
        destroy(all[i].p);
    }
    ck_assert_int_eq(phaser_cancel_destroy(token), 0);
    ck_assert_int_eq(phaser_cancel_destroy(other), 0);
}

START_TEST(a_request_ends_a_wait_that_spins)
{
    phaser_t *p = NEW_PHASER(1, .wait_policy = PHASER_POLICY_ACTIVE, .spin_ns = ONE_HOUR);
    phaser_cancel_t *token = new_token();
    struct call *waiter = start_await(p, 0, token);
    ck_assert_int_eq(phaser_await_for(p, 0, ONE_MILLISECOND, token), PHASER_TIMED_OUT);
    ck_assert_int_eq(phaser_cancel_request(token), 0);
    ck_assert_int_eq(finish_call(waiter), PHASER_CANCELLED);
    ck_assert_int_eq(phaser_cancel_destroy(token), 0);
    destroy(p);
}

enum { RACES = 500 };

struct race {
    phaser_t *start;
    phaser_t *phaser;
    phaser_cancel_t *tokens[RACES];
};

/* The arrival is made in even rounds before the wait has returned, and in odd ones after. */
static void wait_cancel_or_arrive(int index, void *context)
{
    const struct race *race = context;
    for (int round = 0; round < RACES; round++) {
        phaser_cancel_t *token = race->tokens[round];
        REQUIRE(phaser_arrive_and_await(race->start) == round + 1);
        if (index == 0) {
            int result = phaser_await_until(race->phaser, round, NULL, token);
            REQUIRE(result == PHASER_CANCELLED || result == round + 1);
            if (round % 2) /* the canceller may still be on its way out */
                REQUIRE(phaser_cancel_destroy(token) == 0 && phaser_arrive(race->phaser) == round);
        } else if (index == 1) {
            REQUIRE(phaser_cancel_request(token) == 0);
        } else if (round % 2 == 0) {
            REQUIRE(phaser_arrive(race->phaser) == round);
        }
    }
}

START_TEST(a_request_that_races_the_sleep_or_the_advance_is_never_lost)
{
    struct race race = {new_root(3), NEW_PHASER(1, .wait_policy = PHASER_POLICY_PASSIVE), {0}};
    for (int round = 0; round < RACES; round++)
        race.tokens[round] = new_token();
    run_jostled_team(3, wait_cancel_or_arrive, &race);
    for (int round = 0; round < RACES; round += 2)
        REQUIRE(phaser_cancel_destroy(race.tokens[round]) == 0);
    destroy(race.phaser);
    destroy(race.start);
}

void add_tests(TCase *tests)
{
    tcase_add_test(tests, the_token_calls_refuse_null);
    tcase_add_test(tests, a_request_ends_future_waits_unless_their_phase_is_over);
    tcase_add_test(tests, one_token_ends_many_waits_on_many_phasers_and_no_others);
    tcase_add_test(tests, a_request_ends_a_wait_that_spins);
    tcase_add_test(tests, a_request_that_races_the_sleep_or_the_advance_is_never_lost);
}
