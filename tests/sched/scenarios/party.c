/* Handles in each mode: signals ahead of the phase, lagging waiters, joining and leaving. */
#include "scenarios/team.h"

enum { PRODUCER, CONSUMER, THIRD };

static int rounds;
static int max_lead = 1;
static int ring[4]; /* of which max_lead + 2 are used */

SCENARIO(party_handles_and_anonymous_parties_meet, 0)
{
    team_create_empty(3, ANY_SHAPE, PASSIVE);
    team_join(0, PHASER_SIGNAL_WAIT);
    always(phaser_register(team.at[1]) == phase_of(0));
    team_join(2, PHASER_SIGNAL_WAIT);
    team_start(meet_twice);
    team_destroy();
}

static void produce(int member)
{
    for (int round = 0; round < rounds; round++) {
        work(member, round);
        always(phaser_signal(team.handle[member]) == phase_of(round));
    }
}

static void produce_and_leave(int member)
{
    produce(member);
    always(phaser_leave(team.handle[member]) == 0);
}

static void keep_pace(int member)
{
    for (int round = 0; round < rounds; round++)
        meet(member, round);
}

SCENARIO(party_signals_ahead_all_count, 2)
{
    rounds = 3;
    team_create_empty(2, ANY_SHAPE, PASSIVE);
    team_join(PRODUCER, PHASER_SIGNAL_ONLY);
    team_join(CONSUMER, PHASER_SIGNAL_WAIT);
    spawn(produce, PRODUCER, 0);
    keep_pace(CONSUMER);
    team_destroy();
}

SCENARIO(party_leaves_with_signals_pending, 2)
{
    rounds = 2;
    team_create_empty(2, ANY_SHAPE, PASSIVE);
    team_join(PRODUCER, PHASER_SIGNAL_ONLY);
    team_join(CONSUMER, PHASER_SIGNAL_WAIT);
    spawn(produce_and_leave, PRODUCER, 0);
    keep_pace(CONSUMER);
    always(phaser_next(team.handle[CONSUMER]) == phase_of(rounds + 1));
    always(phaser_registered_parties(team.root) == 1);
    team_destroy();
}

static void join_the_producer(int member)
{
    (void)member;
    phaser_party_t *party;
    int phase = phaser_join(team.at[PRODUCER], PHASER_SIGNAL_WAIT, &party);
    always(phase >= 0);
    sometimes(phase == phase_of(1));
    always(phaser_leave(party) == 0);
}

/* The newcomer holds back the producer's signals, and must then see that they are delivered. */
SCENARIO(party_join_goes_before_signals_ahead, 1)
{
    rounds = 2;
    team_create_empty(2, TIERED, PASSIVE);
    team_join(PRODUCER, PHASER_SIGNAL_ONLY);
    team_join(CONSUMER, PHASER_SIGNAL_WAIT);
    produce(PRODUCER);
    spawn(join_the_producer, THIRD, 1);
    keep_pace(CONSUMER);
    team_destroy();
}

static bool check_phase(int phase, int parties, void *context)
{
    (void)parties, (void)context;
    expect_all_work(round_of(phase));
    always(round_of(phase) == team.result[0]++);
    return false;
}

SCENARIO(party_signals_ahead_run_the_callback_in_order, 1)
{
    phaser_options_t options = PASSIVE;
    options.on_advance = check_phase;
    rounds = 3;
    team_create_empty(2, ANY_SHAPE, options);
    team_join(0, PHASER_SIGNAL_ONLY);
    team_join(1, PHASER_SIGNAL_ONLY);
    team_start(produce);
    team_destroy();
    always(team.result[0] == rounds);
}

static void follow(int member)
{
    for (int round = 0; round < rounds; round++) {
        always(phaser_wait(team.handle[member]) == phase_of(round + 1));
        expect_work(0, round);
        expect_work(1, round);
    }
    always(phaser_wait(team.handle[member]) == PHASER_TERMINATED);
}

