/* Exactly one of a phase's candidates is elected, whoever completes the phase. */
#include "scenarios/team.h"

static void stand(int member, int round)
{
    bool elected;
    always(phaser_arrive_and_elect(team.at[member], &elected) == phase_of(round + 1));
    team.result[member] += elected << 8 * round;
}

static void stand_once(int member)
{
    stand(member, 0);
}

static void stand_twice(int member)
{
    stand(member, 0);
    stand(member, 1);
}

SCENARIO(elect_one_when_a_leaver_or_a_plain_arrival_is_last, 1)
{
    team_create(3, ANY_SHAPE, PASSIVE);
    bool leaves = any_of(2);
    spawn(leaves ? stand_twice : stand_once, 1, 1);
    spawn(leaves ? stand_twice : stand_once, 2, 2);
    always((leaves ? phaser_arrive_and_deregister : phaser_arrive)(team.at[0]) == phase_of(0));
    team_destroy();
    always(team.result[1] + team.result[2] == (leaves ? 0x101 : 1));
}

static void signal_twice(int member)
{
    always(phaser_signal(team.handle[member]) == phase_of(0));
    always(phaser_signal(team.handle[member]) == phase_of(1));
}

SCENARIO(elect_one_when_a_delivered_signal_is_last, 2)
{
    team_create_empty(2, ANY_SHAPE, PASSIVE);
    team_join(0, PHASER_SIGNAL_ONLY);
    always(phaser_register(team.root) == phase_of(0));
    spawn(signal_twice, 0, 1);
    stand_twice(1);
    team_destroy();
    always(team.result[1] == 0x101);
}

static void register_and_stand(int member)
{
    if (phaser_register(team.at[member]) == phase_of(0)) {
        stand(member, 0);
        always(team.result[member] == 1);
    }
}

/* The last arrival has seen no candidate, and its word comes back to the value that it read. */
SCENARIO(elect_a_candidate_that_reopens_a_child, 2)
{
    team_create(2, TIERED, PASSIVE);
    only_arrive(0);
    spawn(register_and_stand, 0, 1);
    only_arrive(1);
    team_destroy();
    sometimes(team.result[0] == 1);
}

static void stand_and_then_arrive(int member)
{
    stand(member, 0);
    always(phaser_arrive(team.at[member]) == phase_of(1));
}

static void pass_and_then_arrive(int member)
{
    always(phaser_arrive_and_await(team.at[member]) == phase_of(1));
    always(phaser_arrive(team.at[member]) == phase_of(1));
}

/* The second phase's candidate guesses the first's word, whose election may still be open. */
SCENARIO(elect_one_although_the_next_phase_has_a_candidate_already, 1)
{
    team_create(3, FLAT, PASSIVE);
    spawn(stand_and_then_arrive, 1, 1);
    spawn(pass_and_then_arrive, 2, 2);
    always(phaser_arrive_and_await(team.at[0]) == phase_of(1));
    stand(0, 1);
    team_destroy();
    always(team.result[1] == 1 && team.result[0] == 0x100);
}
