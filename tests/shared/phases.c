/* The ordinary calls, between processes that all live. */
#include "shared/processes.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { TEAM = 3, PHASES = 200 };

static phaser_options_t options;
static int *stamps; /* plain memory, which only the phaser orders */

/* Every member opens with TEAM anonymous parties, and gives up its own once it has a handle. */
static phaser_party_t *join_the_team(phaser_t **p)
{
    *p = open_phaser(TEAM, &options);
    phaser_party_t *party = join(*p, PHASER_SIGNAL_WAIT);
    REQUIRE(phaser_arrive_and_deregister(*p) == 0);
    return party;
}

static void run_processes(void (*body)(int index))
{
    pid_t team[TEAM];
    for (int i = 0; i < TEAM; i++)
        team[i] = spawn(body, i);
    for (int i = 0; i < TEAM; i++)
        expect_success(team[i]);
}

static bool check_stamps(int phase, int parties, void *context)
{
    (void)context;
    REQUIRE(parties == TEAM && stamps[TEAM] == phase);
    for (int i = 0; i < TEAM; i++)
        REQUIRE(stamps[i] == phase + 1);
    stamps[TEAM]++;
    return phase == PHASES;
}

static void stamp_each_phase(int index)
{
    phaser_t *p = open_phaser(TEAM, &options);
    int phase = 0;
    do {
        REQUIRE(stamps[TEAM] == phase);
        stamps[index] = phase + 1;
        phase = index ? phaser_arrive_and_await(p) : phaser_await(p, phaser_arrive(p));
    } while (phase >= 0);
    REQUIRE(phase == PHASER_TERMINATED && stamps[TEAM] == PHASES + 1);
    REQUIRE(phaser_destroy(p) == 0);
}

START_TEST(each_phase_runs_one_callback_that_sees_every_write)
{
    options = (phaser_options_t){.on_advance = check_stamps,
                                 .wait_policy = _i ? PHASER_POLICY_PASSIVE : PHASER_POLICY_DEFAULT};
    stamps = map_shared((TEAM + 1) * sizeof *stamps);
    run_processes(stamp_each_phase);
}
END_TEST

static void reduce_each_size(int index)
{
    static const int counts[] = {1, 6, 7, 3000, 200000, 2};
    static int64_t values[200000];
    phaser_t *p;
    phaser_party_t *party = join_the_team(&p);
    for (int phase = 0; phase < (int)(sizeof counts / sizeof *counts); phase++) {
        for (int i = 0; i < counts[phase]; i++)
            values[i] = (int64_t)(i + phase) << index;
        REQUIRE(phaser_allreduce(party, values, values, counts[phase], PHASER_INT64, PHASER_SUM) ==
                phase + 1);
        for (int i = 0; i < counts[phase]; i++)
            REQUIRE(values[i] == (int64_t)(i + phase) * ((1 << TEAM) - 1));
    }
    REQUIRE(phaser_allreduce(party, values, values, index, PHASER_INT64, PHASER_SUM) ==
            PHASER_MISMATCH);
    REQUIRE(phaser_leave(party) == 0 && phaser_destroy(p) == 0);
}

START_TEST(reductions_of_every_size_work_by_default)
{
    options = (phaser_options_t){.on_peer_death = (phaser_death_policy_t)_i};
    run_processes(reduce_each_size);
}
END_TEST

static void produce(int unused)
{
    (void)unused;
    phaser_t *p = open_phaser(0, NULL);
    phaser_party_t *party = join(p, PHASER_SIGNAL_ONLY);
    report_ready();
    for (int i = 0; i < PHASES; i++) {
        stamps[i % 4] = i;
        REQUIRE(phaser_signal(party) == i);
    }
    REQUIRE(phaser_leave(party) == 0); /* and exits without detaching */
}

START_TEST(a_producer_keeps_to_the_lead_that_the_creator_set)
{
    stamps = map_shared(4 * sizeof *stamps);
    phaser_t *p = open_phaser(0, &(phaser_options_t){.max_lead = 2});
    phaser_party_t *party = join(p, PHASER_WAIT_ONLY);
    pid_t producer = spawn_until_ready(produce, 0);
    for (int i = 0; i < PHASES; i++)
        REQUIRE(phaser_wait(party) == i + 1 && stamps[i % 4] == i);
    ck_assert_int_eq(phaser_wait(party), PHASER_TERMINATED);
    expect_success(producer);
    phaser_destroy(p);
}
END_TEST

static void wait_for_the_end(int unused)
{
    (void)unused;
    phaser_t *p = open_phaser(0, NULL);
    phaser_termination_t end;
    REQUIRE(phaser_arrive_and_await(p) == PHASER_TERMINATED);
    REQUIRE(phaser_termination(p, &end) == 0 && end.code == 42);
}

START_TEST(waits_time_out_are_cancelled_and_end_with_the_phaser)
{
    phaser_t *p = open_phaser(2, NULL);
    pid_t waiter = spawn(wait_for_the_end, 0);
    WAIT_UNTIL(phaser_arrived_parties(p) == 1);
    ck_assert_int_eq(phaser_await_for(p, 0, 0, NULL), PHASER_TIMED_OUT);
    ck_assert_int_eq(phaser_await_for(p, 0, 60000000, NULL), PHASER_TIMED_OUT);
    phaser_cancel_t *cancel;
    ck_assert_int_eq(phaser_cancel_create(&cancel), 0);
    phaser_cancel_request(cancel);
    ck_assert_int_eq(phaser_await_until(p, 0, NULL, cancel), PHASER_CANCELLED);
    phaser_cancel_destroy(cancel);
    phaser_terminate_with(p, 42);
    expect_success(waiter);
    phaser_destroy(p);
}
END_TEST

