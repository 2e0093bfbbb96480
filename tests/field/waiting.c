/* What a wait costs, in counts that a loaded machine cannot change, and what may interrupt it. */
#include "field/waiter.h"

#include <errno.h>
#include <signal.h>
#include <unistd.h>

enum {
    FULL_SPIN_US = 200, /* the adaptive policy's budget */
    SLACK_US = 20,      /* readings of the clock outside the spin */
    HANDFUL = 3
};

/* The calling thread becomes the late party, on a simulated CPU of its own. */
static phaser_t *new_pair(phaser_options_t options)
{
    static struct spy late = {.simulated = true, .cpu = 1};
    spy_on(&late);
    return new_phaser(2, options);
}

/* A thread's first wait does not spin for long, so this makes a short one first. */
static int arrive_and_wait_twice(struct waiter *self)
{
    int phase = phaser_arrive(self->phaser);
    phaser_await_for(self->phaser, phase, 2000, NULL);
    return phaser_await(self->phaser, phase);
}

static const useconds_t delays_us[] = {50, 1000, 20000, 200000};

START_TEST(a_late_party_costs_a_bounded_spin_and_a_handful_of_system_calls)
{
    phaser_t *p = new_pair(DEFAULTS);
    for (int phase = 0; phase < 2; phase++) {
        struct waiter waiter = {.phaser = p,
                                .call = arrive_and_wait_twice,
                                .spy = {.simulated = true, .cpu = 2 + (unsigned)phase}};
        start_waiter(&waiter);
        WAIT_UNTIL(phaser_arrived_parties(p) == 1);
        usleep(delays_us[_i]); /* the lateness under test */
        ck_assert_int_eq(phaser_arrive(p), phase);
        ck_assert_int_eq(finish_waiter(&waiter), phase + 1);
        ck_assert_int_le(waiter.spy.awake_us, FULL_SPIN_US + SLACK_US);
        ck_assert_int_le(waiter.spy.sleeps + waiter.spy.wakes + waiter.spy.yields, HANDFUL);
        ck_assert_int_eq(waiter.spy.latest_deadline_ns, 0); /* it was woken, and did not nap */
    }
    ck_assert_int_eq(phaser_destroy(p), 0);
}
END_TEST

static const struct {
    const char *folder;
    bool tight; /* for two parties */
} quotas[] = {
    {CGROUPS "/v2-none", false},        {CGROUPS "/v2-ample", false},
    {CGROUPS "/v1-none", false},        {CGROUPS "/v2-tight", true},
    {CGROUPS "/v2-tight-parent", true}, {CGROUPS "/v1-tight-container", true},
};

/* How long a waiter stays awake, on a CPU of its own and a simulated second after the last. */
static int spin_of_a_long_wait_us(phaser_t *p, int (*call)(struct waiter *self))
{
    int phase = phaser_phase(p);
    int began_us = phase * 1000000;
    struct waiter waiter = {
        .phaser = p,
        .call = call,
        .spy = {.simulated = true, .cpu = 2 + (unsigned)phase, .awake_us = began_us}};
    start_sleeper(&waiter);
    int awake_us = waiter.spy.awake_us - began_us;
    ck_assert_int_eq(phaser_arrive(p), phase);
    ck_assert_int_eq(finish_waiter(&waiter), phase + 1);
    return awake_us;
}

START_TEST(a_threads_first_wait_soon_leaves_the_cpu_to_its_creator)
{
    phaser_t *p = new_pair(DEFAULTS);
    ck_assert_int_le(spin_of_a_long_wait_us(p, NULL), SLACK_US);
    ck_assert_int_eq(phaser_destroy(p), 0);
}
END_TEST

/* Each quota follows the one before it. The first long wait under a new one finds it. */
START_TEST(waiters_spin_only_if_the_cpu_quota_covers_the_team)
{
    phaser_t *p = new_pair(DEFAULTS);
    for (int step = 0; step < 2; step++) {
        int which = (_i + step) % LENGTH(quotas);
        spy_mock_cgroups(quotas[which].folder);
        spin_of_a_long_wait_us(p, arrive_and_wait_twice);
        if (quotas[which].tight)
            ck_assert_int_le(spin_of_a_long_wait_us(p, arrive_and_wait_twice), SLACK_US);
        else
            ck_assert_int_ge(spin_of_a_long_wait_us(p, arrive_and_wait_twice), FULL_SPIN_US);
    }
    ck_assert_int_eq(phaser_destroy(p), 0);
}
END_TEST

START_TEST(active_waiting_on_a_dedicated_core_never_sleeps)
{
    phaser_t *p = new_pair((phaser_options_t){.wait_policy = PHASER_POLICY_ACTIVE});
    for (int phase = 0; phase < 2; phase++) {
        struct waiter waiter = {.phaser = p,
                                .spy = {.simulated = true, .cpu = 2 + (unsigned)phase}};
        start_waiter(&waiter);
        WAIT_UNTIL(waiter.spy.awake_us > 20 * FULL_SPIN_US || waiter.spy.sleeps > 0);
        ck_assert_int_eq(phaser_arrive(p), phase);
        ck_assert_int_eq(finish_waiter(&waiter), phase + 1);
        ck_assert_int_eq(waiter.spy.sleeps + waiter.spy.yields, 0);
    }
    ck_assert_int_eq(phaser_destroy(p), 0);
}
END_TEST