SCENARIO(party_that_only_waits_sees_each_phase_of_two_producers, 1)
{
    rounds = 3;
    team_create_empty(3, ANY_SHAPE, PASSIVE);
    team_join(0, PHASER_SIGNAL_ONLY);
    team_join(1, PHASER_SIGNAL_ONLY);
    team_join(THIRD, PHASER_WAIT_ONLY);
    spawn(produce_and_leave, 0, 0);
    spawn(produce_and_leave, 1, 1);
    follow(THIRD);
    team_destroy();
}

static void create_bounded(phaser_mode_t consumer)
{
    phaser_options_t options = PASSIVE;
    options.max_lead = max_lead;
    team_create_empty(2, FLAT, options);
    team_join(PRODUCER, PHASER_SIGNAL_ONLY);
    team_join(CONSUMER, consumer);
}

static int *ring_slot(int round)
{
    return &ring[round % (max_lead + 2)];
}

static void fill_ring(int member)
{
    for (int round = 0; round < rounds; round++) {
        *ring_slot(round) = round + 1;
        always(phaser_signal(team.handle[member]) == phase_of(round));
    }
}

SCENARIO(party_max_lead_protects_a_ring_buffer, 1)
{
    bool signals = any_of(2);
    rounds = 4;
    create_bounded(signals ? PHASER_SIGNAL_WAIT : PHASER_WAIT_ONLY);
    spawn(fill_ring, PRODUCER, 1);
    for (int round = 0; round < rounds; round++) {
        always((signals ? phaser_next : phaser_wait)(team.handle[CONSUMER]) == phase_of(round + 1));
        always(*ring_slot(round) == round + 1);
    }
    team_destroy();
}

/* The waiter can be above the floor, and still behind the phase. */
SCENARIO(party_max_lead_of_two_protects_a_ring_buffer, 1)
{
    max_lead = 2;
    rounds = 5;
    create_bounded(PHASER_WAIT_ONLY);
    spawn(fill_ring, PRODUCER, 1);
    for (int round = 0; round < rounds; round++) {
        always(phaser_wait(team.handle[CONSUMER]) == phase_of(round + 1));
        always(*ring_slot(round) == round + 1);
        always(round_of(phaser_phase(team.root)) <= round + 1 + max_lead);
    }
    team_destroy();
}

SCENARIO(party_max_lead_lets_go_when_the_waiter_leaves, 2)
{
    rounds = 2;
    create_bounded(PHASER_WAIT_ONLY);
    spawn(produce, PRODUCER, 1);
    always(phaser_leave(team.handle[CONSUMER]) == 0);
    team_destroy();
}

SCENARIO(party_max_lead_lets_go_when_the_phase_advances, 2)
{
    rounds = 2;
    create_bounded(PHASER_WAIT_ONLY);
    always(phaser_leave(team.handle[CONSUMER]) == 0);
    always(phaser_register(team.root) == phase_of(0));
    spawn(produce, PRODUCER, 1);
    always(phaser_arrive(team.root) == phase_of(0));
    team_destroy();
}

static void signal_until_terminated(int member)
{
    int result;
    do
        result = phaser_signal(team.handle[member]);
    while (result >= 0);
    always(result == PHASER_TERMINATED);
}

SCENARIO(party_max_lead_lets_go_on_termination, 3)
{
    create_bounded(PHASER_WAIT_ONLY);
    spawn(signal_until_terminated, PRODUCER, 1);
    always(phaser_terminate(team.root) == 0);
    team_destroy();
}

static void stay_briefly(int mode)
{
    phaser_party_t *party;
    int phase = phaser_join(team.at[1], (phaser_mode_t)mode, &party);
    if (phase == PHASER_TERMINATED)
        return;
    int round = round_of(phase);
    sometimes(round == 1);
    if (mode != PHASER_WAIT_ONLY) {
        always(phaser_signal(party) == phase_of(round));
    } else if (round < rounds) {
        always(phaser_wait(party) == phase_of(round + 1));
        expect_work(0, round);
    }
    always(phaser_leave(party) == 0);
}

