/* Notices: when they fire, and withdrawing them. */
#include "core/fixture.h"

#include <stdatomic.h>
#include <sys/eventfd.h>
#include <unistd.h>

START_TEST(a_refused_notice_never_fires)
{
    phaser_t *p = new_root(1);
    struct tally tally = {0};
    phaser_notice_t *notice = NULL;
    int closed = eventfd(0, 0);
    ck_assert_int_eq(close(closed), 0);
    ck_assert_int_eq(phaser_notify(NULL, 0, count_notice, &tally, &notice), PHASER_INVALID);
    ck_assert_int_eq(phaser_notify(p, 0, NULL, &tally, &notice), PHASER_INVALID);
    ck_assert_int_eq(phaser_notify(p, -77, count_notice, &tally, &notice), -77);
    ck_assert_int_eq(phaser_notify_fd(p, 0, -1, &notice), PHASER_INVALID);
    ck_assert_int_eq(phaser_notify_fd(p, 0, closed, &notice), PHASER_INVALID);
    ck_assert_int_eq(phaser_notice_withdraw(NULL), PHASER_INVALID);
    ck_assert_int_eq(phaser_arrive(p), 0);
    destroy(p);
    ck_assert(!notice && tally.calls == 0);
}

START_TEST(a_notice_on_a_child_fires_once_when_the_whole_tree_has_arrived)
{
    phaser_t *root = new_root(1);
    phaser_t *child = new_child(root, 1);
    struct tally tally = {0};
    ck_assert_int_eq(phaser_notify(child, phaser_arrive(child), count_notice, &tally, NULL), 0);
    ck_assert_int_eq(tally.calls, 0);
    ck_assert_int_eq(phaser_arrive(root), 0);
    ck_assert(tally.calls == 1 && tally.result == 1);
    for (int phase = 1; phase < 4; phase++)
        ck_assert(phaser_arrive(root) == phase && phaser_arrive(child) == phase);
    destroy(child);
    destroy(root);
    ck_assert_int_eq(tally.calls, 1);
}

START_TEST(a_notice_whose_answer_is_known_fires_before_the_call_returns)
{
    phaser_t *p = new_root(1);
    struct tally tally = {0};
    ck_assert_int_eq(phaser_notify(p, phaser_arrive(p), count_notice, &tally, NULL), 0);
    ck_assert(tally.calls == 1 && tally.result == 1);
    ck_assert_int_eq(phaser_terminate(p), 0);
    ck_assert_int_eq(phaser_notify(p, 1, count_notice, &tally, NULL), 0);
    ck_assert(tally.calls == 2 && tally.result == PHASER_TERMINATED);
    ck_assert_int_eq(phaser_notify(p, 0, count_notice, &tally, NULL), 0);
    ck_assert(tally.calls == 3 && tally.result == 1);
    destroy(p);
}

static int (*const endings[])(phaser_t *) = {phaser_terminate, phaser_arrive_and_deregister,
                                             phaser_destroy};

START_TEST(the_end_of_the_phaser_fires_a_pending_notice)
{
    phaser_t *p = new_root(1);
    struct tally tally = {0};
    phaser_notice_t *notice;
    ck_assert_int_eq(phaser_arrive(p), 0);
    ck_assert_int_eq(phaser_notify(p, 1, count_notice, &tally, &notice), 0);
    ck_assert_int_ge(endings[_i](p), 0);
    ck_assert(tally.calls == 1 && tally.result == PHASER_TERMINATED);
    if (endings[_i] != phaser_destroy)
        destroy(p);
    ck_assert_int_eq(phaser_notice_withdraw(notice), 1);
    ck_assert_int_eq(tally.calls, 1);
}

START_TEST(each_notice_that_is_not_withdrawn_adds_1_to_its_eventfd)
{
    phaser_t *p = new_root(1);
    int fd = eventfd(0, EFD_NONBLOCK);
    phaser_notice_t *notices[3];
    for (int i = 0; i < COUNT_OF(notices); i++)
        ck_assert_int_eq(phaser_notify_fd(p, 0, fd, &notices[i]), 0);
    ck_assert_int_eq(phaser_notice_withdraw(notices[1]), 0);
    eventfd_t count;
    ck_assert_int_eq(eventfd_read(fd, &count), -1);
    ck_assert_int_eq(phaser_arrive(p), 0);
    ck_assert(eventfd_read(fd, &count) == 0 && count == 2);
    ck_assert_int_eq(phaser_notice_withdraw(notices[0]), 1);
    ck_assert_int_eq(phaser_notice_withdraw(notices[2]), 1);
    destroy(p);
    close(fd);
}

