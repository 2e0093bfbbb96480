/* The first handle or child splits a block, while anonymous parties are using it. */
#include "scenarios/team.h"

static int joined_round;

/* Splits the root's block by joining it, or by giving it a child. */
static void join_and_leave(int by_child)
{
    phaser_t *p = by_child ? team_add_child(team.root, 0) : team.root;
    phaser_party_t *party;
    int phase = phaser_join(p, PHASER_SIGNAL_WAIT, &party);
    if (phase == PHASER_TERMINATED)
        return;
    joined_round = round_of(phase);
    sometimes(joined_round == 1);
    if (joined_round > 0)
        expect_all_work(joined_round - 1);
    always(phaser_leave(party) == 0);
}

SCENARIO(split_races_arrivals_and_sleepers, 1)
{
    phaser_options_t options = any_of(2) ? ADAPTIVE : PASSIVE;
    options.on_advance = any_of(2) ? never_terminate : NULL;
    team_create(2, FLAT, options);
    team_start(meet_once);
    join_and_leave(false);
    join_all();
    expect_counts(team.root, 2, 2);
    team_destroy();
}

SCENARIO(split_races_an_advance, 2)
{
    phaser_options_t options = PASSIVE;
    options.on_advance = any_of(2) ? never_terminate : NULL;
    team_create(1, FLAT, options);
    spawn(join_and_leave, (int)any_of(2), 1);
    meet_twice(0);
    join_all();
    expect_counts(team.root, 1, 1);
    team_destroy();
}

static void register_two(int member)
{
    always(phaser_bulk_register(team.at[member], 2) == phase_of(0));
    only_arrive(member);
}

static void join(int member)
{
    team_join(member, PHASER_SIGNAL_WAIT);
}

SCENARIO(split_races_a_registration_and_another_split, 1)
{
    team_create_empty(3, ANY_SHAPE, PASSIVE);
    phaser_t *p = team.at[0];
    team.at[2] = p;
    spawn(register_two, 0, 1);
    spawn(join, 1, 2);
    if (any_of(2))
        join(2);
    join_all();
    int handles = team.handle[2] ? 2 : 1;
    expect_counts(p, 2 + handles, 1 + handles);
    always(phaser_arrive(p) == phase_of(0) && phaser_arrive(p) == PHASER_NOT_REGISTERED);
    team_destroy();
}

static void wait_for_the_end(int member)
{
    always(phaser_arrive_and_await(team.at[member]) == PHASER_TERMINATED);
}

static void join_if_alive(int member)
{
    int phase = phaser_join(team.at[member], PHASER_SIGNAL_WAIT, &team.handle[member]);
    always(phase == phase_of(0) || phase == PHASER_TERMINATED);
}

SCENARIO(split_races_termination, 2)
{
    team_create(2, FLAT, PASSIVE);
    spawn(wait_for_the_end, 0, 1);
    spawn(join_if_alive, 1, 2);
    always(phaser_terminate(team.root) == 0);
    join_all();
    expect_ending(PHASER_REASON_REQUESTED, 0);
    team_destroy();
}

static void arrive_astray(int member)
{
    int phase = phaser_arrive(team.at[member]);
    always(phase == phase_of(0) || phase == PHASER_NOT_REGISTERED);
    team.result[member] = phase >= 0;
}

/* Two threads arrive for one anonymous party, beside a handle or a child that has not arrived. */
SCENARIO(split_lets_no_stray_arrival_stand_in_for_another_party, 2)
{
    team_create_empty(3, FLAT, PASSIVE);
    always(phaser_register(team.root) == phase_of(0));
    team.at[2] = any_of(2) ? team_add_child(team.root, 0) : team.root;
    team_join(2, PHASER_SIGNAL_WAIT);
    spawn(arrive_astray, 0, 1);
    arrive_astray(1);
    join_all();
    always(team.result[0] + team.result[1] == 1);
    always(phaser_phase(team.root) == phase_of(0));
    always(phaser_next(team.handle[2]) == phase_of(1));
    team_destroy();
}

static void register_one(int member)
{
    always(phaser_register(team.at[member]) == phase_of(0));
}

/* An anonymous party can be used as soon as its count shows, by a thread that knows no more. */
SCENARIO(split_offers_an_anonymous_party_only_once_it_is_registered, 2)
{
    team_create_empty(3, ANY_SHAPE, PASSIVE);
    team.at[2] = team.at[0];
    team_join(2, PHASER_SIGNAL_WAIT);
    always(phaser_register(team.root) == phase_of(0));
    always(phaser_arrive(team.root) == phase_of(0));
    spawn(register_one, 0, 1);
    spawn(arrive_astray, 1, 2);
    join_all();
    sometimes(team.result[1]);
    always(phaser_phase(team.root) == phase_of(0));
    always(phaser_unarrived_parties(team.at[0]) == 2 - team.result[1]);
    team_destroy();
}

static void arrive_in_any_phase(int member)
{
    int phase = phaser_arrive(team.at[member]);
    always(phase >= 0 || phase == PHASER_NOT_REGISTERED);
    team.result[member] += phase >= 0;
}

/* The stray arrival is ordered with nothing, so it may meet the anonymous word of a later phase. */
SCENARIO(split_lets_no_late_arrival_stand_in_for_a_handle, 3)
{
    team_create_empty(2, FLAT, PASSIVE);
    always(phaser_register(team.root) == phase_of(0));
    team_join(0, PHASER_SIGNAL_WAIT);
    spawn(arrive_in_any_phase, 1, 1);
    arrive_in_any_phase(0);
    always(phaser_next(team.handle[0]) == phase_of(1));
    arrive_in_any_phase(0);
    join_all();
    always(team.result[0] + team.result[1] == 2 && phaser_phase(team.root) == phase_of(1));
    team_destroy();
}

static void join_in_any_phase(int member)
{
    always(phaser_join(team.at[member], PHASER_SIGNAL_WAIT, &team.handle[member]) >= 0);
}

/* The thread that reads the phase may learn it from the copy alone. */
SCENARIO(split_passes_on_the_arrivals_so_far, 2)
{
    team_create(1, FLAT, PASSIVE);
    spawn(only_arrive, 0, 1);
    spawn(join_in_any_phase, 0, 2);
    bool advanced = phaser_phase(team.root) == phase_of(1);
    sometimes(advanced);
    if (advanced)
        expect_work(0, 0);
    team_destroy();
}

static bool split_the_block(int phase, int parties, void *context)
{
    (void)phase, (void)parties, (void)context;
    always(phaser_register(team.root) < 0);
    return false;
}

static void terminate(int unused)
{
    (void)unused;
    always(phaser_terminate(team.root) == 0);
}

/* The advancer follows the state to its new word, and may find the termination only there. */
SCENARIO(split_during_an_advance_races_termination, 2)
{
    phaser_options_t options = PASSIVE;
    options.on_advance = split_the_block;
    team_create(1, FLAT, options);
    spawn(terminate, 0, 1);
    int result = phaser_arrive_and_await(team.root);
    always(result == phase_of(1) || result == PHASER_TERMINATED);
    join_all();
    expect_ending(PHASER_REASON_REQUESTED, result >= 0);
    team_destroy();
}