static void lead_the_phases(int member)
{
    for (int round = 0; round < rounds; round++) {
        work(member, round);
        always(phaser_next(team.handle[member]) == phase_of(round + 1));
    }
    always(phaser_leave(team.handle[member]) == 0);
}

SCENARIO(party_joins_and_leaves_in_each_mode_mid_run, 1)
{
    rounds = 2;
    team_create_empty(3, TIERED, PASSIVE);
    team.at[0] = team.root;
    team_join(0, PHASER_SIGNAL_WAIT);
    spawn(stay_briefly, (int)any_of(3), 1);
    spawn(stay_briefly, PHASER_SIGNAL_ONLY, 2);
    lead_the_phases(0);
    team_destroy();
}

SCENARIO(party_destroy_waits_for_whoever_delivers_signals, 2)
{
    rounds = 2;
    team_create_empty(2, TIERED, PASSIVE);
    team_join(PRODUCER, PHASER_SIGNAL_ONLY);
    always(phaser_register(team.root) == phase_of(0));
    phaser_t *child = team.at[PRODUCER];
    spawn(keep_pace, CONSUMER, 1);
    (any_of(2) ? produce : produce_and_leave)(PRODUCER);
    always(phaser_destroy(child) == 0);
    join_all();
    always(phaser_destroy(team.root) == 0);
}

static void signal_and_leave(int member)
{
    always(phaser_signal(team.handle[member]) == phase_of(0));
    always(phaser_leave(team.handle[member]) == 0);
}

SCENARIO(party_departure_after_a_signal_races_the_advance, 2)
{
    team_create_empty(2, ANY_SHAPE, PASSIVE);
    team_join(0, PHASER_SIGNAL_WAIT);
    always(phaser_register(team.root) == phase_of(0));
    spawn(signal_and_leave, 0, 1);
    only_arrive(1);
    join_all();
    always(phaser_phase(team.root) == phase_of(1));
    expect_counts(team.root, 1, 1);
    team_destroy();
}

static void signal_twice(int member)
{
    always(phaser_signal(team.handle[member]) == phase_of(0));
    always(phaser_signal(team.handle[member]) == phase_of(1));
}

static void arrive_in(int round)
{
    always(phaser_arrive(team.root) == phase_of(round));
}

/* Whoever begins round 2 may come to its stack only when that holds a signal for round 4. */
SCENARIO(party_slow_deliverer_puts_back_later_signals, 2)
{
    team_create_empty(2, FLAT, PASSIVE);
    team_join(PRODUCER, PHASER_SIGNAL_ONLY);
    always(phaser_register(team.root) == phase_of(0));
    signal_twice(PRODUCER);
    arrive_in(0);
    spawn(arrive_in, 1, 1);
    always(phaser_await(team.root, phase_of(1)) == phase_of(2));
    arrive_in(2);
    for (int round = 2; round <= 4; round++)
        always(phaser_signal(team.handle[PRODUCER]) == phase_of(round));
    spawn(arrive_in, 3, 2);
    join_all();
    always(phaser_phase(team.root) == phase_of(4));
    expect_counts(team.root, 2, 1);
    team_destroy();
}

static unsigned advancer_of[MOST_ROUNDS];
static _Atomic uint32_t handoff_is_wanted;

static bool note_advancer(int phase, int parties, void *context)
{
    (void)parties, (void)context;
    always(round_of(phase) == team.result[0]++);
    advancer_of[round_of(phase)] = machine.current->id;
    if (round_of(phase) == 3)
        event_set(&handoff_is_wanted);
    return false;
}

static void leave(int member)
{
    always(phaser_leave(team.handle[member]) == 0);
}