START_TEST(withdrawn_notices_do_not_pile_up_behind_a_live_one)
{
    phaser_t *p = new_root(1);
    struct tally kept = {0};
    struct tally withdrawn = {0};
    ck_assert_int_eq(phaser_notify(p, 0, count_notice, &kept, NULL), 0);
    phaser_notice_t *older = NULL;
    for (int i = 0; i < 10000; i++) {
        phaser_notice_t *newer;
        REQUIRE(phaser_notify(p, 0, count_notice, &withdrawn, &newer) == 0);
        REQUIRE(!older || phaser_notice_withdraw(older) == 0);
        older = newer;
    }
    ck_assert_int_eq(phaser_notice_withdraw(older), 0);
    ck_assert_int_lt(count_nodes(p, 0), 100);
    ck_assert_int_eq(phaser_arrive(p), 0);
    ck_assert(kept.calls == 1 && withdrawn.calls == 0);
    destroy(p);
}

static atomic_int stage;

static void slow_notice(int result, void *context)
{
    stage = 1;
    WAIT_UNTIL(stage == 2);
    for (int i = 0; i < 20; i++)
        sched_yield(); /* lets a withdrawal that does not wait get ahead */
    count_notice(result, context);
}

START_TEST(withdrawing_waits_for_a_callback_on_another_thread)
{
    phaser_t *p = new_root(1);
    struct tally tally = {0};
    phaser_notice_t *notice;
    ck_assert_int_eq(phaser_notify(p, 0, slow_notice, &tally, &notice), 0);
    struct call *arriver = start_call(phaser_arrive, p);
    WAIT_UNTIL(stage == 1);
    stage = 2;
    ck_assert_int_eq(phaser_notice_withdraw(notice), 1);
    ck_assert_int_eq(tally.calls, 1);
    ck_assert_int_eq(finish_call(arriver), 0);
    destroy(p);
}

enum { WATCHERS = 3, NOTICES = 1500 };

static void advance_or_watch(int index, void *context)
{
    phaser_t *p = context;
    static atomic_int finished;
    if (index == WATCHERS) {
        WAIT_UNTIL(phaser_arrive(p) < 0 || finished == WATCHERS);
        return;
    }
    for (int i = 0; i < NOTICES; i++) {
        struct tally tally = {0};
        phaser_notice_t *notice;
        int phase = phaser_phase(p);
        REQUIRE(phaser_notify(p, phase, count_notice, &tally, &notice) == 0);
        if (i % 16 == 0)
            REQUIRE(phaser_await(p, phase) > phase);
        int fired = phaser_notice_withdraw(notice);
        REQUIRE(fired == tally.calls && (!fired || tally.result > phase));
    }
    finished++;
}

START_TEST(a_withdrawal_that_races_the_advance_tells_whether_it_fired)
{
    phaser_t *p = new_root(1);
    run_jostled_team(WATCHERS + 1, advance_or_watch, p);
    destroy(p);
}

enum { DUELS = 300 };

struct duel {
    phaser_t *phaser;
    atomic_int watched; /* the phase that the watcher has reached */
    atomic_bool fired;
};

static void set_flag(int result, void *flag)
{
    (void)result;
    *(atomic_bool *)flag = true;
}

/* Keeps renewing a notice, so that the advance may come at any point of the call. */
static void watch_one_phase(struct duel *duel, int phase)
{
    for (int tries = 1, over = false; !over; tries++) {
        phaser_notice_t *notice;
        duel->fired = false;
        REQUIRE(phaser_notify(duel->phaser, phase, set_flag, &duel->fired, &notice) == 0);
        over = phaser_phase(duel->phaser) != phase;
        if (over)
            WAIT_UNTIL(duel->fired); /* no later advance comes to rescue it */
        int fired = phaser_notice_withdraw(notice);
        REQUIRE(fired == duel->fired);
        if (tries % 128 == 0)
            sched_yield();
    }
}

static void watch_or_advance_once(int index, void *context)
{
    struct duel *duel = context;
    for (int phase = 0; phase < DUELS; phase++) {
        if (index == 0) {
            duel->watched = phase;
            watch_one_phase(duel, phase);
        } else {
            WAIT_UNTIL(duel->watched == phase);
            REQUIRE(phaser_arrive(duel->phaser) == phase);
        }
    }
}

START_TEST(no_notice_is_lost_when_it_races_the_advance)
{
    struct duel duel = {.phaser = new_root(1)};
    run_jostled_team(2, watch_or_advance_once, &duel);
    destroy(duel.phaser);
}

void add_tests(TCase *tests)
{
    tcase_add_test(tests, a_refused_notice_never_fires);
    tcase_add_test(tests, a_notice_on_a_child_fires_once_when_the_whole_tree_has_arrived);
    tcase_add_test(tests, a_notice_whose_answer_is_known_fires_before_the_call_returns);
    tcase_add_loop_test(tests, the_end_of_the_phaser_fires_a_pending_notice, 0, COUNT_OF(endings));
    tcase_add_test(tests, each_notice_that_is_not_withdrawn_adds_1_to_its_eventfd);
    tcase_add_test(tests, withdrawn_notices_do_not_pile_up_behind_a_live_one);
    tcase_add_test(tests, withdrawing_waits_for_a_callback_on_another_thread);
    tcase_add_test(tests, a_withdrawal_that_races_the_advance_tells_whether_it_fired);
    tcase_add_test(tests, no_notice_is_lost_when_it_races_the_advance);
}
