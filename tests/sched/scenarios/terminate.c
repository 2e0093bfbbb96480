/* Termination releases everyone, and all who wait for one phase agree on whether it completed. */
#include "scenarios/team.h"

enum { CODE = 7, ROUNDS = 2 };

static int terminator_note;

static void terminate(int code)
{
    always(phaser_terminate_with(team.at[0], code) == 0);
}

static void note_and_terminate(int code)
{
    terminator_note = 1;
    terminate(code);
}

static void count_rounds(int member)
{
    for (int round = 0; round < ROUNDS; round++) {
        work(member, round);
        int next = phaser_arrive_and_await(team.at[member]);
        if (next == PHASER_TERMINATED) {
            phaser_termination_t end;
            always(phaser_termination(team.at[member], &end) == 0);
            always(end.phase == phase_of(round) && end.reason != PHASER_REASON_NONE);
            always(end.reason == PHASER_REASON_CALLBACK || (end.code == CODE && terminator_note));
            return;
        }
        always(next == phase_of(round + 1));
        expect_all_work(round);
        team.result[member]++;
    }
}

static bool keep_going(int phase, int parties, void *context)
{
    (void)parties, (void)context;
    expect_all_work(round_of(phase));
    return false;
}

static bool stop_after_one(int phase, int parties, void *context)
{
    return keep_going(phase, parties, context) || phase == phase_of(1);
}

SCENARIO(terminate_races_an_advance, 2)
{
    phaser_options_t options = PASSIVE;
    options.on_advance = any_of(2) ? keep_going : NULL;
    team_create(2, ANY_SHAPE, options);
    team_start(count_rounds);
    note_and_terminate(CODE);
    team_destroy();
    always(team.result[0] == team.result[1]);
    sometimes(team.result[0] == 1);
}

SCENARIO(terminate_by_the_callback_stops_all_in_one_round, 0)
{
    phaser_options_t options = PASSIVE;
    options.on_advance = stop_after_one;
    team_create(3, ANY_SHAPE, options);
    team_start(count_rounds);
    team_destroy();
    always(team.result[0] == 1 && team.result[1] == 1 && team.result[2] == 1);
}

static void terminate_and_ask(int member)
{
    phaser_termination_t end;
    terminate(CODE + member);
    always(phaser_termination(team.root, &end) == 0 && end.reason == PHASER_REASON_REQUESTED);
    team.result[member] = end.code;
}

SCENARIO(terminate_twice_keeps_one_reason, 3)
{
    team_create(2, FLAT, PASSIVE);
    team_start(terminate_and_ask);
    team_destroy();
    always(team.result[0] == team.result[1]);
}

static _Atomic uint32_t advancing, refused;

static bool outlast_the_registration(int phase, int parties, void *context)
{
    (void)phase, (void)parties, (void)context;
    event_set(&advancing);
    event_await(&refused);
    return false;
}

static void register_in_vain(int member)
{
    rely_on_timers(); /* it takes a moment to rule out that on_advance is its caller */
    always(phaser_register(team.at[member]) == PHASER_TERMINATED);
    event_set(&refused);
}

SCENARIO(terminate_releases_a_reservation, 2)
{
    phaser_options_t options = PASSIVE;
    options.on_advance = outlast_the_registration;
    team_create_empty(2, ANY_SHAPE, options);
    always(phaser_register(team.root) == phase_of(0));
    spawn(only_arrive, 1, 1);
    event_await(&advancing);
    spawn(register_in_vain, 0, 2);
    terminate(CODE);
    join_all();
    expect_ending(PHASER_REASON_REQUESTED, 0);
    expect_counts(team.root, 1, 0);
    team_destroy();
}

static void sleep_until_terminated(int member)
{
    always(phaser_await(team.at[member], phase_of(0)) == PHASER_TERMINATED && terminator_note);
}

SCENARIO(terminate_wakes_a_sleeper, 3)
{
    team_create(1, FLAT, PASSIVE);
    spawn(sleep_until_terminated, 0, 1);
    note_and_terminate(CODE);
    team_destroy();
}

static void terminate_too_and_read(int member)
{
    terminate(CODE + 1);
    phaser_termination_t end;
    always(phaser_termination(team.at[member], &end) == 0);
    always(end.code == CODE + 1 || terminator_note);
}

SCENARIO(terminate_passes_on_what_the_first_terminator_wrote, 3)
{
    team_create(1, FLAT, PASSIVE);
    spawn(terminate_too_and_read, 0, 1);
    note_and_terminate(CODE);
    team_destroy();
}
