/* The calls for wrappers. */
#include "scenario.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static void ask(void)
{
    phaser_diagnosis_t diagnosis;
    ck_assert_int_eq(phaser_diagnosis(NULL), PHASER_INVALID);
    ck_assert_int_eq(phaser_diagnosis(&diagnosis), 0);
    notes[0] = (int)diagnosis.watchdog_ns + 2 * diagnosis.prints_statistics + diagnosis.is_on;
}

START_TEST(a_wrapper_learns_the_settings)
{
    run_scenario("PHASER_STATS", "off", ask);
    ck_assert_int_eq(notes[0], 0);
    run_scenario("PHASER_STATS", "On", ask);
    ck_assert_int_eq(notes[0], 3);
    run_scenario("PHASER_WATCHDOG", "1 us", ask);
    ck_assert_int_eq(notes[0], 1001);
}
END_TEST

static void report(void)
{
    char long_line[3000] = "\n";
    memset(long_line + 1, 'x', sizeof long_line - 2);
    ck_assert_int_eq(phaser_report(NULL, "", ""), PHASER_INVALID);
    ck_assert_int_eq(phaser_report("", "", NULL), PHASER_INVALID);
    phaser_report("on ", "100%\n", " %s\n  more");
    phaser_report("plain", NULL, long_line);
}

START_TEST(a_report_carries_the_rank_and_the_host)
{
    char host[256];
    gethostname(host, sizeof host);
    const char *output = run_scenario("PMI_RANK", "3", report);
    ASSERT_OCCURS(output, 1, "libphaser: on \"100%%\\x0a\" %%s [rank 3 on %s]\n  more\n", host);
    ck_assert_uint_eq(strspn(strstr(output, "]\nx") + 2, "x"), 2998);
    output = run_scenario("PMI_RANK", "three", report);
    ASSERT_OCCURS(output, 1, "plain [on %s]\n", host);
    output = run_scenario("PHASER_REPORT_SOCKET", "/no/such/socket", report);
    ASSERT_OCCURS(output, 2, "libphaser: ");
}
END_TEST

static void wrap_twice(void)
{
    phaser_t *hidden;
    ck_assert_int_eq(phaser_create(&hidden, 1, &(phaser_options_t){.undiagnosed = true}), 0);
    phaser_t *p = make("p", 1, NULL);
    call_from(0xc);
    phaser_arrive(hidden);
    call_from(0xa);
    ck_assert_uint_eq((uintptr_t)phaser_set_call_site(&hidden), 0xa + 1);
    phaser_await_for(p, 0, 1, NULL);
    phaser_await_for(p, 0, 1, NULL);
    phaser_destroy(p);
    phaser_destroy(hidden);
}

START_TEST(the_outermost_site_serves_one_call)
{
    const char *table = run_scenario("PHASER_STATS", "1", wrap_twice);
    ASSERT_OCCURS(table, 1, "s  0x");
    ASSERT_OCCURS(table, 1, "s  0xa\n");
    ASSERT_OCCURS(table, 1, "\"+0x");
}
END_TEST

static phaser_t *p;
static phaser_party_t *remote;

static void make_with_remote(void)
{
    p = make("p", 0, NULL);
    remote = join_as(p, PHASER_SIGNAL_ONLY, "hidden");
    ck_assert_int_eq(phaser_party_set_remote(remote), 0);
}

static void stall_on_remote_and_then_locally(void)
{
    make_with_remote();
    phaser_party_t *party = join_as(p, PHASER_SIGNAL_WAIT, "local");
    ck_assert_int_eq(phaser_party_set_remote(NULL), PHASER_INVALID);
    ck_assert_int_eq(phaser_party_set_remote(party), PHASER_INVALID);
    ck_assert_int_eq(phaser_party_set_remote(remote), PHASER_INVALID);
    phaser_signal(party);
    phaser_wait_for(party, 20 * MILLISECOND, NULL);
    phaser_signal(remote);
    phaser_wait(party);
    stall(p);
    phaser_signal(remote);
    ASSERT_OCCURS(description_of(p), 1, "[phase = 1 parties = 1 arrived = 0]");
    phaser_leave(remote);
    ck_assert_int_eq(phaser_party_set_remote(join_as(p, PHASER_SIGNAL_ONLY, "hidden")), 0);
    phaser_destroy(p);
}