enum { TICK_US = 1000, TICKS = 30, ERRNO_MARK = EDOM };

static _Atomic int ticks;

static void count_tick(int signal)
{
    (void)signal;
    ticks++;
}

static void tick(const struct waiter *waiter)
{
    /* Without SA_RESTART, so that each one ends a futex sleep. */
    sigaction(SIGPROF, &(struct sigaction){.sa_handler = count_tick}, NULL);
    pthread_kill(waiter->thread, SIGPROF);
    usleep(TICK_US);
}

static int await_keeping_errno(struct waiter *self)
{
    errno = ERRNO_MARK;
    int result = call_await(self);
    return errno == ERRNO_MARK ? result : PHASER_SYSTEM_ERROR;
}

START_TEST(a_profilers_signals_neither_end_a_wait_nor_change_errno)
{
    struct waiter waiter = {.phaser = new_phaser(1, DEFAULTS), .call = await_keeping_errno};
    if (_i)
        ck_assert_int_eq(phaser_cancel_create(&waiter.cancel), 0);
    start_sleeper(&waiter);
    while (waiter.spy.sleeps < TICKS && !waiter.returned)
        tick(&waiter);
    ck_assert(!waiter.returned);
    ck_assert_int_eq(phaser_arrive(waiter.phaser), 0);
    ck_assert_int_eq(finish_waiter(&waiter), 1);
    ck_assert_int_gt(ticks, 0);
    ck_assert_int_eq(phaser_destroy(waiter.phaser), 0);
    phaser_cancel_destroy(waiter.cancel);
}
END_TEST

static int64_t now_ns(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return now.tv_sec * INT64_C(1000000000) + now.tv_nsec;
}

static const int64_t timeout_ns = INT64_C(1000) * TICK_US * TICKS;

static int call_await_for(struct waiter *self)
{
    return phaser_await_for(self->phaser, 0, timeout_ns, NULL);
}

START_TEST(a_profilers_signals_neither_shorten_nor_stretch_a_timeout)
{
    struct waiter waiter = {.phaser = new_phaser(1, PASSIVE), .call = call_await_for};
    int64_t before = now_ns();
    start_waiter(&waiter);
    WAIT_UNTIL(waiter.spy.sleeps > 0 || waiter.returned);
    int64_t after = now_ns(); /* the wait has begun by now */
    while (!waiter.returned)
        tick(&waiter);
    ck_assert_int_ge(now_ns(), before + timeout_ns);
    ck_assert_int_eq(finish_waiter(&waiter), PHASER_TIMED_OUT);
    ck_assert_int_le(waiter.spy.latest_deadline_ns, after + timeout_ns);
    ck_assert_int_eq(phaser_destroy(waiter.phaser), 0);
}
END_TEST

enum { PUMPS = 20 };

/* Stands for MPI: the peer's message gets through only after the waiter has pumped it along. */
static _Atomic int pumps;

static bool pump(void *context)
{
    (void)context;
    pumps++;
    return false;
}

static int poll_and_pump(struct waiter *self)
{
    int phase = phaser_arrive(self->phaser);
    int result;
    while ((result = phaser_await_for(self->phaser, phase, 0, NULL)) == PHASER_TIMED_OUT) {
        pump(NULL);
        sched_yield();
    }
    return result;
}

START_TEST(a_waiter_can_drive_the_progress_that_its_peer_needs)
{
    bool by_hook = _i;
    phaser_options_t options = PASSIVE;
    options.progress = by_hook ? pump : NULL;
    struct waiter waiter = {.phaser = new_phaser(2, options),
                            .call = by_hook ? NULL : poll_and_pump};
    start_waiter(&waiter);
    WAIT_UNTIL(pumps >= PUMPS);
    ck_assert_int_eq(phaser_arrive(waiter.phaser), 0);
    ck_assert_int_eq(finish_waiter(&waiter), 1);
    ck_assert(by_hook == (waiter.spy.sleeps > 0));
    ck_assert_int_eq(phaser_destroy(waiter.phaser), 0);
}
END_TEST

void add_tests(TCase *tests)
{
    tcase_add_loop_test(tests, a_late_party_costs_a_bounded_spin_and_a_handful_of_system_calls, 0,
                        LENGTH(delays_us));
    tcase_add_loop_test(tests, waiters_spin_only_if_the_cpu_quota_covers_the_team, 0,
                        LENGTH(quotas));
    tcase_add_test(tests, a_threads_first_wait_soon_leaves_the_cpu_to_its_creator);
    tcase_add_test(tests, active_waiting_on_a_dedicated_core_never_sleeps);
    tcase_add_loop_test(tests, a_profilers_signals_neither_end_a_wait_nor_change_errno, 0, 2);
    tcase_add_test(tests, a_profilers_signals_neither_shorten_nor_stretch_a_timeout);
    tcase_add_loop_test(tests, a_waiter_can_drive_the_progress_that_its_peer_needs, 0, 2);
}
