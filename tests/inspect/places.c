/* The call sites in hang reports and statistics. */
#include "scenario.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { TEAM = 6, SKIPPER = 4, STEPS = 300, SKIPS_IN = 20 };

static phaser_t *p;
static phaser_party_t *handles[TEAM];
static bool uses_handles;

static int meet_at(int index, uintptr_t site)
{
    call_from(site);
    return uses_handles ? phaser_next(handles[index]) : phaser_arrive_and_await(p);
}

static void step_or_skip(int index, void *unused)
{
    (void)unused;
    notes[index] = gettid();
    for (int step = 0; step < STEPS; step++) {
        if (index != SKIPPER || step != SKIPS_IN)
            meet_at(index, 0xa);
        meet_at(index, 0xb);
    }
    if (index != SKIPPER)
        return;
    WAIT_UNTIL(printed(formatted("for phase %d", 2 * STEPS - 1)));
    phaser_terminate(p);
}

static void skip_a_barrier(void)
{
    p = make("step", uses_handles ? 0 : TEAM, NULL);
    for (int i = 0; uses_handles && i < TEAM; i++)
        handles[i] = join_as(p, PHASER_SIGNAL_WAIT, formatted("solver %d", i));
    run_team(TEAM, step_or_skip, NULL);
    phaser_destroy(p);
}

/* A busy machine may stall earlier phases too. */
START_TEST(a_hang_leads_back_to_the_barrier_that_was_skipped)
{
    uses_handles = _i;
    const char *report =
        strstr(run_scenario("PHASER_WATCHDOG", "200ms", skip_a_barrier), "for phase 599");
    ck_assert_ptr_nonnull(report);
    ASSERT_OCCURS(report, 1, "thread %d, last phase 598\n    last arrived from 0xb\n",
                  notes[SKIPPER]);
    ck_assert(strstr(report, "\n    at 0xb\n"));
    ASSERT_OCCURS(report, 1, "out of step");
    ASSERT_OCCURS(report, 1, "out of step since phase 40, when\n    %sthread %d arrived from 0xb\n",
                  uses_handles ? "\"solver 4\" on " : "", notes[SKIPPER]);
    ASSERT_OCCURS(report, 1, "arrived from 0xa\n");
}
END_TEST

static void skip_after_many_have_gone(void)
{
    p = make("p", 0, NULL);
    handles[0] = join_as(p, PHASER_SIGNAL_WAIT, "oldest");
    for (int visitor = 0; visitor <= 64; visitor++) {
        handles[1] = join_as(p, PHASER_SIGNAL_WAIT, "visitor");
        for (uintptr_t step = 0; step < (visitor == 64 ? 20 : 1); step++) {
            call_from(0xa + (step + (step >= 10)) % 2);
            phaser_signal(handles[0]);
            call_from(0xa + step % 2);
            phaser_next(handles[1]);
            phaser_wait(handles[0]);
        }
        if (visitor < 64)
            phaser_leave(handles[1]);
    }
    stall(p);
    phaser_destroy(p);
}

START_TEST(parties_that_have_gone_do_not_hide_the_oldest)
{
    const char *report = watch(skip_after_many_have_gone);
    ASSERT_OCCURS(report, 1, "out of step since phase 74");
}
END_TEST

static void arrive_from_many_places(void)
{
    p = make("p", 0, NULL);
    for (uintptr_t i = 0; i < 15; i++) {
        phaser_party_t *party = join_as(p, PHASER_SIGNAL_WAIT, formatted("%d", (int)i));
        if (i == 0)
            continue;
        call_from(i < 10 ? 0x100 + i : 0xa);
        phaser_signal(party);
    }
    stall(p);
    phaser_destroy(p);
}

START_TEST(parties_are_grouped_by_site_and_the_lists_stay_short)
{
    const char *report = watch(arrive_from_many_places);
    ASSERT_OCCURS(report, 1, "  arrived: \"10\" on thread");
    ASSERT_OCCURS(report, 1, " and 2 more\n    from 0xa\n");
    ASSERT_OCCURS(report, 1, "\n  and 3 more at other places\n");
    ASSERT_OCCURS(report, 0, "out of step");
}
END_TEST

/* Each wait gives up, and the next arrival is then the last. */
static void wait_at_two_sites(void)
{
    p = make("p", 0, NULL);
    handles[0] = join_as(p, PHASER_SIGNAL_WAIT, "first");
    handles[1] = join_as(p, PHASER_SIGNAL_WAIT, "second");
    for (int phase = 0; phase < 12; phase++) {
        int late = phase > 0;
        phaser_signal(handles[!late]);
        call_from(late ? 0xb : 0xa);
        phaser_wait_for(handles[!late], late ? 20 * MILLISECOND : 1, NULL);
        phaser_next(handles[late]);
        phaser_wait(handles[!late]);
    }
    phaser_destroy(p);
}

START_TEST(statistics_give_each_site_its_waiting_and_its_cause)
{
    const char *table = run_scenario("PHASER_STATS", "1", wait_at_two_sites);
    ASSERT_OCCURS(table, 1, "at\n            11");
    ASSERT_OCCURS(table, 1, "  0xb\n%28s100%% for \"second\", thread", "");
    ASSERT_OCCURS(table, 1, "  0xa\n%28s100%% for \"first\", thread", "");
}
END_TEST

static void wait_at_many_sites(void)
{
    for (int round = 0; round < 2; round++) {
        p = make("p", 1, NULL);
        for (uintptr_t site = 1; site <= 50; site++) {
            call_from(site);
            phaser_await_for(p, 0, site == 50 ? 50 * MILLISECOND : 1, NULL);
        }
        phaser_destroy(p);
    }
}

START_TEST(the_costliest_sites_are_kept_across_phasers_of_one_name)
{
    const char *table = run_scenario("PHASER_STATS", "1", wait_at_many_sites);
    ASSERT_OCCURS(table, 32, "s  0x");
    ASSERT_OCCURS(table, 1, "at\n             2");
    ASSERT_OCCURS(table, 1, "s  0x32\n");
}
END_TEST

/* Every kind of wait, each from a call of its own. */
static void wait_in_each_way(void)
{
    const struct timespec past = {.tv_nsec = 1};
    p = make("p", 1, NULL);
    phaser_party_t *party = join_as(p, PHASER_SIGNAL_WAIT, "party");
    phaser_signal(party);
    phaser_wait_for(party, 1, NULL);
    phaser_wait_until(party, &past, NULL);
    phaser_await_for(p, 0, 1, NULL);
    phaser_await_until(p, 0, &past, NULL);
    phaser_destroy(p);
}

START_TEST(a_site_is_an_offset_in_the_module_that_made_the_call)
{
    const char *table = run_scenario("PHASER_STATS", "1", wait_in_each_way);
    ASSERT_OCCURS(table, 4, "\"+0x");
    ASSERT_OCCURS(table, 4, "/test_inspect_places\"+0x");
}
END_TEST

void add_tests(TCase *tests)
{
    tcase_add_loop_test(tests, a_hang_leads_back_to_the_barrier_that_was_skipped, 0, 2);
    tcase_add_test(tests, parties_that_have_gone_do_not_hide_the_oldest);
    tcase_add_test(tests, parties_are_grouped_by_site_and_the_lists_stay_short);
    tcase_add_test(tests, statistics_give_each_site_its_waiting_and_its_cause);
    tcase_add_test(tests, the_costliest_sites_are_kept_across_phasers_of_one_name);
    tcase_add_test(tests, a_site_is_an_offset_in_the_module_that_made_the_call);
}