START_TEST(the_watchdog_neither_counts_nor_reports_a_remote_party)
{
    const char *output = watch(stall_on_remote_and_then_locally);
    ASSERT_OCCURS(output, 1, REPORT);
    ASSERT_OCCURS(output, 1, "[phase = 1 parties = 1 arrived = 0]\n  not arrived: \"local\"");
    ASSERT_OCCURS(output, 0, "hidden");
}
END_TEST

/* Waits for as long as it takes, and counts as no wait. */
static void take_time(int64_t ns)
{
    phaser_t *timer;
    ck_assert_int_eq(phaser_create(&timer, 1, &(phaser_options_t){.undiagnosed = true}), 0);
    phaser_await_for(timer, 0, ns, NULL);
    phaser_destroy(timer);
}

/* The progress hook runs inside the wait. */
static bool arrive_late_and_then_remotely(void *slow)
{
    take_time(10 * MILLISECOND);
    phaser_signal(*(phaser_party_t **)slow);
    take_time(30 * MILLISECOND);
    return phaser_signal(remote) >= 0;
}

static void wait_for_both(void)
{
    phaser_party_t *slow;
    phaser_options_t options = {.progress = arrive_late_and_then_remotely, .context = &slow};
    ck_assert_int_eq(phaser_create(&p, 0, &options), 0);
    remote = join_as(p, PHASER_SIGNAL_ONLY, "hidden");
    ck_assert_int_eq(phaser_party_set_remote(remote), 0);
    slow = join_as(p, PHASER_SIGNAL_WAIT, "slow");
    phaser_next(join_as(p, PHASER_SIGNAL_WAIT, "prompt"));
    phaser_stats_t stats;
    phaser_party_stats_t rows[3];
    ck_assert_int_eq(phaser_statistics(p, &stats), 0);
    ck_assert_int_eq(phaser_party_statistics(p, rows, 3), 2);
    ck_assert_str_eq(rows[0].name, "slow");
    ck_assert(stats.phases == 1 && rows[0].times_last == 1);
    ck_assert(rows[0].cost_ns >= 10 * MILLISECOND && stats.remote_ns >= 30 * MILLISECOND);
    ck_assert_uint_eq(rows[0].cost_ns + stats.remote_ns, stats.waited_ns);
    phaser_destroy(p);
}

START_TEST(a_wait_is_shared_between_the_last_local_party_and_the_remote_one)
{
    const char *table = run_scenario("PHASER_STATS", "1", wait_for_both);
    ASSERT_OCCURS(table, 1, "after every party of this process had arrived");
    ASSERT_OCCURS(table, 0, "hidden");
}
END_TEST

static void give_up_on_each(void)
{
    make_with_remote();
    phaser_party_t *prompt = join_as(p, PHASER_SIGNAL_WAIT, "prompt");
    phaser_party_t *slow = join_as(p, PHASER_SIGNAL_WAIT, "slow");
    phaser_stats_t stats;
    phaser_party_stats_t row;
    phaser_signal(prompt);
    phaser_wait_for(prompt, MILLISECOND, NULL);
    phaser_statistics(p, &stats);
    uint64_t local_ns = stats.waited_ns;
    phaser_signal(slow);
    phaser_wait_for(prompt, MILLISECOND, NULL);
    phaser_signal(remote);
    phaser_statistics(p, &stats);
    ck_assert(phaser_party_statistics(p, &row, 1) == 2 && strcmp(row.name, "slow") == 0);
    ck_assert(row.cost_ns == local_ns && stats.remote_ns == stats.waited_ns - local_ns);
    phaser_destroy(p);
}

START_TEST(waits_that_give_up_are_shared_in_the_same_way)
{
    run_scenario("PHASER_STATS", "1", give_up_on_each);
}
END_TEST

void add_tests(TCase *tests)
{
    tcase_add_test(tests, a_wrapper_learns_the_settings);
    tcase_add_test(tests, a_report_carries_the_rank_and_the_host);
    tcase_add_test(tests, the_outermost_site_serves_one_call);
    tcase_add_test(tests, the_watchdog_neither_counts_nor_reports_a_remote_party);
    tcase_add_test(tests, waits_that_give_up_are_shared_in_the_same_way);
    tcase_add_test(tests, a_wait_is_shared_between_the_last_local_party_and_the_remote_one);
}
