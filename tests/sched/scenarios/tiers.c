/* Hidden tiers change nothing that a user can see, even while they are made and replaced. Most
 * other scenarios also have a tiered form; these are the races that only tiers have. */
#include "scenarios/team.h"

enum { TWO_LEAVES = 6, TWO_LEVELS = 17 }; /* parties */

static void arrive_many(int count, int round)
{
    for (int i = 0; i < count; i++)
        always(phaser_arrive(team.root) == phase_of(round));
}

/* A root with tiers for `parties`, of which all but `unarrived` have arrived. */
static void create_tiered(int size, int parties, int unarrived, phaser_options_t options)
{
    explore_choices(false);
    force_tiers();
    team_create_empty(size, FLAT, options);
    always(phaser_bulk_register(team.root, parties) == phase_of(0));
    team_reshape(team.root);
    always(team_tiered_parties(team.root) == parties);
    arrive_many(parties - unarrived, 0);
    explore_choices(true);
}

static void meet_for_two(int member)
{
    for (int round = 0; round < 2; round++) {
        always(phaser_arrive(team.root) == phase_of(round));
        meet(member, round);
    }
}

SCENARIO(tiers_give_each_arrival_a_place, 0)
{
    create_tiered(3, TWO_LEAVES, TWO_LEAVES, PASSIVE);
    team_start(meet_for_two);
    team_destroy();
}

static void meet_or_leave(int member)
{
    work(member, 0);
    if (member == 0)
        always(phaser_arrive_and_deregister(team.root) == phase_of(0));
    else
        meet(member, 0);
}

SCENARIO(tiers_lose_a_party_at_every_level, 1)
{
    create_tiered(3, TWO_LEVELS, 3, PASSIVE);
    team_start(meet_or_leave);
    join_all();
    explore_choices(false);
    for (int round = 1; round < 4; round++) {
        expect_counts(team.root, TWO_LEVELS - 1, TWO_LEVELS - 1);
        arrive_many(TWO_LEVELS - 1, round);
    }
    team_destroy();
}

static void arrive_twice(int member)
{
    for (int i = 0; i < 2; i++)
        team.result[member] += round_of(phaser_arrive(team.root));
}

/* As on a pthread barrier that more threads use than it counts. The second variant gets its tiers
 * in the middle of this. */
SCENARIO(tiers_refuse_no_arrival_that_comes_after_the_last, 1)
{
    force_tiers();
    bool starts_with_tiers = any_of(2);
    if (starts_with_tiers) {
        create_tiered(3, 2, 2, PASSIVE);
    } else {
        team_create(2, FLAT, PASSIVE);
        team.size = 3;
    }
    team_start(arrive_twice);
    join_all();
    always(team.result[0] + team.result[1] + team.result[2] == 2 * (0 + 1 + 2));
    always(phaser_phase(team.root) == phase_of(3));
    sometimes(!starts_with_tiers && team_tiered_parties(team.root) == 2);
    team_destroy();
}

static void arrive_once(int member)
{
    team.result[member] = phaser_arrive(team.root);
}

SCENARIO(tiers_refuse_an_arrival_in_place_of_a_handle, 2)
{
    create_tiered(2, TWO_LEAVES, 1, PASSIVE);
    team_join(0, PHASER_SIGNAL_WAIT);
    team_start(arrive_once);
    join_all();
    always((team.result[0] == PHASER_NOT_REGISTERED) != (team.result[1] == PHASER_NOT_REGISTERED));
    expect_counts(team.root, TWO_LEAVES + 1, 1);
    team_destroy();
}

static void arrive_in_bulk(int count)
{
    team.result[0] = phaser_bulk_arrive(team.root, count);
}

