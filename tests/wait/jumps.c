/* Callbacks that switch fibers, resume on another thread, or never return. */
#include "core/fixture.h"

#include <setjmp.h>
#include <ucontext.h>

enum { STACK_BYTES = 1 << 17 };

static ucontext_t fiber, scheduler;
static phaser_t *p;
static int result, reduction, self_wait, ran_inside;
static struct tally put_off;

static bool switch_away(void *context)
{
    (void)context;
    swapcontext(&fiber, &scheduler);
    return false;
}

static bool switch_in_advance(int phase, int parties, void *context)
{
    (void)parties;
    switch_away(context);
    const void *data;
    reduction = phaser_reduction(p, &data);
    self_wait = phaser_await(p, phase);
    phaser_notify(p, phase + 1, count_notice, &put_off, NULL);
    ran_inside = put_off.calls;
    return false;
}

static void meet(void)
{
    result = phaser_arrive_and_await(p);
}

static void *resume(void *unused)
{
    swapcontext(&scheduler, &fiber);
    return unused;
}

static void prepare_fiber(void)
{
    static char stack[STACK_BYTES];
    result = PHASER_INVALID;
    getcontext(&fiber);
    fiber.uc_stack = (stack_t){.ss_sp = stack, .ss_size = sizeof stack};
    fiber.uc_link = &scheduler;
    makecontext(&fiber, meet, 0);
}

/* With a stack too large for glibc to keep, so that its thread-local storage goes with it. */
static void resume_on_a_passing_thread(void)
{
    pthread_t thread;
    pthread_attr_t attributes;
    pthread_attr_init(&attributes);
    pthread_attr_setstacksize(&attributes, 64 << 20);
    ck_assert_int_eq(pthread_create(&thread, &attributes, resume, NULL), 0);
    join_thread(thread);
    pthread_attr_destroy(&attributes);
}

/* A notice must run before the arrival returns, as it does outside any callback. */
static void check_that_another_phaser_works(void)
{
    phaser_t *other = new_root(1);
    struct tally notice = {0};
    ck_assert_int_eq(phaser_notify(other, 0, count_notice, &notice, NULL), 0);
    ck_assert_int_eq(phaser_arrive_and_await(other), 1);
    ck_assert_int_eq(notice.calls, 1);
    destroy(other);
}

START_TEST(a_fiber_may_leave_the_progress_hook_and_resume_on_another_thread)
{
    p = NEW_PHASER(2, .progress = switch_away);
    prepare_fiber();
    resume_on_a_passing_thread();
    ck_assert_int_eq(phaser_destroy(p), PHASER_BUSY);
    resume(NULL);
    check_that_another_phaser_works();
    ck_assert_int_eq(phaser_arrive(p), 0);
    ck_assert_int_eq(phaser_destroy(p), PHASER_BUSY); /* to wait for the fiber would be to hang */
    resume_on_a_passing_thread();
    ck_assert_int_eq(result, 1);
    destroy(p);
}

static bool resume_elsewhere(void *unused)
{
    (void)unused;
    if (result < 0)
        resume_on_a_passing_thread();
    return true;
}

START_TEST(a_fiber_takes_its_on_advance_along_and_leaves_none_behind)
{
    p = NEW_PHASER(1, .on_advance = switch_in_advance);
    phaser_t *child = NEW_PHASER(0, .parent = p, .progress = resume_elsewhere);
    prepare_fiber();
    resume(NULL);
    check_that_another_phaser_works();
    ck_assert_int_eq(phaser_register(child), 1); /* this is not the callback, so it may wait */
    ck_assert(result == 1 && reduction == 0 && self_wait == PHASER_DEADLOCK);
    ck_assert(ran_inside == 0 && put_off.calls == 1);
    check_that_another_phaser_works();
    destroy(child);
    destroy(p);
}

static jmp_buf landing;
static phaser_t *bystander;

/* Each completes the bystander's phase first, so that its notice is still waiting to run. */
static bool jump_from_progress(void *context)
{
    (void)context;
    ck_assert_int_eq(phaser_arrive(bystander), 0);
    longjmp(landing, 1);
}

static bool jump_from_advance(int phase, int parties, void *context)
{
    (void)phase, (void)parties;
    return jump_from_progress(context);
}

static void jump_from_notice(int phase, void *context)
{
    (void)phase;
    jump_from_progress(context);
}

/* Its calls are made from below where the callback was, and leave that part of the stack alone. */
static __attribute__((noinline)) void check_from_deep_down(void)
{
    volatile char room[16384];
    room[0] = 0;
    check_that_another_phaser_works();
    ck_assert_int_eq(room[0], 0);
}

enum callback { PROGRESS, ON_ADVANCE, NOTICE, CALLBACKS };

START_TEST(a_longjmp_out_of_a_callback_harms_no_other_phaser)
{
    static struct tally notice;
    notice.calls = 0;
    bystander = new_root(1);
    ck_assert_int_eq(phaser_notify(bystander, 0, count_notice, &notice, NULL), 0);
    p = NEW_PHASER(_i % CALLBACKS == PROGRESS ? 2 : 1, .progress = jump_from_progress,
                   .on_advance = _i % CALLBACKS == ON_ADVANCE ? jump_from_advance : NULL);
    ck_assert(_i % CALLBACKS != NOTICE || phaser_notify(p, 0, jump_from_notice, NULL, NULL) == 0);
    if (setjmp(landing) == 0) {
        phaser_arrive_and_await(p);
        ck_abort_msg("no callback jumped");
    }
    if (_i / CALLBACKS)
        check_from_deep_down();
    else
        ck_assert_int_eq(phaser_await(bystander, 0), 1);
    ck_assert_int_eq(notice.calls, 1);
    destroy(bystander);
    ck_assert_int_eq(phaser_destroy(p), _i % CALLBACKS == NOTICE ? 0 : PHASER_BUSY);
}

void add_tests(TCase *tests)
{
    tcase_add_test(tests, a_fiber_may_leave_the_progress_hook_and_resume_on_another_thread);
    tcase_add_test(tests, a_fiber_takes_its_on_advance_along_and_leaves_none_behind);
    tcase_add_loop_test(tests, a_longjmp_out_of_a_callback_harms_no_other_phaser, 0, 2 * CALLBACKS);
}
