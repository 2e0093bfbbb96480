/* A wait for parties whose phaser has been destroyed ends the tree. Nothing else does. */
#include "core/fixture.h"

enum orphan { ANONYMOUS, HANDLE, ORPHANS };

/* A child whose one party has arrived at `arrivals` phases. */
static phaser_t *child_with_orphan(phaser_t *root, int orphan, int arrivals)
{
    phaser_t *child = new_child(root, orphan == ANONYMOUS);
    phaser_party_t *party = orphan == HANDLE ? new_party(child, PHASER_SIGNAL_ONLY) : NULL;
    for (int phase = 0; phase < arrivals; phase++)
        ck_assert_int_eq(party ? phaser_signal(party) : phaser_arrive(child), phase);
    return child;
}

START_TEST(the_phases_that_an_orphan_has_signalled_complete_and_the_next_ends)
{
    int arrivals = _i < 2 * ORPHANS ? _i / ORPHANS : 5;
    phaser_t *root = new_root(1);
    destroy(child_with_orphan(root, arrivals > 1 ? HANDLE : _i % ORPHANS, arrivals));
    for (int phase = 0; phase < arrivals; phase++)
        ck_assert_int_eq(phaser_arrive_and_await(root), phase + 1);
    ck_assert_int_eq(phaser_phase(root), arrivals);
    ck_assert_int_eq(phaser_arrive_and_await(root), PHASER_TERMINATED);
    ASSERT_ENDED(root, PHASER_REASON_ABANDONED, arrivals);
    destroy(root);
}

START_TEST(a_sleeper_is_told)
{
    phaser_t *root = new_root(0);
    phaser_t *child = child_with_orphan(root, _i % ORPHANS, 0);
    phaser_cancel_t *token = _i / ORPHANS ? new_token() : NULL;
    struct call *waiter = start_await(root, 0, token);
    if (token)
        wait_for_cancellable_sleepers(root, 0, 1);
    else
        wait_for_sleeper(root, 0);
    destroy(child);
    ck_assert_int_eq(finish_call(waiter), PHASER_TERMINATED);
    phaser_cancel_destroy(token);
    destroy(root);
}

START_TEST(a_notice_is_told_whether_it_came_before_or_after)
{
    phaser_t *root = new_root(0);
    phaser_t *child = new_child(root, 1);
    struct tally notice = {0};
    if (_i)
        destroy(child);
    ck_assert_int_eq(phaser_notify(root, 0, count_notice, &notice, NULL), 0);
    if (!_i)
        destroy(child);
    ck_assert(notice.calls == 1 && notice.result == PHASER_TERMINATED);
    destroy(root);
}

START_TEST(a_signal_that_max_lead_holds_is_told)
{
    phaser_t *root = NEW_PHASER(0, .max_lead = 1);
    phaser_t *child = new_child(root, 1);
    phaser_party_t *producer = new_party(root, PHASER_SIGNAL_ONLY);
    ck_assert_int_eq(phaser_signal(producer), 0);
    struct call *held = start_party_call(phaser_signal, producer);
    wait_for_held_signal(root);
    destroy(child);
    ck_assert_int_eq(finish_call(held), PHASER_TERMINATED);
    destroy(root);
}

START_TEST(the_parties_of_a_destroyed_root_are_orphans_too)
{
    phaser_t *root = new_root(1);
    phaser_t *child = new_child(root, 1);
    destroy(root);
    ck_assert_int_eq(phaser_arrive_and_await(child), PHASER_TERMINATED);
    destroy(child);
}

void add_tests(TCase *tests)
{
    tcase_add_loop_test(tests, the_phases_that_an_orphan_has_signalled_complete_and_the_next_ends,
                        0, 2 * ORPHANS + 1);
    tcase_add_loop_test(tests, a_sleeper_is_told, 0, 2 * ORPHANS);
    tcase_add_loop_test(tests, a_notice_is_told_whether_it_came_before_or_after, 0, 2);
    tcase_add_test(tests, a_signal_that_max_lead_holds_is_told);
    tcase_add_test(tests, the_parties_of_a_destroyed_root_are_orphans_too);
}
