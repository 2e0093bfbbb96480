/* What a notice's callback may do: any call. */
#include "core/fixture.h"

#include <sys/eventfd.h>
#include <unistd.h>

struct chain {
    phaser_t *phaser;
    int depth;
};

enum { LINKS = 20000 };

static void advance_again(int result, void *context)
{
    struct chain *chain = context;
    REQUIRE(++chain->depth == 1);
    if (result < LINKS) {
        /* In turn, a notice that waits for its phase and one whose phase is over. */
        bool early = result % 2;
        REQUIRE(early || phaser_arrive(chain->phaser) == result);
        REQUIRE(phaser_notify(chain->phaser, result, advance_again, chain, NULL) == 0);
        REQUIRE(!early || phaser_arrive(chain->phaser) == result);
    }
    chain->depth--;
}

START_TEST(a_chain_of_callbacks_does_not_grow_the_stack)
{
    struct chain chain = {.phaser = new_root(1)};
    ck_assert_int_eq(phaser_notify(chain.phaser, 0, advance_again, &chain, NULL), 0);
    ck_assert_int_eq(phaser_arrive(chain.phaser), 0);
    ASSERT_COUNTS(chain.phaser, LINKS, 1, 1);
    destroy(chain.phaser);
}

static void withdraw_both(int result, void *context)
{
    (void)result;
    phaser_notice_t **notices = context;
    ck_assert_int_eq(phaser_notice_withdraw(notices[0]), 1);
    ck_assert_int_eq(phaser_notice_withdraw(notices[1]), 0);
    notices[0] = NULL;
}

START_TEST(a_callback_may_withdraw_itself_and_one_that_is_queued_behind_it)
{
    phaser_t *p = new_root(1);
    phaser_notice_t *notices[2];
    struct tally second = {0};
    ck_assert_int_eq(phaser_notify(p, 0, withdraw_both, notices, &notices[0]), 0);
    ck_assert_int_eq(phaser_notify(p, 0, count_notice, &second, &notices[1]), 0);
    ck_assert_int_eq(phaser_arrive(p), 0);
    ck_assert(!notices[0] && second.calls == 0);
    destroy(p);
}

static void wait_briefly(int result, void *context)
{
    (void)result;
    struct chain *chain = context;
    REQUIRE(++chain->depth == 1);
    int phase = phaser_phase(chain->phaser);
    REQUIRE(phaser_await_for(chain->phaser, phase, 10000, NULL) == PHASER_TIMED_OUT);
    REQUIRE(phaser_arrive(chain->phaser) == phase);
    chain->depth--;
}

START_TEST(a_callback_that_waits_runs_no_other_inside_itself)
{
    enum { NOTICES = 100 };
    struct chain chain = {.phaser = new_root(1)};
    phaser_t *p = new_root(1);
    for (int i = 0; i < NOTICES; i++)
        ck_assert_int_eq(phaser_notify(p, 0, wait_briefly, &chain, NULL), 0);
    ck_assert_int_eq(phaser_arrive(p), 0);
    ASSERT_COUNTS(chain.phaser, NOTICES, 1, 1);
    destroy(chain.phaser);
    destroy(p);
}

struct event_loop {
    phaser_t *phaser;
    int fd;
    eventfd_t posts;
};

static void complete_and_read(int result, void *context)
{
    (void)result;
    struct event_loop *loop = context;
    ck_assert_int_eq(phaser_arrive(loop->phaser), 0);
    ck_assert_int_eq(eventfd_read(loop->fd, &loop->posts), 0);
}

START_TEST(an_eventfd_is_posted_at_once_even_inside_a_callback)
{
    struct event_loop loop = {.phaser = new_root(1), .fd = eventfd(0, EFD_NONBLOCK)};
    phaser_t *p = new_root(1);
    ck_assert_int_eq(phaser_notify_fd(loop.phaser, 0, loop.fd, NULL), 0);
    ck_assert_int_eq(phaser_notify(p, 0, complete_and_read, &loop, NULL), 0);
    ck_assert_int_eq(phaser_arrive(p), 0);
    ck_assert_uint_eq(loop.posts, 1);
    close(loop.fd);
    destroy(loop.phaser);
    destroy(p);
}

