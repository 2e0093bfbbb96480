/* Parties that come and go while others arrive: no arrival is lost, and the counts stay exact. */
#include "scenarios/team.h"

static void create_lasting(int size, enum shape shape)
{
    phaser_options_t options = PASSIVE;
    options.on_advance = never_terminate;
    team_create_empty(size, shape, options);
}

static void expect_no_parties(void)
{
    join_all();
    for (int member = 0; member < team.size; member++)
        for (phaser_t *p = team.at[member]; p; p = phaser_parent(p))
            always(phaser_registered_parties(p) == 0);
}

/* While a party is registered and has not arrived, the phase stands still. */
static void stay_for_one_phase(int member)
{
    phaser_t *p = team.at[member];
    int round = round_of(phaser_register(p));
    always(phaser_phase(team.root) == phase_of(round));
    always(phaser_arrive_and_await(p) == phase_of(round + 1));
    always(phaser_arrive_and_deregister(p) == phase_of(round + 1));
}

static void pass_through(int member)
{
    int phase = phaser_register(team.at[member]);
    always(phase >= 0 && phaser_phase(team.root) == phase);
    always(phaser_arrive_and_deregister(team.at[member]) == phase);
}

static void meet_and_leave(int member)
{
    for (int round = 0; round < 2; round++) {
        work(member, round);
        always(phaser_arrive_and_await(team.at[member]) == phase_of(round + 1));
    }
    always(phaser_arrive_and_deregister(team.at[member]) == phase_of(2));
}

static int resident;

static void join_and_read(int member)
{
    int round = round_of(phaser_register(team.at[member]));
    sometimes(round == 1);
    if (round == 1 || round == 2)
        expect_work(resident, round - 1);
    always(phaser_arrive_and_deregister(team.at[member]) == phase_of(round));
}

SCENARIO(register_during_an_advance_joins_the_next_phase, 2)
{
    create_lasting(3, TIERED);
    resident = 2 * (int)any_of(2); /* each of the two is on the child or on the root */
    always(phaser_register(team.at[resident]) == phase_of(0));
    spawn(meet_and_leave, resident, 0);
    spawn(join_and_read, 2 * (int)any_of(2), 1);
    expect_no_parties();
    team_destroy();
}

static void join_and_read_after_one_phase(int member)
{
    int round = round_of(phaser_register(team.at[member]));
    sometimes(round == 1);
    if (round == 1)
        expect_work(2, 0);
}

/* Nothing writes to the child in between, so only the root can order the two. */
SCENARIO(register_on_a_lagging_child_sees_the_phase_before, 2)
{
    team_create(3, TIERED, PASSIVE);
    always(phaser_bulk_arrive(team.at[0], 2) == phase_of(0));
    spawn(join_and_read_after_one_phase, 0, 1);
    only_arrive(2);
    team_destroy();
}

SCENARIO(register_races_to_fill_and_empty_a_child, 2)
{
    create_lasting(3, TIERED);
    spawn(stay_for_one_phase, 0, 0);
    spawn(any_of(2) ? stay_for_one_phase : pass_through, 1, 1);
    expect_no_parties();
    team_destroy();
}

SCENARIO(register_races_down_a_chain_of_children, 1)
{
    create_lasting(3, TIERED);
    team.at[2] = team.at[0];
    team.at[0] = team.at[1] = team_add_child(team.at[0], 0);
    team_start(any_of(2) ? stay_for_one_phase : pass_through);
    expect_no_parties();
    team_destroy();
}

static void leave(int member)
{
    work(member, 0);
    always(phaser_arrive_and_deregister(team.at[member]) == phase_of(0));
}

static void stay_behind(int member)
{
    meet(member, 0);
    always(phaser_registered_parties(team.root) == 1);
    always(phaser_arrive_and_await(team.at[member]) == phase_of(2));
}

SCENARIO(register_departures_complete_the_phase, 2)
{
    team_create(3, ANY_SHAPE, PASSIVE);
    spawn(leave, 0, 0);
    spawn(leave, 1, 1);
    stay_behind(2);
    team_destroy();
}

static void register_if_alive(int member)
{
    int phase = phaser_register(team.at[member]);
    sometimes(phase == PHASER_TERMINATED);
    if (phase != PHASER_TERMINATED) {
        always(phase == phase_of(0) && !phaser_is_terminated(team.root));
        leave(member);
    }
}

