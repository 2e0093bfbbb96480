/* The table that PHASER_STATS prints at exit. */
#include "scenario.h"

#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

#define TABLE "libphaser: statistics of process"

static phaser_t *survivor; /* still there at exit */

static const char *count(void (*scenario)(void))
{
    return run_scenario("PHASER_STATS", "1", scenario);
}

static void run_phases(phaser_t *p, int phases)
{
    while (phases-- > 0)
        phaser_arrive(p);
}

static void keep_one_and_destroy_one(void)
{
    notes[0] = gettid();
    survivor = make("kept", 1, NULL);
    run_phases(survivor, 5);
    phaser_t *p = make("destroyed\n", 0, NULL);
    phaser_party_t *late = join_as(p, PHASER_SIGNAL_WAIT, "late %s");
    phaser_await_for(p, 0, MILLISECOND, NULL);
    phaser_next(late);
    phaser_destroy(p);
    phaser_destroy(make("unused", 1, NULL));
}

START_TEST(it_covers_live_and_destroyed_phasers_with_the_most_waiting_first)
{
    const char *output = count(keep_one_and_destroy_one);
    ASSERT_OCCURS(output, 1, TABLE " %d [", notes[0]);
    ASSERT_OCCURS(output, 1, "]\nphaser \"destroyed\\x0a\": 1 phase, 1 wait, ");
    ASSERT_OCCURS(output, 1, "spun 0, yielded 0, slept 0, gave up 1\n");
    ASSERT_OCCURS(output, 1, "s  \"late %%s\", thread %d\n", notes[0]);
    ASSERT_OCCURS(output, 1, "phaser \"kept\": 5 phases, 0 waits\n");
    ASSERT_OCCURS(output, 1, " 5        0 ns  anonymous, thread %d\n", notes[0]);
    ASSERT_OCCURS(output, 0, "unused");
}
END_TEST

static void count_by_option(void)
{
    ck_assert_int_eq(phaser_create(&survivor, 1, &(phaser_options_t){.statistics = true}), 0);
    run_phases(survivor, 1);
}

START_TEST(the_option_alone_prints_nothing)
{
    ck_assert_str_eq(run_scenario("PHASER_STATS", "0", count_by_option), "");
}
END_TEST

static void make_many(int index, void *unused)
{
    (void)index, (void)unused;
    for (int i = 0; i < 500; i++) {
        phaser_t *p = make(i % 2 ? NULL : "step", 1, NULL);
        run_phases(p, 2);
        phaser_destroy(p);
    }
}

static void make_many_and_then_a_slow_one(void)
{
    run_team(4, make_many, NULL);
    survivor = make("slow", 1, NULL);
    phaser_await_for(survivor, 0, MILLISECOND, NULL);
}

START_TEST(many_phasers_are_summed_and_a_slow_one_still_gets_its_place)
{
    const char *output = count(make_many_and_then_a_slow_one);
    ASSERT_OCCURS(output, 32, "\nphaser ");
    ASSERT_OCCURS(output, 1, "phaser \"slow\": 0 phases, 1 wait");
    ASSERT_OCCURS(output, 1, "\n1969 other phasers: 3938 phases");
}
END_TEST

static void repeat_one_name_with_many_parties(void)
{
    for (int round = 0; round < 3; round++) {
        phaser_t *p = make("step", 1, NULL);
        for (int i = 0; i < 20; i++) {
            phaser_party_t *party = join_as(p, PHASER_SIGNAL_WAIT, formatted("party %d", i));
            phaser_await_for(p, phaser_arrive(p), round == 2 && i == 19 ? MILLISECOND : 0, NULL);
            phaser_next(party);
            phaser_leave(party);
        }
        phaser_destroy(p);
    }
}

START_TEST(phasers_and_parties_of_one_name_share_a_row)
{
    const char *output = count(repeat_one_name_with_many_parties);
    ASSERT_OCCURS(output, 1, "phaser \"step\" (3 of this name): 60 phases");
    ASSERT_OCCURS(output, 15, " 3        0 ns  \"party ");
    ASSERT_OCCURS(output, 1, "s  \"party 19\"");
    ASSERT_OCCURS(output, 1, " 12        0 ns  other parties");
}
END_TEST

static void fork_twice(void)
{
    phaser_t *gone = make("gone", 1, NULL);
    run_phases(gone, 1);
    phaser_destroy(gone);
    survivor = make("inherited", 1, NULL);
    run_phases(survivor, 7);
    for (int phases = 0; phases <= 2; phases += 2) {
        pid_t child = fork();
        if (child == 0) {
            run_phases(survivor, phases);
            exit(EXIT_SUCCESS);
        }
        int status = -1;
        waitpid(child, &status, 0);
        notes[0] |= status;
    }
}

START_TEST(a_forked_child_reports_only_what_it_did_itself)
{
    const char *output = count(fork_twice);
    ck_assert_int_eq(notes[0], 0);
    ASSERT_OCCURS(output, 2, TABLE);
    ASSERT_OCCURS(output, 1, "\"gone\"");
    ASSERT_OCCURS(output, 1, "\"inherited\": 7 phases");
    ASSERT_OCCURS(output, 1, "\"inherited\": 2 phases");
}
END_TEST

void add_tests(TCase *tests)
{
    tcase_add_test(tests, it_covers_live_and_destroyed_phasers_with_the_most_waiting_first);
    tcase_add_test(tests, the_option_alone_prints_nothing);
    tcase_add_test(tests, many_phasers_are_summed_and_a_slow_one_still_gets_its_place);
    tcase_add_test(tests, phasers_and_parties_of_one_name_share_a_row);
    tcase_add_test(tests, a_forked_child_reports_only_what_it_did_itself);
}