/* Five places are free, in two leaves. Whoever comes second finds too few. */
SCENARIO(tiers_take_a_bulk_arrival_whole_or_not_at_all, 2)
{
    create_tiered(2, TWO_LEAVES, 5, PASSIVE);
    int bulk = any_of(2) ? 5 : 4;
    spawn(arrive_in_bulk, bulk, 0);
    spawn(arrive_once, 1, 1);
    join_all();
    bool refused = team.result[0] == PHASER_NOT_REGISTERED;
    always(refused ? bulk == 5 : team.result[0] == phase_of(0));
    always(team.result[1] == phase_of(bulk == 5 && !refused));
    expect_counts(team.root, TWO_LEAVES, refused ? 4 : TWO_LEAVES - (bulk == 5));
    sometimes(refused);
    sometimes(bulk == 5 && !refused);
    team_destroy();
}

/* With on_advance, an arrival that finds no place is refused at once. */
SCENARIO(tiers_take_a_bulk_arrival_without_hiding_a_place, 2)
{
    phaser_options_t options = PASSIVE;
    options.on_advance = never_terminate;
    create_tiered(2, TWO_LEAVES, 5, options);
    spawn(arrive_in_bulk, 4, 0);
    spawn(arrive_once, 1, 1);
    team_destroy();
    always(team.result[0] == phase_of(0) && team.result[1] == phase_of(0));
}

static void count_arrivals(int before)
{
    for (int look = 0; look < 2; look++) {
        int arrived = phaser_arrived_parties(team.root);
        always(arrived >= before && arrived < TWO_LEVELS);
        before = arrived;
    }
}

/* The fourth arrival closes a leaf, and the sixteenth a counter above four leaves. */
SCENARIO(tiers_count_arrivals_on_their_way_up, 2)
{
    int before = any_of(2) ? 3 : 15;
    create_tiered(1, TWO_LEVELS, TWO_LEVELS - before, PASSIVE);
    spawn(arrive_once, 0, 0);
    count_arrivals(before);
    join_all();
    expect_counts(team.root, TWO_LEVELS, TWO_LEVELS - before - 1);
    team_destroy();
}

SCENARIO(tiers_count_none_unarrived_only_in_a_closed_phase, 2)
{
    create_tiered(1, 2, 1, PASSIVE);
    spawn(arrive_once, 0, 0);
    if (phaser_unarrived_parties(team.root) == 0)
        always(phaser_register(team.root) == phase_of(1));
    team_destroy();
}

/* The arrival has synchronised with nothing since before the phase in which they were rebuilt. */
SCENARIO(tiers_that_are_new_send_no_arrival_to_an_old_phase, 2)
{
    create_tiered(1, 2, 2, PASSIVE);
    explore_choices(false);
    always(phaser_register(team.root) == phase_of(0));
    arrive_many(2, 0);
    spawn(arrive_once, 0, 2);
    arrive_many(1, 0);
    arrive_many(3, 1);
    always(team_tiered_parties(team.root) == 3);
    explore_choices(true);
    join_all();
    always(team.result[0] == phase_of(2));
    expect_counts(team.root, 3, 2);
    team_destroy();
}

/* A handle that has no leaf arrives at the root, while others wait in an open counter. */
SCENARIO(tiers_count_a_handle_beside_them, 0)
{
    create_tiered(1, TWO_LEVELS, TWO_LEVELS - 5, PASSIVE);
    team_join(0, PHASER_SIGNAL_WAIT);
    always(phaser_signal(team.handle[0]) == phase_of(0));
    expect_counts(team.root, TWO_LEVELS + 1, TWO_LEVELS - 5);
    team_destroy();
}

static void arrive_if_there_is_room(int member)
{
    arrive_once(member);
    always(team.result[member] >= 0 || team.result[member] == PHASER_NOT_REGISTERED);
}

/* Handles outnumber the anonymous parties, and take over their tiers, or larger ones. A slow
 * anonymous arrival must not stand in for one of them. */
