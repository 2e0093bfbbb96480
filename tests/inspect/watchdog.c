/* PHASER_WATCHDOG. A timed wait stands for a stall where one thread is enough. */
#include "scenario.h"

static void stall_twice_with_many_waiters(void)
{
    enum { WAITERS = 4 };
    phaser_t *p = make("step", WAITERS + 1, NULL);
    for (int phase = 0; phase < 2; phase++) {
        pthread_t threads[WAITERS];
        for (int i = 0; i < WAITERS; i++)
            threads[i] = start_thread(arrive_and_await_once, p);
        WAIT_UNTIL(printed(REPORT) > phase);
        phaser_await_for(p, phase, 30 * MILLISECOND, NULL); /* itself long enough for a report */
        phaser_arrive(p);
        for (int i = 0; i < WAITERS; i++)
            join_thread(threads[i]);
    }
    phaser_destroy(p);
}

START_TEST(each_stalled_phase_is_reported_once)
{
    const char *output = watch(stall_twice_with_many_waiters);
    ASSERT_OCCURS(output, 2, REPORT);
    ASSERT_OCCURS(output, 1, "phaser \"step\" [phase = 0 ");
    ASSERT_OCCURS(output, 1, "phaser \"step\" [phase = 1 ");
}
END_TEST

static void wait_briefly(void)
{
    for (int i = 0; i < 2; i++) {
        phaser_t *p = make("brief", 1, NULL);
        phaser_await_for(p, 0, 10 * MILLISECOND, NULL);
        phaser_destroy(p);
    }
}

START_TEST(nothing_is_printed_before_the_time_or_when_it_is_off)
{
    ck_assert_str_eq(run_scenario("PHASER_WATCHDOG", "1h", wait_briefly), "");
    ck_assert_str_eq(run_scenario("PHASER_WATCHDOG", "off", wait_briefly), "");
}
END_TEST

static void wait_undiagnosed(void)
{
    phaser_t *p;
    ck_assert_int_eq(phaser_create(&p, 1, &(phaser_options_t){.undiagnosed = true}), 0);
    ck_assert_int_eq(phaser_await_for(p, 0, 10 * MILLISECOND, NULL), PHASER_TIMED_OUT);
    phaser_destroy(p);
}

START_TEST(an_undiagnosed_phaser_is_neither_watched_nor_counted)
{
    ck_assert_str_eq(run_scenario("PHASER_WATCHDOG", "1ms", wait_undiagnosed), "");
    ck_assert_str_eq(run_scenario("PHASER_STATS", "1", wait_undiagnosed), "");
}
END_TEST

START_TEST(a_bad_time_gets_one_complaint)
{
    const char *output = run_scenario("PHASER_WATCHDOG", "soon", wait_briefly);
    ASSERT_OCCURS(output, 1, "ignoring PHASER_WATCHDOG=\"soon\"");
    ASSERT_OCCURS(output, 1, "\n");
}
END_TEST

static void poll_in_short_waits(void)
{
    phaser_t *p = make("polled", 1, NULL);
    while (!printed(REPORT))
        phaser_await_for(p, 0, MILLISECOND, NULL);
    phaser_destroy(p);
}

START_TEST(short_waits_for_one_phase_add_up)
{
    ASSERT_OCCURS(run_scenario("PHASER_WATCHDOG", "100ms", poll_in_short_waits), 1, REPORT);
}
END_TEST

/* A join returns a moment before the kernel forgets the thread. */
static int bury(pthread_t thread)
{
    int id = id_of(thread);
    WAIT_UNTIL(sched_getscheduler(id) < 0);
    return id;
}

static void *signal_once(void *party)
{
    phaser_signal(party);
    return arrive_once(NULL);
}

static void lose_threads(void)
{
    phaser_t *p = make("p", 3, NULL);
    phaser_party_t *quitter = join_as(p, PHASER_SIGNAL_WAIT, "quitter");
    phaser_party_t *busy = join_as(p, PHASER_SIGNAL_WAIT, "busy");
    notes[0] = bury(start_thread(signal_once, quitter));
    notes[1] = bury(start_thread(arrive_once, p));
    notes[2] = bury(start_thread(leave_once, p));
    phaser_arrive(p);
    phaser_next(busy);
    phaser_arrive(p);
    phaser_signal(busy);
    stall(p);
    phaser_destroy(p);
}