SCENARIO(register_races_the_last_departure, 2)
{
    team_create_empty(3, ANY_SHAPE, PASSIVE);
    always(phaser_register(team.at[0]) == phase_of(0));
    spawn(leave, 0, 0);
    spawn(register_if_alive, 1, 1);
    join_all();
    expect_ending(PHASER_REASON_NO_PARTIES, 0);
    team_destroy();
}

/* Parties are counts, so this thread may arrive for the party that a rival has just registered. */
static void arrive_for_the_newcomer(int member)
{
    int phase = phaser_arrive(team.at[member]);
    sometimes(phase >= 0);
    always(phase == phase_of(0) || phase == PHASER_NOT_REGISTERED);
    team.result[member] = phase >= 0;
}

static void only_register(int member)
{
    always(phaser_register(team.at[member]) == phase_of(0));
}

SCENARIO(register_publishes_a_child_after_its_parent, 2)
{
    team_create_empty(3, TIERED, PASSIVE);
    spawn(only_register, 0, 0);
    spawn(arrive_for_the_newcomer, 1, 1);
    join_all();
    always(phaser_phase(team.root) == phase_of(team.result[1]));
    team_destroy();
}

static void make_a_child_and_pass(int member)
{
    phaser_t *child;
    always(phaser_create(&child, 1, &(phaser_options_t){.parent = team.at[member]}) == 0);
    always(phaser_arrive_and_deregister(child) >= 0);
    always(phaser_destroy(child) == 0);
}

SCENARIO(register_a_new_child_while_the_tree_runs, 1)
{
    create_lasting(3, ANY_SHAPE);
    always(phaser_register(team.at[0]) == phase_of(0));
    spawn(meet_and_leave, 0, 0);
    spawn(make_a_child_and_pass, 1, 1);
    spawn(make_a_child_and_pass, 2, 2);
    expect_no_parties();
    team_destroy();
}

static _Atomic uint32_t advancing, may_finish;
static int advances;

static bool hold_the_first_advance(int phase, int parties, void *context)
{
    (void)parties, (void)context;
    if (phase == phase_of(0)) {
        event_set(&advancing);
        event_await(&may_finish);
    }
    advances++;
    return false;
}

static bool finish_the_advance(void *context)
{
    (void)context;
    event_set(&may_finish);
    return false;
}

static void reserve_a_place(int member)
{
    bool by_handle = any_of(2);
    rely_on_timers();
    event_await(&advancing);
    phaser_t *p = team.at[member];
    int phase =
        by_handle ? phaser_join(p, PHASER_SIGNAL_WAIT, &team.handle[member]) : phaser_register(p);
    always(phase == phase_of(1) && advances == 1);
    always((by_handle ? phaser_next(team.handle[member]) : phaser_arrive_and_await(p)) ==
           phase_of(2));
}

/* The advance ends only once the newcomer waits, and the resident then arrives again at once. */
SCENARIO(register_reservation_holds_the_very_next_phase, 1)
{
    phaser_options_t options = PASSIVE;
    options.on_advance = hold_the_first_advance;
    options.progress = finish_the_advance;
    team_create_empty(2, ANY_SHAPE, options);
    int first = (int)any_of(2);
    always(phaser_register(team.at[first]) == phase_of(0));
    spawn(reserve_a_place, 1 - first, 1);
    only_arrive(first);
    always(phaser_arrive(team.at[first]) == phase_of(1));
    team_destroy();
}

static bool register_from_inside(int phase, int parties, void *context)
{
    (void)parties, (void)context;
    if (phase == phase_of(0))
        always(phaser_bulk_register(team.at[0], 2) == PHASER_DEADLOCK);
    return false;
}

SCENARIO(register_cancelled_reservation_leaves_a_rival_its_own, 1)
{
    phaser_options_t options = PASSIVE;
    options.on_advance = register_from_inside;
    team_create_empty(2, ANY_SHAPE, options);
    always(phaser_register(team.root) == phase_of(0));
    spawn(pass_through, 0, 1);
    rely_on_timers();
    meet_and_leave(1);
    expect_no_parties();
    team_destroy();
}