struct doomed {
    phaser_t *phaser;
    phaser_t *other;
    int result;
};

static void destroy_it(int result, void *context)
{
    (void)result;
    struct doomed *doomed = context;
    doomed->result = phaser_destroy(doomed->phaser);
}

static int (*const releases[])(phaser_t *) = {phaser_arrive, phaser_arrive_and_await,
                                              phaser_terminate};

START_TEST(a_callback_may_destroy_the_phaser)
{
    struct doomed doomed = {.phaser = new_root(2), .result = 1};
    struct tally later = {0};
    struct call *peer = start_call(phaser_arrive_and_await, doomed.phaser);
    wait_for_sleeper(doomed.phaser, 0);
    ck_assert_int_eq(phaser_notify(doomed.phaser, 0, destroy_it, &doomed, NULL), 0);
    ck_assert_int_eq(phaser_notify(doomed.phaser, 0, count_notice, &later, NULL), 0);
    ck_assert_int_ge(releases[_i](doomed.phaser), 0);
    ck_assert_int_eq(doomed.result, 0);
    ck_assert_int_eq(later.calls, 1);
    ck_assert_int_eq(finish_call(peer), later.result);
}

static bool terminate_with_a_code(int phase, int parties, void *context)
{
    const struct doomed *doomed = context;
    return phaser_terminate_with(doomed->phaser, phase + parties) == 0;
}

START_TEST(a_callback_may_destroy_a_phaser_that_on_advance_has_terminated)
{
    struct doomed doomed = {.result = 1};
    doomed.phaser = NEW_PHASER(1, .on_advance = terminate_with_a_code, .context = &doomed);
    ck_assert_int_eq(phaser_notify(doomed.phaser, 0, destroy_it, &doomed, NULL), 0);
    ck_assert_int_eq(phaser_arrive(doomed.phaser), 0);
    ck_assert_int_eq(doomed.result, 0);
}

static void register_on(int result, void *context)
{
    (void)result;
    struct doomed *doomed = context;
    doomed->result = phaser_register(doomed->phaser);
}

static bool touch_the_other(int phase, int parties, void *context)
{
    const struct doomed *doomed = context;
    return phaser_bulk_arrive(doomed->other, parties) != phase;
}

START_TEST(a_callback_does_not_run_inside_on_advance)
{
    struct doomed doomed = {.other = new_root(1), .result = -1};
    doomed.phaser = NEW_PHASER(1, .on_advance = touch_the_other, .context = &doomed);
    ck_assert_int_eq(phaser_notify(doomed.other, 0, register_on, &doomed, NULL), 0);
    ck_assert_int_eq(phaser_arrive(doomed.phaser), 0);
    ck_assert_int_eq(doomed.result, 1);
    destroy(doomed.other);
    destroy(doomed.phaser);
}

void add_tests(TCase *tests)
{
    tcase_add_test(tests, a_chain_of_callbacks_does_not_grow_the_stack);
    tcase_add_test(tests, a_callback_may_withdraw_itself_and_one_that_is_queued_behind_it);
    tcase_add_test(tests, a_callback_that_waits_runs_no_other_inside_itself);
    tcase_add_test(tests, an_eventfd_is_posted_at_once_even_inside_a_callback);
    tcase_add_loop_test(tests, a_callback_may_destroy_the_phaser, 0, COUNT_OF(releases));
    tcase_add_test(tests, a_callback_may_destroy_a_phaser_that_on_advance_has_terminated);
    tcase_add_test(tests, a_callback_does_not_run_inside_on_advance);
}
