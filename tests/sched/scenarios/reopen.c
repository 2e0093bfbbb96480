/* A registration on a child whose parties have all arrived opens it again, in the same phase. */
#include "scenarios/team.h"

enum { RESIDENT, NEWCOMER, ON_ROOT };

static int joined_round;

/* The resident's child is one or two levels down. */
static void create_tree(void)
{
    team_create_empty(3, TIERED, PASSIVE);
    if (any_of(2))
        team.at[RESIDENT] = team.at[NEWCOMER] = team_add_child(team.at[RESIDENT], 0);
    always(phaser_register(team.at[RESIDENT]) == phase_of(0));
    always(phaser_register(team.root) == phase_of(0));
}

static void register_and_arrive(int member)
{
    joined_round = round_of(phaser_register(team.at[member]));
    always(phaser_phase(team.root) == phase_of(joined_round));
    if (joined_round == 0)
        only_arrive(member);
}

static void expect_one_more_party(void)
{
    join_all();
    always(phaser_phase(team.root) == phase_of(1));
    expect_counts(team.root, 2, 2);
    expect_counts(team.at[NEWCOMER], 2, 2);
    if (phaser_parent(team.at[NEWCOMER]) != team.root)
        expect_counts(phaser_parent(team.at[NEWCOMER]), 1, 1);
}

SCENARIO(reopen_races_the_closer_on_its_way_up, 2)
{
    create_tree();
    only_arrive(ON_ROOT);
    spawn(register_and_arrive, NEWCOMER, 1);
    always(phaser_arrive_and_await(team.at[RESIDENT]) == phase_of(1));
    expect_one_more_party();
    team_destroy();
}

SCENARIO(reopen_races_the_last_arrival_at_the_root, 2)
{
    create_tree();
    only_arrive(RESIDENT);
    spawn(register_and_arrive, NEWCOMER, 1);
    only_arrive(ON_ROOT);
    expect_one_more_party();
    sometimes(joined_round == 0);
    sometimes(joined_round == 1);
    team_destroy();
}

static void pass_through(int member)
{
    always(phaser_register(team.at[member]) == phase_of(0));
    always(phaser_arrive_and_deregister(team.at[member]) == phase_of(0));
}

/* The root's own party is still due, so neither newcomer may wait, or see another phase. */
SCENARIO(reopen_by_two_at_once_never_waits_for_the_phase, 2)
{
    create_tree();
    only_arrive(RESIDENT);
    spawn(pass_through, NEWCOMER, 1);
    pass_through(RESIDENT);
    join_all();
    expect_counts(team.at[RESIDENT], 1, 0);
    expect_counts(team.root, 2, 1);
    only_arrive(ON_ROOT);
    always(phaser_phase(team.root) == phase_of(1));
    team_destroy();
}

static void arrive_for_the_newcomer(int member)
{
    int phase = phaser_arrive_and_deregister(team.at[member]);
    always(phase == phase_of(0) || phase == PHASER_NOT_REGISTERED);
    team.result[member] = phase >= 0;
    if (phase >= 0)
        only_arrive(ON_ROOT);
}

SCENARIO(reopen_races_an_arrival_for_the_new_party, 2)
{
    create_tree();
    only_arrive(RESIDENT);
    spawn(arrive_for_the_newcomer, RESIDENT, 1);
    always(phaser_register(team.at[NEWCOMER]) == phase_of(0));
    join_all();
    sometimes(team.result[RESIDENT]);
    always(phaser_phase(team.root) == phase_of(team.result[RESIDENT]));
    always(phaser_arrive(team.at[RESIDENT]) >= 0 && phaser_arrive(team.root) >= 0);
    always(phaser_phase(team.root) == phase_of(team.result[RESIDENT] + 1));
    team_destroy();
}