static void be_late(int unused)
{
    (void)unused;
    REQUIRE(phaser_party_set_name(join(open_phaser(0, NULL), PHASER_SIGNAL_WAIT), "ocean") == 0);
    stay();
}

START_TEST(the_report_names_a_missing_party_of_another_process)
{
    phaser_t *p = open_phaser(0, &(phaser_options_t){.max_reduce_bytes = 1});
    phaser_party_t *party = join(p, PHASER_SIGNAL_WAIT);
    ck_assert_int_eq(phaser_party_set_name(party, "land"), 0);
    pid_t late = spawn_until_ready(be_late, 0);
    ck_assert_int_eq(phaser_signal(party), 0);
    char process[32];
    char report[1024];
    snprintf(process, sizeof process, "process %d", late);
    phaser_describe(p, report, sizeof report);
    ck_assert_msg(strstr(report, test_name + 1) && strstr(report, "ocean") &&
                      strstr(report, process) && !strstr(report, "land"),
                  "%s", report);
    kill_and_reap(late);
    phaser_destroy(p);
}
END_TEST

START_TEST(limits_refuse_the_call_and_leave_the_phaser_working)
{
    phaser_t *p = open_phaser(0, &(phaser_options_t){.max_handles = 2, .max_reduce_bytes = 80});
    phaser_party_t *party = join(p, PHASER_SIGNAL_WAIT);
    phaser_party_t *other = join(p, PHASER_SIGNAL_WAIT);
    phaser_party_t *extra;
    ck_assert_int_eq(phaser_join(p, PHASER_WAIT_ONLY, &extra), PHASER_SEGMENT_FULL);
    ck_assert_int_eq(phaser_leave(other), 0);
    ck_assert_int_eq(phaser_join(p, PHASER_WAIT_ONLY, &extra), 0);
    double x[11] = {0};
    ck_assert_int_eq(phaser_allreduce(party, x, x, 11, PHASER_DOUBLE, PHASER_SUM),
                     PHASER_SEGMENT_FULL);
    ck_assert_int_eq(phaser_allreduce(party, x, x, 10, PHASER_DOUBLE, PHASER_SUM), 2);
    phaser_destroy(p);
}
END_TEST

static void never_notified(int result, void *context)
{
    (void)result, (void)context;
    abort();
}

static void never_combined(void *total, const void *next, int count, void *context)
{
    (void)total, (void)next, (void)count, (void)context;
    abort();
}

START_TEST(what_cannot_cross_processes_is_refused)
{
    phaser_t *p = open_phaser(0, NULL);
    phaser_party_t *party = join(p, PHASER_SIGNAL_WAIT);
    phaser_t *child;
    int x = 0;
    const phaser_reducer_t reducer = {sizeof x, never_combined, NULL};
    ck_assert_int_eq(phaser_create(&child, 1, &(phaser_options_t){.parent = p}), PHASER_INVALID);
    ck_assert_int_eq(phaser_notify(p, 0, never_notified, NULL, NULL), PHASER_UNSUPPORTED);
    ck_assert_int_eq(phaser_allreduce_with(party, &x, &x, 1, &reducer), PHASER_UNSUPPORTED);
    ck_assert_int_eq(phaser_next(party), 1);
    phaser_destroy(p);
}
END_TEST

static void detach_with_a_handle(int signals_first)
{
    phaser_t *p = open_phaser(0, NULL);
    phaser_party_t *party = join(p, PHASER_SIGNAL_WAIT);
    int32_t ten = 10;
    if (signals_first)
        REQUIRE(phaser_contribute(party, &ten, NULL, 1, PHASER_INT32, PHASER_SUM) == 0);
    REQUIRE(phaser_destroy(p) == 0);
}

START_TEST(handles_leave_when_their_process_detaches)
{
    phaser_t *p = open_phaser(0, NULL);
    phaser_party_t *party = join(p, PHASER_SIGNAL_WAIT);
    expect_success(spawn(detach_with_a_handle, _i));
    for (int phase = 0; phase < 2; phase++) {
        int32_t sum = 1;
        ck_assert_int_eq(phaser_allreduce(party, &sum, &sum, 1, PHASER_INT32, PHASER_SUM),
                         phase + 1);
        ck_assert_int_eq(sum, _i && phase == 0 ? 11 : 1);
    }
    ck_assert_int_eq(phaser_registered_parties(p), 1);
    ck_assert_int_eq(phaser_dead_peers(p, NULL, 0), 0);
    phaser_destroy(p);
}
END_TEST

void add_tests(TCase *tests)
{
    use_test_name(tests);
    tcase_add_loop_test(tests, each_phase_runs_one_callback_that_sees_every_write, 0, 2);
    tcase_add_loop_test(tests, reductions_of_every_size_work_by_default, 0, 2);
    tcase_add_test(tests, a_producer_keeps_to_the_lead_that_the_creator_set);
    tcase_add_test(tests, waits_time_out_are_cancelled_and_end_with_the_phaser);
    tcase_add_test(tests, the_report_names_a_missing_party_of_another_process);
    tcase_add_test(tests, limits_refuse_the_call_and_leave_the_phaser_working);
    tcase_add_test(tests, what_cannot_cross_processes_is_refused);
    tcase_add_loop_test(tests, handles_leave_when_their_process_detaches, 0, 2);
}