START_TEST(threads_that_exited_are_named_unless_they_deregistered)
{
    const char *output = watch(lose_threads);
    ASSERT_OCCURS(output, 1, "\"quitter\", thread %d, last phase 0; the thread has exited",
                  notes[0]);
    ASSERT_OCCURS(output, 1, "not arrived: 1 anonymous party");
    ASSERT_OCCURS(output, 1, "again: thread %d, last phase 0; the thread has exited", notes[1]);
    ASSERT_OCCURS(output, 0, "thread %d,", notes[2]);
    ASSERT_OCCURS(output, 11, "\n");
}
END_TEST

static void *signal_for_ever(void *party)
{
    while (phaser_signal(party) >= 0)
        continue;
    return NULL;
}

static void outrun_a_reader(void)
{
    phaser_t *p;
    ck_assert_int_eq(phaser_create(&p, 0, &(phaser_options_t){.max_lead = 2}), 0);
    join_as(p, PHASER_WAIT_ONLY, "reader");
    pthread_t thread = start_thread(signal_for_ever, join_as(p, PHASER_SIGNAL_ONLY, "writer"));
    WAIT_UNTIL(printed(REPORT));
    phaser_terminate(p);
    join_thread(thread);
    phaser_destroy(p);
}

START_TEST(a_signal_held_by_max_lead_names_the_slow_waiter)
{
    const char *output = watch(outrun_a_reader);
    ASSERT_OCCURS(output, 1, "behind: \"reader\"");
    ASSERT_OCCURS(output, 1, "the thread is held by max_lead on this phaser");
    ASSERT_OCCURS(output, 0, "deadlock");
}
END_TEST

static void stall_a_crowd(void)
{
    phaser_t *p = make("crowd", 0, NULL);
    for (int i = 0; i < 250; i++)
        join_as(p, PHASER_SIGNAL_WAIT, "extra");
    stall(p);
    phaser_destroy(p);
}

START_TEST(a_long_list_is_cut_short)
{
    const char *output = watch(stall_a_crowd);
    ASSERT_OCCURS(output, 100, "\"extra\"");
    ASSERT_OCCURS(output, 1, "and 150 more\n");
}
END_TEST

static void report_and_destroy(int index, void *unused)
{
    (void)index, (void)unused;
    for (int round = 0; round < 200; round++) {
        phaser_t *p = make("fleeting", 1, NULL);
        phaser_await_for(p, 0, MILLISECOND / 50, NULL);
        notes[0] += phaser_destroy(p) == 0;
    }
}

static void report_on_each_other(void)
{
    run_team(4, report_and_destroy, NULL);
    phaser_t *p = make("last", 1, NULL); /* in case a slow machine timed them all out at once */
    while (!printed(REPORT))
        phaser_await_for(p, 0, 10 * MILLISECOND, NULL);
    phaser_destroy(p);
}

START_TEST(a_phaser_can_be_destroyed_while_other_reports_look_at_it)
{
    const char *output = run_scenario("PHASER_WATCHDOG", "1ns", report_on_each_other);
    ck_assert_int_eq(notes[0], 800);
    ck_assert_int_gt(occurrences(output, REPORT), 0);
}
END_TEST

void add_tests(TCase *tests)
{
    tcase_add_test(tests, each_stalled_phase_is_reported_once);
    tcase_add_test(tests, nothing_is_printed_before_the_time_or_when_it_is_off);
    tcase_add_test(tests, an_undiagnosed_phaser_is_neither_watched_nor_counted);
    tcase_add_test(tests, a_bad_time_gets_one_complaint);
    tcase_add_test(tests, short_waits_for_one_phase_add_up);
    tcase_add_test(tests, threads_that_exited_are_named_unless_they_deregistered);
    tcase_add_test(tests, a_signal_held_by_max_lead_names_the_slow_waiter);
    tcase_add_test(tests, a_long_list_is_cut_short);
    tcase_add_test(tests, a_phaser_can_be_destroyed_while_other_reports_look_at_it);
}
