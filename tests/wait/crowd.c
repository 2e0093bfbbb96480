/* When a crowded team sleeps. The test has its own copy of the rules, and sets their clock. */
#include "park/policy.h"
#include "park/quota.h"
#include "support/test.h"

enum { CPUS = 2 };

static const struct wait_config config = {.load.records = &process_records,
                                          .policy = PHASER_POLICY_ADAPTIVE};
static int64_t now;
static uint32_t phase;
static unsigned threads_on[CPUS];
static unsigned parties;
static int quota_readings;

int64_t sys_now_ns(void)
{
    return now;
}

void sys_cpu_note_thread(void) {}

unsigned sys_cpu_count(void)
{
    return CPUS;
}

void quota_refresh(int64_t now_ns)
{
    (void)now_ns;
    quota_readings++;
}

static struct policy new_wait(unsigned cpu)
{
    return (struct policy){.config = &config, .phase = phase, .parties = parties, .cpu = cpu};
}

/* For a wait that begins after `work_ns`, with another party due on its CPU. */
static enum crowd_advice after_work(unsigned cpu, int64_t work_ns)
{
    struct policy policy = new_wait(cpu);
    return crowd_advise(&policy, LOAD_DUE, now += work_ns, 0);
}

/* What a short phase gets on that CPU now, whatever came before. */
static enum crowd_advice in_a_short_phase(unsigned cpu)
{
    after_work(cpu, 0);
    return after_work(cpu, MICROSECOND);
}

static void move_on(uint32_t phases)
{
    phase += phases;
    for (unsigned cpu = 0; cpu < CPUS; cpu++)
        atomic_store(&process_records.cpus[cpu].tally[0],
                     (uint64_t)(phase - 1) << 32 | threads_on[cpu]);
}

static void place(unsigned on_first, unsigned on_second)
{
    process_records = (struct load_records){0};
    now = SECOND;
    parties = (threads_on[0] = on_first) + (threads_on[1] = on_second);
    move_on(10);
}

/* In each of the next phases, the last to arrive on CPU 1 makes a wait like `wait` for that long.
 */
static enum crowd_advice idle(int phases, struct policy wait, int64_t ns)
{
    enum crowd_advice advice = CROWD_YIELD;
    for (int i = 0; i < phases; i++) {
        move_on(1);
        struct policy policy = wait;
        policy.phase = phase;
        crowd_advise(&policy, LOAD_ARRIVED, now, 0);
        advice = crowd_advise(&policy, LOAD_ARRIVED, now += ns, ns);
    }
    return advice;
}

static void lose_a_slice(unsigned cpu)
{
    struct policy policy = new_wait(cpu);
    crowd_advise(&policy, LOAD_DUE, now, 0);
    now += MILLISECOND;
    crowd_end_yield(&policy);
}

START_TEST(a_balanced_team_yields_unless_its_work_is_long)
{
    place(8, 8);
    for (int turn = 0; turn < 10000; turn++)
        ck_assert_int_eq(in_a_short_phase(0), CROWD_YIELD);
    ck_assert_int_eq(after_work(0, 100 * MICROSECOND), CROWD_SLEEP);
}
END_TEST

START_TEST(a_cpu_with_more_than_its_share_sleeps_once_a_millisecond)
{
    place(2, 0);
    after_work(0, 0);
    int sleeps = 0;
    for (int turn = 0; turn < 5000; turn++)
        sleeps += after_work(0, MICROSECOND) == CROWD_SLEEP;
    ck_assert_int_eq(sleeps, 5);
}
END_TEST

START_TEST(a_cpu_that_keeps_idling_makes_the_whole_team_sleep_for_a_while)
{
    place(8, 8);
    ck_assert_int_ne(idle(5, new_wait(1), 40 * MICROSECOND), CROWD_SLEEP);
    ck_assert_int_eq(in_a_short_phase(0), CROWD_YIELD);
    ck_assert_int_eq(idle(2, new_wait(1), 100 * MICROSECOND), CROWD_SLEEP);
    ck_assert_int_eq(in_a_short_phase(0), CROWD_SLEEP);
    now += MILLISECOND;
    ck_assert_int_eq(in_a_short_phase(0), CROWD_YIELD);
    idle(1000, new_wait(1), 100 * MICROSECOND);
    now += MILLISECOND;
    ck_assert_int_eq(in_a_short_phase(0), CROWD_SLEEP);
}
END_TEST

/* _i chooses a wait for threads that are being created, for another process, or under a quota. */
START_TEST(what_counts_as_idling_depends_on_the_wait)
{
    place(8, 8);
    struct policy policy = new_wait(1);
    policy.is_newcomer = _i == 0;
    policy.is_blind = _i == 1;
    policy.is_rationed = _i == 2;
    idle(2, policy, (policy.is_rationed ? 15 : 150) * MICROSECOND);
    ck_assert_int_eq(in_a_short_phase(0), policy.is_rationed ? CROWD_SLEEP : CROWD_YIELD);
}
END_TEST

