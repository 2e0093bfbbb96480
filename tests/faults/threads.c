/* Threads that are cancelled, and calls from threads that are already exiting. */
#include "field/tour.h"
#include "field/waiter.h"

static int wait_then_honour_cancel(struct waiter *self)
{
    self->result = call_await(self);
    pthread_testcancel();
    return PHASER_INVALID;
}

START_TEST(pthread_cancel_leaves_a_waiter_waiting_until_its_phase_completes)
{
    struct waiter waiter = {.phaser = new_phaser(1, DEFAULTS), .call = wait_then_honour_cancel};
    if (_i)
        ck_assert_int_eq(phaser_cancel_create(&waiter.cancel), 0);
    start_sleeper(&waiter);
    ck_assert_int_eq(pthread_cancel(waiter.thread), 0);
    ck_assert_int_eq(phaser_destroy(waiter.phaser), PHASER_BUSY);
    ck_assert_int_eq(phaser_arrive(waiter.phaser), 0);
    ck_assert_ptr_eq(join_thread(waiter.thread), PTHREAD_CANCELED);
    ck_assert_int_eq(waiter.result, 1);
    ck_assert_int_eq(phaser_destroy(waiter.phaser), 0);
    ck_assert_int_eq(phaser_cancel_destroy(waiter.cancel), _i ? 0 : PHASER_INVALID);
}
END_TEST

static void *tour_with_cancel_pending(void *finished)
{
    pthread_cancel(pthread_self());
    *(bool *)finished = take_tour(NOTICES_FOR_A_GRACE_PERIOD);
    pthread_testcancel();
    return NULL;
}

START_TEST(no_call_is_a_cancellation_point)
{
    bool finished = false;
    spy_mock_cgroups(CGROUPS "/v2-tight"); /* so that it has files to read */
    ck_assert_ptr_eq(join_thread(start_thread(tour_with_cancel_pending, &finished)),
                     PTHREAD_CANCELED);
    ck_assert(finished);
}
END_TEST

static bool cancel_in_advance(int phase, int parties, void *context)
{
    (void)phase, (void)parties, (void)context;
    pthread_cancel(pthread_self());
    pthread_testcancel();
    return false;
}

START_TEST(a_thread_cancelled_inside_on_advance_ends_the_phaser_and_releases_the_others)
{
    phaser_t *p = new_phaser(2, (phaser_options_t){.on_advance = cancel_in_advance});
    struct waiter first = {.phaser = p}, last = {.phaser = p};
    start_sleeper(&first);
    start_waiter(&last);
    ck_assert_ptr_eq(join_thread(last.thread), PTHREAD_CANCELED);
    ck_assert_int_eq(finish_waiter(&first), PHASER_TERMINATED);
    phaser_termination_t end;
    ck_assert_int_eq(phaser_termination(p, &end), 0);
    ck_assert_int_eq(end.reason, PHASER_REASON_EXCEPTION);
    ck_assert_int_eq(phaser_destroy(p), 0);
}
END_TEST

static bool honour_cancel(void *context)
{
    (void)context;
    pthread_testcancel();
    return false;
}

START_TEST(a_waiter_cancelled_inside_its_progress_hook_lets_go_of_phaser_and_token)
{
    struct waiter waiter = {.phaser = new_phaser(1, (phaser_options_t){.progress = honour_cancel}),
                            .call = call_await};
    ck_assert_int_eq(phaser_cancel_create(&waiter.cancel), 0);
    start_sleeper(&waiter);
    ck_assert_int_eq(pthread_cancel(waiter.thread), 0);
    ck_assert_ptr_eq(join_thread(waiter.thread), PTHREAD_CANCELED);
    ck_assert_int_eq(phaser_cancel_destroy(waiter.cancel), 0);
    ck_assert_int_eq(phaser_arrive(waiter.phaser), 0);
    ck_assert_int_eq(phaser_destroy(waiter.phaser), 0);
}
END_TEST

/* Of the four rounds of destructors, liburcu needs the third, and ThreadSanitizer the last. */
enum { ROUNDS = 2, GENERATIONS = 40 };

static pthread_key_t key;
static bool calls_before_exit;

struct leaver {
    phaser_t *phaser;
    int rounds;
    bool toured;
};

static void meet_while_exiting(void *argument)
{
    struct leaver *self = argument;
    phaser_arrive_and_await(self->phaser);
    if (++self->rounds < ROUNDS)
        pthread_setspecific(key, self);
    else
        self->toured = take_tour(1);
}

static void *exit_at_once(void *argument)
{
    const struct leaver *self = argument;
    if (calls_before_exit)
        phaser_await(self->phaser, 1);
    pthread_setspecific(key, self);
    return NULL;
}

/* Destructors run in the order of their keys. Later threads reuse the stacks of earlier ones, so a
 * record that outlived its thread would corrupt the library's lists. */
START_TEST(a_thread_can_wait_from_its_exit_destructors)
{
    bool library_has_first_key = _i & 1;
    calls_before_exit = _i & 2;
    ck_assert(!library_has_first_key || take_tour(0));
    ck_assert_int_eq(pthread_key_create(&key, meet_while_exiting), 0);
    for (int generation = 0; generation < GENERATIONS; generation++) {
        struct leaver leaver = {.phaser = new_phaser(2, PASSIVE)};
        pthread_t thread = start_thread(exit_at_once, &leaver);
        for (int phase = 0; phase < ROUNDS; phase++)
            ck_assert_int_eq(phaser_arrive_and_await(leaver.phaser), phase + 1);
        ck_assert_int_eq(phaser_destroy(leaver.phaser), 0);
        join_thread(thread);
        ck_assert(leaver.toured);
    }
    pthread_key_delete(key);
}
END_TEST

START_TEST(it_works_in_a_process_that_has_no_thread_key_left)
{
    ck_assert_int_eq(pthread_key_create(&key, NULL), 0);
    for (pthread_key_t next; pthread_key_create(&next, NULL) == 0;)
        continue;
    struct waiter waiter = {.phaser = new_phaser(2, DEFAULTS)};
    start_sleeper(&waiter);
    ck_assert_int_eq(phaser_destroy(waiter.phaser), PHASER_BUSY);
    ck_assert_int_eq(phaser_arrive_and_await(waiter.phaser), 1);
    ck_assert_int_eq(phaser_destroy(waiter.phaser), 0);
    ck_assert_int_eq(finish_waiter(&waiter), 1);
}
END_TEST

void add_tests(TCase *tests)
{
    tcase_add_loop_test(tests, pthread_cancel_leaves_a_waiter_waiting_until_its_phase_completes, 0,
                        2);
    tcase_add_test(tests, no_call_is_a_cancellation_point);
    tcase_add_test(tests,
                   a_thread_cancelled_inside_on_advance_ends_the_phaser_and_releases_the_others);
    tcase_add_test(tests, a_waiter_cancelled_inside_its_progress_hook_lets_go_of_phaser_and_token);
    tcase_add_loop_test(tests, a_thread_can_wait_from_its_exit_destructors, 0, 4);
    tcase_add_test(tests, it_works_in_a_process_that_has_no_thread_key_left);
}