SCENARIO(tiers_change_hands_under_a_slow_arrival, 1)
{
    enum { MOST_HANDLES = 5 };
    phaser_party_t *handles[MOST_HANDLES];
    int count = any_of(2) ? 3 : MOST_HANDLES;
    create_tiered(1, 2, 0, PASSIVE);
    explore_choices(false);
    for (int i = 0; i < count; i++)
        always(phaser_join(team.root, PHASER_SIGNAL_WAIT, &handles[i]) == phase_of(1));
    for (int round = 1; round < 3; round++) {
        arrive_many(2, round);
        for (int i = 0; i < count; i++) {
            always(round == 1 || phaser_wait(handles[i]) == phase_of(round));
            if (round == 2 && i == count - 1) {
                explore_choices(true);
                spawn(arrive_if_there_is_room, 0, 1);
            }
            always(phaser_signal(handles[i]) == phase_of(round));
        }
    }
    join_all();
    explore_choices(false);
    always(team_tiered_parties(team.root) == count);
    for (int i = 0; i < count; i++)
        always(phaser_wait(handles[i]) == phase_of(3) && phaser_signal(handles[i]) == phase_of(3));
    expect_counts(team.root, 2 + count, 2 - (team.result[0] >= 0));
    sometimes(team.result[0] >= 0);
    team_destroy();
}

static void register_on_the_child(int member)
{
    always(phaser_register(team.at[member]) == phase_of(1));
}

SCENARIO(tiers_of_a_child_are_built_while_it_is_being_reopened, 2)
{
    force_tiers();
    team_create(3, TIERED, PASSIVE);
    explore_choices(false);
    for (int member = 0; member < team.size; member++)
        only_arrive(member);
    always(phaser_arrive(team.at[0]) == phase_of(1));
    explore_choices(true);
    spawn(register_on_the_child, 0, 1);
    always(phaser_arrive(team.at[0]) == phase_of(1));
    join_all();
    explore_choices(false);
    sometimes(team_tiered_parties(team.at[0]) == 2);
    always(phaser_arrive(team.at[0]) == phase_of(1));
    always(phaser_arrive(team.at[0]) == PHASER_NOT_REGISTERED);
    always(phaser_arrive(team.root) == phase_of(1));
    always(phaser_bulk_arrive(team.at[0], 3) == phase_of(2));
    team_destroy();
}

static void meet_and_then_only_arrive(int member)
{
    meet(member, 0);
    work(member, 1);
    always(phaser_arrive(team.root) == phase_of(1));
}

/* CPUs 0 and 1 are one group. Whichever forwards the first release may not wait for the second. */
SCENARIO(tiers_release_a_group_whose_forwarder_has_gone, 0)
{
    create_tiered(3, 3, 3, ADAPTIVE);
    spawn(meet_and_then_only_arrive, 0, 0);
    spawn(meet_twice, 1, 1);
    spawn(meet_twice, 2, 2);
    team_destroy();
}

/* Endless spinners, so that only a look at the root can show them the end. */
SCENARIO(tiers_end_a_spin_on_a_release_word, 1)
{
    create_tiered(1, 3, 3, (phaser_options_t){.wait_policy = PHASER_POLICY_ACTIVE});
    always(phaser_arrive(team.root) == phase_of(0));
    always(phaser_await_for(team.root, phase_of(0), 0, NULL) == PHASER_TIMED_OUT);
    always(phaser_terminate(team.root) == 0);
    always(phaser_await(team.root, phase_of(0)) == PHASER_TERMINATED && pauses_made() < 1000);
    always(phaser_arrive(team.root) == PHASER_TERMINATED);
    expect_counts(team.root, 3, 2);
    team_destroy();
}

SCENARIO(tiers_refuse_a_handle_after_termination, 0)
{
    force_tiers();
    team_create_empty(2, FLAT, PASSIVE);
    for (int member = 0; member < team.size; member++)
        team_join(member, PHASER_SIGNAL_WAIT);
    team_reshape(team.root);
    always(team_tiered_parties(team.root) == 2 && phaser_terminate(team.root) == 0);
    always(phaser_signal(team.handle[0]) == PHASER_TERMINATED);
    expect_counts(team.root, 2, 2);
    team_destroy();
}