START_TEST(the_busiest_cpu_keeps_its_few_threads_queued)
{
    place(2, 2);
    struct policy policy = new_wait(1);
    ck_assert_int_eq(idle(2, policy, 100 * MICROSECOND), CROWD_SLEEP);
    crowd_note_idle(&policy, 0);
    ck_assert_int_eq(in_a_short_phase(0), CROWD_YIELD);
    ck_assert_int_eq(in_a_short_phase(1), CROWD_SLEEP);
    ck_assert_int_eq(after_work(0, MILLISECOND), CROWD_YIELD);
    move_on(3);
    ck_assert_int_eq(after_work(0, MILLISECOND), CROWD_SLEEP);
}
END_TEST

START_TEST(a_team_with_a_cpu_each_may_idle)
{
    place(1, 1);
    struct policy policy = new_wait(1);
    crowd_advise(&policy, LOAD_ALONE, now, 0);
    ck_assert_int_eq(crowd_advise(&policy, LOAD_ALONE, now += MILLISECOND, MILLISECOND),
                     CROWD_YIELD);
}
END_TEST

START_TEST(a_lost_slice_stops_yields_on_every_cpu_for_longer_each_time)
{
    unsigned each = _i ? 8 : 2;
    enum crowd_advice sleep = _i ? CROWD_SLEEP : CROWD_SLEEP_FOR_PROXY;
    place(each, each);
    for (int64_t period = 16 * MILLISECOND; period <= SECOND + SECOND / 2; period *= 4) {
        lose_a_slice(0);
        now += earlier_of(period, 256 * MILLISECOND) - MILLISECOND;
        ck_assert_int_eq(in_a_short_phase(1), sleep);
        now += MILLISECOND;
        ck_assert_int_eq(in_a_short_phase(1), CROWD_YIELD);
    }
    ck_assert_int_gt(quota_readings, 0);
}
END_TEST

START_TEST(a_serial_section_among_short_phases_puts_only_its_waiters_to_sleep)
{
    place(8, 8);
    for (int step = 0; step < 100; step++, move_on(10)) {
        ck_assert_int_eq(idle(1, new_wait(1), 100 * MICROSECOND), CROWD_SLEEP);
        ck_assert_int_eq(in_a_short_phase(0), CROWD_YIELD);
    }
}
END_TEST

static bool no_progress(void *context)
{
    (void)context;
    return false;
}

/* _i chooses a yield that runs another task, one that runs none, or a wait without a hook. */
START_TEST(a_task_that_a_polling_waiter_yields_to_counts_as_a_waiter)
{
    enum { THREAD = 5 };
    place(1, 1);
    struct wait_config polling = config;
    polling.progress = _i == 2 ? NULL : no_progress;
    struct policy policy = new_wait(0);
    policy.config = &polling;
    load_note_wait(&config.load, 0, THREAD);
    crowd_advise(&policy, LOAD_ALONE, now, 0);
    now += _i == 1 ? MICROSECOND / 2 : 3 * MICROSECOND;
    crowd_end_yield(&policy);
    ck_assert_int_eq(load_note_wait(&config.load, 0, THREAD), _i == 0);
}
END_TEST

/* On which it depends whether a tree gets tiers. */
START_TEST(cpus_are_counted_although_another_tree_has_overwritten_their_tallies)
{
    enum { USED = 64, PARTIES = 48, PHASE = 5000 };
    struct load_table table = load_table_of_process();
    struct load_table rival;
    do
        rival = load_table_of_process();
    while (rival.lane != table.lane);
    for (unsigned cpu = 0; cpu < USED; cpu++) {
        const struct load_table *last = cpu % 4 == 0 && _i ? &table : &rival;
        atomic_store(&load_record(last, cpu)->tally[last->lane], load_tally(last, cpu, PHASE) + 1);
    }
    ck_assert_uint_eq(load_count_cpus(&table, PHASE, USED + 1), USED);
    ck_assert_uint_eq(load_count_cpus(&table, PHASE, PARTIES), PARTIES);
    ck_assert_uint_eq(load_count_cpus(&rival, PHASE + 100, USED), _i ? USED / 4 : 0);
}
END_TEST

void add_tests(TCase *tests)
{
    tcase_add_loop_test(tests, cpus_are_counted_although_another_tree_has_overwritten_their_tallies,
                        0, 2);
    tcase_add_test(tests, a_balanced_team_yields_unless_its_work_is_long);
    tcase_add_test(tests, a_cpu_with_more_than_its_share_sleeps_once_a_millisecond);
    tcase_add_test(tests, a_cpu_that_keeps_idling_makes_the_whole_team_sleep_for_a_while);
    tcase_add_loop_test(tests, what_counts_as_idling_depends_on_the_wait, 0, 3);
    tcase_add_test(tests, the_busiest_cpu_keeps_its_few_threads_queued);
    tcase_add_loop_test(tests, a_task_that_a_polling_waiter_yields_to_counts_as_a_waiter, 0, 3);
    tcase_add_test(tests, a_team_with_a_cpu_each_may_idle);
    tcase_add_loop_test(tests, a_lost_slice_stops_yields_on_every_cpu_for_longer_each_time, 0, 2);
    tcase_add_test(tests, a_serial_section_among_short_phases_puts_only_its_waiters_to_sleep);
}
