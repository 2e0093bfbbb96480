/* Threads of different real-time priority on one CPU. A yield never reaches a lower priority, so a
 * wait that did not end in a sleep would hang. RLIMIT_RTTIME ends such a run, to spare the machine.
 */
#include "support/test.h"

#include <phaser.h>

#include <stdio.h>
#include <sys/resource.h>

enum { TEAM = 3, LAPS = 20, MOST_US_AWAKE = 2000000 };

struct race {
    phaser_t *phasers[LAPS];
    _Atomic int wrong;
};

static bool set_priority(int priority)
{
    return pthread_setschedparam(pthread_self(), priority ? SCHED_FIFO : SCHED_OTHER,
                                 &(struct sched_param){.sched_priority = priority}) == 0;
}

static bool go_on(int phase, int parties, void *context)
{
    (void)phase, (void)parties, (void)context;
    return false;
}

/* The lowest priority arrives last, and its wake hands the CPU to the highest, which then destroys
 * the phaser while the lowest is still inside. */
static void run_laps(int index, void *context)
{
    struct race *race = context;
    race->wrong += !set_priority(1 + index);
    for (int lap = 0; lap < LAPS; lap++) {
        phaser_t *p = race->phasers[lap];
        race->wrong += phaser_arrive_and_await(p) != 1;
        race->wrong += phaser_register(p) != 1 || phaser_arrive_and_deregister(p) != 1;
        race->wrong += phaser_await_for(p, phaser_arrive(p), INT64_MAX, NULL) != 2;
        race->wrong += phaser_arrive_and_await(p) != 3;
        if (index == TEAM - 1)
            race->wrong += phaser_destroy(p) != 0;
    }
}

static const phaser_options_t styles[] = {
    {.wait_policy = PHASER_POLICY_ADAPTIVE},
    {.wait_policy = PHASER_POLICY_ADAPTIVE, .on_advance = go_on},
    {.wait_policy = PHASER_POLICY_PASSIVE},
    {.wait_policy = PHASER_POLICY_ACTIVE, .spin_ns = 100000},
};

START_TEST(a_high_priority_waiter_lets_a_low_priority_party_run)
{
    if (!set_priority(TEAM) || !set_priority(0)) {
        puts("SKIPPED: real-time priorities are not permitted here");
        return;
    }
    struct rlimit limit;
    getrlimit(RLIMIT_RTTIME, &limit);
    limit.rlim_cur = limit.rlim_max =
        limit.rlim_max < MOST_US_AWAKE ? limit.rlim_max : MOST_US_AWAKE;
    ck_assert_int_eq(setrlimit(RLIMIT_RTTIME, &limit), 0);
    cpu_set_t one = {0};
    CPU_SET((size_t)sched_getcpu(), &one);
    ck_assert_int_eq(sched_setaffinity(0, sizeof one, &one), 0);

    struct race race = {.wrong = 0};
    for (int lap = 0; lap < LAPS; lap++)
        ck_assert_int_eq(phaser_create(&race.phasers[lap], TEAM, &styles[_i]), 0);
    run_team(TEAM, run_laps, &race);
    ck_assert_int_eq(race.wrong, 0);
}
END_TEST

void add_tests(TCase *tests)
{
    tcase_add_loop_test(tests, a_high_priority_waiter_lets_a_low_priority_party_run, 0,
                        sizeof styles / sizeof *styles);
}
