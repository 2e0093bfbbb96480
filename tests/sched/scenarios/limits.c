/* Waits that give up, by a deadline or by a token, racing the arrival that would end them. */
#include "scenarios/team.h"

#define TIMEOUT_NS (5 * MILLISECOND)

static phaser_cancel_t *token;
static int cancel_note;
static _Atomic uint32_t gave_up;

static void arrive_once_given_up(int member)
{
    event_await(&gave_up);
    only_arrive(member);
}

static void wait_with_timeout(int member)
{
    rely_on_timers();
    only_arrive(member);
    int64_t started = sys_now_ns();
    int result = phaser_await_for(team.at[member], phase_of(0), TIMEOUT_NS, NULL);
    sometimes(result == PHASER_TIMED_OUT);
    event_set(&gave_up);
    if (result == PHASER_TIMED_OUT) {
        int64_t waited = sys_now_ns() - started;
        always(waited >= TIMEOUT_NS && waited < 2 * TIMEOUT_NS);
        result = phaser_await(team.at[member], phase_of(0));
    }
    always(result == phase_of(1));
    expect_all_work(0);
}

SCENARIO(limits_timeout_leaves_the_arrival_counted, 1)
{
    team_create(2, ANY_SHAPE, any_of(2) ? ADAPTIVE : PASSIVE);
    spawn(wait_with_timeout, 0, 0);
    spawn(any_of(2) ? only_arrive : arrive_once_given_up, 1, 1);
    team_destroy();
}

static void cancel(int unused)
{
    (void)unused;
    cancel_note = 1;
    always(phaser_cancel_request(token) == 0);
}

static void wait_with_token(int member)
{
    int result = phaser_await_until(team.at[member], phase_of(0), NULL, token);
    team.result[member] = result;
    if (result == PHASER_CANCELLED) {
        always(cancel_note == 1);
    } else {
        always(result == phase_of(1));
        expect_all_work(0);
    }
}

static void create_with_token(int size)
{
    team_create(size, FLAT, PASSIVE);
    always(phaser_cancel_create(&token) == 0);
}

static void destroy_with_token(void)
{
    team_destroy();
    always(phaser_cancel_destroy(token) == 0);
}

SCENARIO(limits_cancel_reaches_every_waiter, 2)
{
    create_with_token(2);
    team_start(wait_with_token);
    cancel(0);
    destroy_with_token();
}

SCENARIO(limits_advance_reaches_every_cancellable_waiter, 2)
{
    create_with_token(2);
    only_arrive(0);
    team_start(wait_with_token);
    only_arrive(1);
    destroy_with_token();
}

SCENARIO(limits_cancel_races_the_advance, 2)
{
    create_with_token(1);
    spawn(wait_with_token, 0, 0);
    spawn(cancel, 0, 1);
    only_arrive(0);
    destroy_with_token();
    sometimes(team.result[0] == PHASER_CANCELLED);
    sometimes(team.result[0] == phase_of(1));
}

SCENARIO(limits_token_may_go_once_its_wait_returns, 3)
{
    create_with_token(1);
    spawn(cancel, 0, 1);
    wait_with_token(0);
    always(phaser_cancel_destroy(token) == 0);
    team_destroy();
}

static void meet_with_token(int member)
{
    for (int round = 0; round < 3; round++) {
        work(member, round);
        int phase = phaser_arrive(team.at[member]);
        always(phaser_await_until(team.at[member], phase, NULL, token) == phase_of(round + 1));
        expect_all_work(round);
    }
}

SCENARIO(limits_nodes_are_reclaimed_while_phases_go_on, 1)
{
    create_with_token(2);
    team_start(meet_with_token);
    destroy_with_token();
    sometimes(machine.grace_periods > 0);
}
