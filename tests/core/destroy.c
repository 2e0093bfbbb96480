/* Destroying: when it is safe, when it is refused, and in what order. Under a sanitizer, these also
 * show that nobody touches the freed memory. */
#include "core/fixture.h"

#include <stdatomic.h>

/* _i is whether the thread is blocked on a child. */
START_TEST(destroy_is_busy_while_a_thread_is_blocked_and_the_phaser_goes_on)
{
    phaser_t *root = new_root(0);
    phaser_t *child = new_child(root, 0);
    phaser_t *p = _i ? child : root;
    ck_assert_int_eq(phaser_bulk_register(p, 2), 0);
    struct call *waiter = start_call(phaser_arrive_and_await, p);
    WAIT_UNTIL(phaser_arrived_parties(p) == 1);
    ck_assert_int_eq(phaser_destroy(p), PHASER_BUSY); /* it may still be spinning */
    wait_for_sleeper(p, 0);
    ck_assert_int_eq(phaser_destroy(p), PHASER_BUSY);
    ASSERT_COUNTS(p, 0, 2, 1);
    ck_assert_int_eq(phaser_arrive(p), 0);
    destroy(root);
    destroy(child);
    ck_assert_int_eq(finish_call(waiter), 1);
}

START_TEST(destroy_is_busy_for_cancellable_waits_and_registrations)
{
    struct advance_hold hold = {0};
    phaser_t *root = NEW_PHASER(1, .on_advance = hold_advance, .context = &hold);
    phaser_t *watched = new_child(root, 0);
    phaser_t *joined = new_child(root, 0);
    phaser_cancel_t *token = new_token();
    begin_held_advance(root, &hold);
    struct call *waiter = start_await(watched, 0, token);
    struct call *registration = start_call(phaser_register, joined);
    wait_for_cancellable_sleepers(root, 0, 1);
    wait_for_sleeper(root, 0);
    ck_assert_int_eq(phaser_destroy(watched), PHASER_BUSY);
    ck_assert_int_eq(phaser_destroy(joined), PHASER_BUSY);
    ck_assert_int_eq(phaser_terminate(root), 0);
    destroy(watched);
    destroy(joined);
    ck_assert_int_eq(finish_call(waiter), PHASER_TERMINATED);
    ck_assert_int_eq(finish_call(registration), PHASER_TERMINATED);
    release_advance(&hold);
    ck_assert_int_eq(phaser_registered_parties(root), 1); /* its reservation is gone */
    destroy(root);
    ck_assert_int_eq(phaser_cancel_destroy(token), 0);
}

START_TEST(a_tree_works_on_after_its_root_is_destroyed)
{
    phaser_t *root = NEW_PHASER(0, .on_advance = end_at_phase, .context = &(int){1});
    phaser_t *child = new_child(root, 2);
    struct call *waiter = start_call(phaser_arrive_and_await, child);
    wait_for_sleeper(child, 0);
    destroy(root);
    ck_assert_int_eq(phaser_arrive(child), 0);
    ck_assert_int_eq(finish_call(waiter), 1);
    ck_assert_int_eq(phaser_bulk_arrive(child, 2), 1);
    ASSERT_ENDED(child, PHASER_REASON_CALLBACK, 1);
    destroy(child);
}

START_TEST(the_parties_of_a_destroyed_child_still_count)
{
    phaser_t *root = new_root(1);
    phaser_t *child = new_child(root, 1);
    ck_assert_int_eq(phaser_arrive(root), 0);
    destroy(child);
    ASSERT_COUNTS(root, 0, 2, 1);
    destroy(root);
}

START_TEST(a_tree_with_handles_may_be_destroyed_in_any_order)
{
    enum { SIZE = 4, ORDERS = 24 };
    for (int order = 0; order < ORDERS; order++) {
        phaser_t *tree[SIZE] = {new_root(1)};
        tree[1] = new_child(tree[0], 1);
        tree[2] = new_child(tree[1], 1);
        tree[3] = new_child(tree[0], 0);
        for (int i = 0; i < SIZE; i++)
            new_party(tree[i], (phaser_mode_t)((i + order) % 3));
        for (int left = SIZE, digits = order; left > 0; digits /= left--) {
            destroy(tree[digits % left]);
            tree[digits % left] = tree[left - 1];
            for (int i = 0; i < left - 1; i++)
                REQUIRE(phaser_phase(tree[i]) == 0);
        }
    }
}

enum { TEAM = 4, PHASERS = 400 };

static void meet_and_destroy(int index, void *context)
{
    phaser_t **phasers = context;
    for (int i = 0; i < PHASERS; i++) {
        REQUIRE(phaser_arrive_and_await(phasers[i]) == (i % 3 == 2 ? PHASER_TERMINATED : 1));
        if (i % TEAM == index)
            destroy(phasers[i]);
    }
}

/* Each third phaser is flat, a child of a destroyed root, or ended by its callback. */
START_TEST(any_party_may_destroy_as_soon_as_its_wait_returns)
{
    static int first_phase;
    phaser_t *phasers[PHASERS];
    for (int i = 0; i < PHASERS; i++) {
        phaser_t *parent = i % 3 == 1 ? new_root(0) : NULL;
        phasers[i] =
            NEW_PHASER(TEAM, .parent = parent, .context = &first_phase,
                       .on_advance = i % 3 == 2 ? end_at_phase : NULL,
                       .wait_policy = i % 5 ? PHASER_POLICY_DEFAULT : PHASER_POLICY_PASSIVE);
        if (parent)
            destroy(parent);
    }
    run_jostled_team(TEAM, meet_and_destroy, phasers);
}

struct straggler {
    atomic_bool inside;
    atomic_bool destroying;
    atomic_bool done;
};

static bool linger(void *context)
{
    struct straggler *straggler = context;
    straggler->inside = true;
    WAIT_UNTIL(straggler->destroying);
    for (int i = 0; i < 20; i++)
        sched_yield(); /* lets a destroy that does not wait get ahead */
    straggler->done = true;
    return false;
}

START_TEST(destroy_waits_for_a_thread_on_its_way_out)
{
    struct straggler straggler = {0};
    phaser_t *p = NEW_PHASER(2, .progress = linger, .context = &straggler);
    struct call *waiter = start_call(phaser_arrive_and_await, p);
    WAIT_UNTIL(straggler.inside);
    ck_assert_int_eq(phaser_arrive_and_await(p), 1);
    straggler.destroying = true;
    destroy(p);
    ck_assert(straggler.done);
    ck_assert_int_eq(finish_call(waiter), 1);
}

void add_tests(TCase *tests)
{
    tcase_add_loop_test(tests, destroy_is_busy_while_a_thread_is_blocked_and_the_phaser_goes_on, 0,
                        2);
    tcase_add_test(tests, destroy_is_busy_for_cancellable_waits_and_registrations);
    tcase_add_test(tests, a_tree_works_on_after_its_root_is_destroyed);
    tcase_add_test(tests, the_parties_of_a_destroyed_child_still_count);
    tcase_add_test(tests, a_tree_with_handles_may_be_destroyed_in_any_order);
    tcase_add_test(tests, any_party_may_destroy_as_soon_as_its_wait_returns);
    tcase_add_test(tests, destroy_waits_for_a_thread_on_its_way_out);
}
