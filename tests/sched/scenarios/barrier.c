/* A fixed team that meets: nobody is released early, and nobody is left behind. */
#include "scenarios/team.h"

static void meet_thrice(int member)
{
    meet_twice(member);
    meet(member, 2);
}

SCENARIO(barrier_of_two_sleepers_reuses_its_eventcounts, 2)
{
    team_create(2, FLAT, PASSIVE);
    team_start(meet_thrice);
    team_destroy();
}

SCENARIO(barrier_of_three_sleepers_holds_each_phase, 1)
{
    team_create(3, ANY_SHAPE, PASSIVE);
    team_start(meet_twice);
    team_destroy();
}

SCENARIO(barrier_of_three_spinners_holds_each_phase, 0)
{
    team_create(3, ANY_SHAPE, ADAPTIVE);
    team_start(meet_thrice);
    team_destroy();
}

SCENARIO(barrier_of_four_climbs_three_levels, 0)
{
    team_create_empty(4, FLAT, PASSIVE);
    phaser_t *middle = team_add_child(team.root, 0);
    team.at[0] = team.at[1] = team_add_child(middle, 2);
    team.at[2] = team.at[3] = team_add_child(middle, 2);
    team_start(meet_twice);
    team_destroy();
}

static void meet_until_the_end(int member)
{
    meet_twice(member);
    if (member == 0)
        always(phaser_terminate(team.root) == 0);
    else
        always(phaser_arrive_and_await(team.at[member]) == PHASER_TERMINATED);
}

/* In its tiered form, spinners watch a release word, which never shows termination. */
SCENARIO(barrier_of_spinners_ends_by_termination, 1)
{
    team_create(2, TIERED, ADAPTIVE);
    team_start(meet_until_the_end);
    team_destroy();
}

static void arrive_then_await(int member)
{
    for (int round = 0; round < 2; round++) {
        work(member, round);
        int phase = phaser_arrive(team.at[member]);
        always(phase == phase_of(round));
        always(phaser_await(team.at[member], phase) == phase_of(round + 1));
        expect_all_work(round);
    }
}

SCENARIO(barrier_splits_into_arrive_and_await, 1)
{
    team_create(2, ANY_SHAPE, PASSIVE);
    team_start(arrive_then_await);
    team_destroy();
}

static int advances;

static bool count_advance(int phase, int parties, void *context)
{
    (void)parties, (void)context;
    always(phase == phase_of(advances));
    expect_all_work(advances++);
    return false;
}

static void meet_and_elect(int member)
{
    for (int round = 0; round < 2; round++) {
        bool elected;
        work(member, round);
        always(phaser_arrive_and_elect(team.at[member], &elected) == phase_of(round + 1));
        always(advances == round + 1);
        team.result[member] += elected;
    }
}

SCENARIO(barrier_runs_the_callback_alone_and_once, 1)
{
    phaser_options_t options = PASSIVE;
    options.on_advance = count_advance;
    team_create(3, ANY_SHAPE, options);
    team_start(meet_and_elect);
    team_destroy();
    always(team.result[0] + team.result[1] + team.result[2] == 2);
}

static void watch(int unused)
{
    (void)unused;
    int round = round_of(phaser_phase(team.at[0]));
    if (round > 0)
        expect_all_work(round - 1);
    if (round < 2) {
        always(round_of(phaser_await(team.at[0], phase_of(round))) > round);
        expect_all_work(round);
    }
}

SCENARIO(barrier_releases_a_watcher_that_is_no_party, 1)
{
    team_create(2, ANY_SHAPE, PASSIVE);
    team_start(meet_twice);
    spawn(watch, 0, 2);
    team_destroy();
}
