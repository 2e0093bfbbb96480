/* Hidden tiers of several levels, under real threads. Most other tests also run with them forced.
 */
#include "core/fixture.h"

#include <stdatomic.h>
#include <stdlib.h>

enum { THREADS = 21, PHASES = 150, SETTLED = 2 /* phases before there are tiers */ };

static phaser_t *root;
static int stamps[2][THREADS];
static _Atomic int arrivals[PHASES];
static _Atomic int elections[PHASES];

static phaser_t *new_forced_root(int parties, const char *setting)
{
    setenv("PHASER_TIERS", setting, 1);
    return new_root(parties);
}

static void run_phases(phaser_t *p, int phases)
{
    for (int phase = 0; phase < phases; phase++)
        REQUIRE(phaser_bulk_arrive(p, phaser_registered_parties(p)) >= 0);
}

START_TEST(the_setting_forces_or_forbids_them)
{
    static const char *const settings[] = {" Always ", "NEVER", "auto"};
    phaser_t *p = new_forced_root(100, settings[_i]);
    run_phases(p, SETTLED);
    ck_assert_int_eq(tiered_parties_of(p), _i == 0 ? 100 : 0); /* one thread uses few CPUs */
    destroy(p);
}
END_TEST

START_TEST(the_largest_tiers_count_each_arrival)
{
    enum { LARGEST = 2048 };
    phaser_t *p = new_forced_root(LARGEST, "always");
    run_phases(p, SETTLED);
    ck_assert_int_eq(tiered_parties_of(p), LARGEST);
    for (int arrived = 0; arrived < LARGEST; arrived++)
        REQUIRE(phaser_arrived_parties(p) == arrived && phaser_arrive(p) == SETTLED);
    ASSERT_COUNTS(p, SETTLED + 1, LARGEST, LARGEST);
    ck_assert_int_eq(phaser_register(p), SETTLED + 1);
    run_phases(p, SETTLED);
    ck_assert_int_eq(tiered_parties_of(p), 0);
    destroy(p);
}
END_TEST
END_TEST

/* Now and then, one thread also registers a party and takes it away again. */
static void meet_and_check(int index, void *unused)
{
    (void)unused;
    for (int phase = 0; phase < PHASES; phase++) {
        if (phase % 7 == 0 && phase % THREADS == index)
            REQUIRE(phaser_register(root) == phase && phaser_arrive_and_deregister(root) == phase);
        bool elected;
        stamps[phase & 1][index] = phase;
        REQUIRE(phaser_arrive_and_elect(root, &elected) == phase + 1);
        elections[phase] += elected;
        for (int other = 0; other < THREADS; other++)
            REQUIRE(stamps[phase & 1][other] == phase);
    }
}

START_TEST(a_changing_team_meets_and_elects_one)
{
    root = new_forced_root(THREADS, "always");
    run_jostled_team(THREADS, meet_and_check, NULL);
    for (int phase = 0; phase < PHASES; phase++)
        ck_assert_int_eq(elections[phase], 1);
    ck_assert_int_eq(tiered_parties_of(root), THREADS);
    destroy(root);
}
END_TEST

static void arrive_without_pause(int index, void *unused)
{
    (void)index, (void)unused;
    for (int i = 0; i < PHASES; i++) {
        int phase = phaser_arrive(root);
        REQUIRE(phase >= 0 && phase < PHASES);
        arrivals[phase]++;
    }
}

START_TEST(arrivals_beyond_the_count_go_to_the_next_phase)
{
    root = new_forced_root(THREADS, "always");
    run_jostled_team(THREADS, arrive_without_pause, NULL);
    for (int phase = 0; phase < PHASES; phase++)
        ck_assert_int_eq(arrivals[phase], THREADS);
    ck_assert_int_eq(tiered_parties_of(root), THREADS);
    destroy(root);
}
END_TEST

void add_tests(TCase *tests)
{
    tcase_add_loop_test(tests, the_setting_forces_or_forbids_them, 0, 3);
    tcase_add_test(tests, the_largest_tiers_count_each_arrival);
    tcase_add_test(tests, a_changing_team_meets_and_elects_one);
    tcase_add_test(tests, arrivals_beyond_the_count_go_to_the_next_phase);
}