static void await_old_phase(int round)
{
    always(phaser_await_for(team.root, phase_of(round), 0, NULL) == phase_of(2));
}

/* Nobody has forwarded to the watcher's group since the first review. */
SCENARIO(tiers_tell_a_late_watcher_the_present_phase, 0)
{
    create_tiered(1, 2, 0, ADAPTIVE);
    arrive_many(2, 1);
    spawn(await_old_phase, (int)any_of(3) - 1, 2);
    team_destroy();
}

/* One thread makes every arrival, from each of `cpus` CPUs in turn. */
static void run_phases_on(int cpus, int phases)
{
    int parties = phaser_registered_parties(team.root);
    for (int i = 0; i < phases * parties; i++) {
        machine.current->cpu = (unsigned)(i % cpus);
        always(phaser_arrive(team.root) >= 0);
    }
}

SCENARIO(tiers_are_for_a_team_that_is_neither_small_nor_crowded, 0)
{
    static const struct {
        int parties, cpus;
        bool gets_tiers;
    } teams[] = {{4, 4, false}, {5, 5, true}, {8, 4, false}, {20, 5, true}, {21, 5, false}};
    unsigned which = any_of(sizeof teams / sizeof *teams);
    explore_choices(false);
    team_create_empty(0, FLAT, PASSIVE);
    always(phaser_bulk_register(team.root, teams[which].parties) == phase_of(0));
    run_phases_on(teams[which].cpus, 2);
    always(team_tiered_parties(team.root) == (teams[which].gets_tiers ? teams[which].parties : 0));
    always(team_is_split(team.root) == teams[which].gets_tiers);
    while (phaser_registered_parties(team.root) > 2)
        always(phaser_arrive_and_deregister(team.root) == phase_of(2));
    run_phases_on(2, 20);
    always(team_tiered_parties(team.root) == 0);
    team_destroy();
}

/* A team that is moved onto one CPU loses its tiers, and with them the places of its terms. */
SCENARIO(tiers_go_from_under_a_team_that_reduces, 0)
{
    enum { PARTIES = 5, SPREAD_ROUNDS = 5, ROUNDS = 20 /* past the review after a change */ };
    phaser_party_t *handles[PARTIES];
    explore_choices(false);
    team_create_empty(0, FLAT, PASSIVE);
    for (int i = 0; i < PARTIES; i++)
        always(phaser_join(team.root, PHASER_SIGNAL_WAIT, &handles[i]) == phase_of(0));
    for (int round = 0; round < ROUNDS; round++) {
        int32_t values[PARTIES];
        for (int i = 0; i < PARTIES; i++) {
            machine.current->cpu = round < SPREAD_ROUNDS ? (unsigned)i : 0;
            values[i] = round << 4 * i;
            always(phaser_contribute(handles[i], &values[i], &values[i], 1, PHASER_INT32,
                                     PHASER_SUM) == phase_of(round));
        }
        for (int i = 0; i < PARTIES; i++)
            always(phaser_wait(handles[i]) >= 0 && values[i] == round * 0x11111);
        if (round == SPREAD_ROUNDS)
            always(team_uses_terms(team.root) && phaser_register(team.root) >= 0 &&
                   phaser_arrive_and_deregister(team.root) >= 0);
    }
    always(team_tiered_parties(team.root) == 0 && !team_uses_terms(team.root));
    team_destroy();
}

static void await_first_phase(int member)
{
    always(phaser_await(team.root, phase_of(0)) == phase_of(1));
    team.result[member] = 1;
}

/* With tiers forced, a batch is one sleeper. */
SCENARIO(tiers_wake_every_sleeper_in_batches, 1)
{
    create_tiered(3, 2, 1, PASSIVE);
    machine.cpus = 1 + any_of(3); /* the bound on a waker's rounds */
    team_start(await_first_phase);
    always(phaser_arrive(team.root) == phase_of(0));
    team_destroy();
    sometimes(machine.wakers > 1);
}