/* The leaver finds five phases to run, and asks for a hand-off after the third. */
SCENARIO(party_producer_takes_over_from_a_leaver, 2)
{
    phaser_options_t options = PASSIVE;
    options.on_advance = note_advancer;
    rounds = MOST_ROUNDS - 1;
    team_create_empty(2, FLAT, options);
    team_join(PRODUCER, PHASER_SIGNAL_ONLY);
    team_join(CONSUMER, PHASER_SIGNAL_WAIT);
    produce(PRODUCER);
    spawn(leave, CONSUMER, 1);
    event_await(&handoff_is_wanted);
    always(phaser_signal(team.handle[PRODUCER]) == phase_of(rounds));
    team_destroy();
    always(team.result[0] == MOST_ROUNDS);
    sometimes(advancer_of[4] != advancer_of[3]);
    sometimes(advancer_of[5] == advancer_of[0]);
}

static void follow_the_ring(int member)
{
    phaser_party_t *party;
    int round = round_of(phaser_join(team.at[member], PHASER_WAIT_ONLY, &party));
    sometimes(round == 1);
    if (round < rounds) {
        always(phaser_wait(party) == phase_of(round + 1));
        always(*ring_slot(round) == round + 1);
    }
    always(phaser_leave(party) == 0);
}

SCENARIO(party_max_lead_protects_a_waiter_that_joins, 2)
{
    rounds = 4;
    create_bounded(PHASER_WAIT_ONLY);
    leave(CONSUMER);
    spawn(fill_ring, PRODUCER, 1);
    follow_the_ring(CONSUMER);
    team_destroy();
}

static void wait_and_leave(int member)
{
    always(phaser_wait(team.handle[member]) == phase_of(1) && ring[0] == 1);
    leave(member);
}

/* The scan stops at one waiter or the other, which may then leave under it. */
SCENARIO(party_max_lead_follows_the_slower_of_two_waiters, 1)
{
    rounds = 4;
    create_bounded(PHASER_WAIT_ONLY);
    team.at[THIRD] = team.root;
    team_join(THIRD, PHASER_WAIT_ONLY);
    spawn(any_of(2) ? leave : wait_and_leave, CONSUMER, 1);
    spawn(wait_and_leave, THIRD, 2);
    fill_ring(PRODUCER);
    team_destroy();
}

SCENARIO(party_max_lead_lets_go_of_two_producers, 1)
{
    create_bounded(PHASER_WAIT_ONLY);
    team.at[THIRD] = team.root;
    team_join(THIRD, PHASER_SIGNAL_ONLY);
    spawn(signal_twice, PRODUCER, 1);
    spawn(signal_twice, THIRD, 2);
    always(phaser_wait(team.handle[CONSUMER]) == phase_of(1));
    join_all();
    always(phaser_phase(team.root) == phase_of(2));
    team_destroy();
}

static phaser_cancel_t *token;

static void signal_within_limits(int timed)
{
    if (timed)
        rely_on_timers();
    int result = phaser_signal_for(team.handle[PRODUCER], timed ? MILLISECOND : INT64_MAX,
                                   timed ? NULL : token);
    sometimes(result == PHASER_TIMED_OUT);
    sometimes(result == PHASER_CANCELLED);
    always(result == phase_of(1) || result == (timed ? PHASER_TIMED_OUT : PHASER_CANCELLED));
    team.result[PRODUCER] = result >= 0;
}

SCENARIO(party_signal_that_gives_up_is_not_made, 2)
{
    bool moves = any_of(2);
    rounds = 1;
    create_bounded(PHASER_WAIT_ONLY);
    always(phaser_cancel_create(&token) == 0);
    produce(PRODUCER);
    spawn(signal_within_limits, (int)any_of(2), 1);
    if (moves)
        always(phaser_wait(team.handle[CONSUMER]) == phase_of(1));
    always(phaser_cancel_request(token) == 0);
    join_all();
    always(moves || !team.result[PRODUCER]);
    always(phaser_phase(team.root) == phase_of(1 + team.result[PRODUCER]));
    always(phaser_party_phase(team.handle[PRODUCER]) == phase_of(1 + team.result[PRODUCER]));
    always(phaser_cancel_destroy(token) == 0);
    team_destroy();
}
