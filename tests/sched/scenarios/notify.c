/* Notices fire exactly once, after their phase, unless they are withdrawn first. */
#include "scenarios/team.h"

enum { PUSHES_BEFORE_SWEEP = 32 };

static struct note {
    int round;
    int fired;
    int result;
} notes[3];

static phaser_notice_t *handle;

static void record(int result, void *context)
{
    struct note *note = context;
    always(note->fired++ == 0);
    if (result >= 0) {
        always(round_of(result) > note->round);
        expect_all_work(note->round);
    }
    (void)phaser_phase(team.root); /* a place to be preempted */
    note->result = result;
}

static void ask(int index, int round, phaser_notice_t **out)
{
    notes[index].round = round;
    always(phaser_notify(team.at[0], phase_of(round), record, &notes[index], out) == 0);
}

static void ask_about_first_phase(int index)
{
    ask(index, 0, NULL);
}

static void arrive_in(int round)
{
    work(0, round);
    always(phaser_arrive(team.at[0]) == phase_of(round));
}

SCENARIO(notify_races_the_advance, 2)
{
    team_create(1, FLAT, PASSIVE);
    spawn(ask_about_first_phase, 0, 1);
    spawn(ask_about_first_phase, 1, 2);
    arrive_in(0);
    join_all();
    always(notes[0].result == phase_of(1) && notes[1].result == phase_of(1));
    team_destroy();
}

SCENARIO(notify_races_termination, 3)
{
    team_create(2, ANY_SHAPE, PASSIVE);
    spawn(ask_about_first_phase, 0, 1);
    always(phaser_terminate(team.root) == 0);
    join_all();
    always(notes[0].result == PHASER_TERMINATED);
    team_destroy();
}

static void run_two_phases_ahead(int unused)
{
    (void)unused;
    always(phaser_await(team.root, phase_of(0)) == phase_of(1));
    arrive_in(1);
    ask(1, 2, NULL);
    arrive_in(2);
}

SCENARIO(notify_survives_a_releaser_two_phases_late, 2)
{
    team_create(1, FLAT, PASSIVE);
    ask(0, 0, NULL);
    spawn(run_two_phases_ahead, 0, 1);
    arrive_in(0);
    join_all();
    always(notes[0].result >= 0 && notes[1].result == phase_of(3));
    team_destroy();
}

static void push_withdrawn(int count)
{
    for (int i = 0; i < count; i++) {
        phaser_notice_t *notice;
        always(phaser_notify_fd(team.root, phase_of(0), 0, &notice) == 0);
        phaser_notice_withdraw(notice);
    }
}

SCENARIO(notify_survives_a_sweep, 1)
{
    team_create(1, FLAT, PASSIVE);
    ask(0, 0, NULL);
    push_withdrawn(PUSHES_BEFORE_SWEEP - 1);
    spawn(ask_about_first_phase, 1, 1);
    arrive_in(0);
    join_all();
    always(notes[0].result == phase_of(1) && notes[1].result == phase_of(1));
    always(machine.eventfd_posts == 0);
    team_destroy();
}

SCENARIO(notify_withdrawal_races_the_callback, 3)
{
    team_create(1, FLAT, PASSIVE);
    ask(0, 0, &handle);
    spawn(arrive_in, 0, 1);
    int fired = phaser_notice_withdraw(handle);
    sometimes(fired && machine.sleeps > 0);
    always(notes[0].fired == fired && notes[0].result == (fired ? phase_of(1) : 0));
    notes[0].result = -1; /* the context is ours again */
    team_destroy();
    always(notes[0].fired == fired);
}

static void tear_down(int result, void *context)
{
    (void)context;
    always(result == phase_of(1));
    always(phaser_notice_withdraw(handle) == 1);
    always(phaser_destroy(team.root) == 0);
}

SCENARIO(notify_callback_may_destroy_the_phaser, 1)
{
    team_create(2, FLAT, PASSIVE);
    always(phaser_notify(team.root, phase_of(0), tear_down, NULL, &handle) == 0);
    team_start(meet_once);
}

static _Atomic uint32_t is_waiting;

static bool announce_wait(void *context)
{
    (void)context;
    event_set(&is_waiting);
    return false;
}

static void await_with_token_or_arrive(int member)
{
    if (member == 1) {
        event_await(&is_waiting);
        always(phaser_arrive(team.root) == phase_of(0));
        return;
    }
    phaser_cancel_t *token;
    always(phaser_cancel_create(&token) == 0 && phaser_arrive(team.root) == phase_of(0));
    always(phaser_await_until(team.root, phase_of(0), NULL, token) == phase_of(1));
    always(phaser_cancel_destroy(token) == 0);
}

/* The waiter may push its node just after the advance, and so come to fire the notice. */
SCENARIO(notify_callback_may_destroy_the_phaser_on_a_cancellable_waiter, 1)
{
    team_create(
        2, FLAT,
        (phaser_options_t){.wait_policy = PHASER_POLICY_PASSIVE, .progress = announce_wait});
    always(phaser_notify(team.root, phase_of(0), tear_down, NULL, &handle) == 0);
    team_start(await_with_token_or_arrive);
}

SCENARIO(notify_fires_when_the_phaser_is_destroyed, 0)
{
    team_create(1, FLAT, PASSIVE);
    always(phaser_notify_fd(team.root, phase_of(0), 0, NULL) == 0);
    team_destroy();
    always(machine.eventfd_posts == 1);
}

static void count_pending(int most)
{
    always(count_notices(0) <= (size_t)most);
}

SCENARIO(notify_nodes_outlive_a_report_that_walks_them, 2)
{
    team_create(1, FLAT, PASSIVE);
    spawn(count_pending, 2, 1);
    ask(0, 0, NULL);
    ask(1, 0, NULL);
    arrive_in(0);
    ask(2, 1, NULL); /* frees the first two */
    arrive_in(1);
    sometimes(machine.grace_periods > 0);
    team_destroy();
}

static int depth[MOST_MEMBERS + 1]; /* of callbacks, on each thread */
static _Atomic int links;

static void run_next_phase(int result, void *context)
{
    (void)context;
    int *own_depth = &depth[machine.current->id];
    always(++*own_depth == 1);
    sys_add(&links, 1, RELAXED);
    if (round_of(result) < 3) {
        always(phaser_notify(team.root, result, run_next_phase, NULL, NULL) == 0);
        always(phaser_arrive(team.root) == result);
    }
    --*own_depth;
}

static void arrive_in_each_round(int member)
{
    for (int round = 0; round < 3; round++)
        always(phaser_arrive_and_await(team.at[member]) == phase_of(round + 1));
}

/* One party is a chain of callbacks, and the other is a thread that may have to run them. */
SCENARIO(notify_chain_of_callbacks_never_nests, 2)
{
    team_create(2, FLAT, PASSIVE);
    spawn(arrive_in_each_round, 1, 1);
    always(phaser_notify(team.root, phase_of(-1), run_next_phase, NULL, NULL) == 0);
    team_destroy();
    always(sys_load(&links, RELAXED) == 4);
}

static void arrive_in_third_round(int result, void *context)
{
    (void)context;
    always(round_of(result) > 0);
    always(phaser_await(team.root, phase_of(1)) == phase_of(2));
    team.result[0] = (int)machine.current->id;
    arrive_in(2);
}

/* The cancellable wait sweeps the stack before the slow releaser of round 0 comes to it. So it
 * fires the very callback that it goes on to wait for. */
SCENARIO(notify_callback_runs_before_its_firer_sleeps, 1)
{
    phaser_cancel_t *token;
    team_create(1, FLAT, PASSIVE);
    always(phaser_cancel_create(&token) == 0);
    always(phaser_notify(team.root, phase_of(0), arrive_in_third_round, NULL, NULL) == 0);
    push_withdrawn(PUSHES_BEFORE_SWEEP - 1);
    spawn(arrive_in, 0, 1);
    always(phaser_await(team.root, phase_of(0)) == phase_of(1));
    arrive_in(1);
    always(phaser_await_until(team.root, phase_of(2), NULL, token) == phase_of(3));
    sometimes(team.result[0] == 0);
    team_destroy();
    always(phaser_cancel_destroy(token) == 0);
}

/* The report may stand on a node while that is put back on top of a newer one. */
SCENARIO(notify_report_follows_a_node_that_is_put_back, 2)
{
    team_create(1, FLAT, PASSIVE);
    ask(0, 0, NULL);
    spawn(count_pending, 3, 1); /* it may count that node twice */
    spawn(sweep_notices, 0, 2);
    spawn(ask_about_first_phase, 1, 3);
    join_all();
    arrive_in(0);
    always(notes[0].fired && notes[1].fired);
    team_destroy();
}

static _Atomic uint32_t destroyed;

static void outlast_the_phaser(int result, void *context)
{
    (void)context;
    always(result == phase_of(1));
    event_await(&destroyed);
}

SCENARIO(notify_callback_does_not_hold_up_a_destroyer, 1)
{
    team_create(1, FLAT, PASSIVE);
    always(phaser_notify(team.root, phase_of(0), outlast_the_phaser, NULL, NULL) == 0);
    spawn(arrive_in, 0, 1);
    always(phaser_await(team.root, phase_of(0)) == phase_of(1));
    always(phaser_destroy(team.root) == 0);
    event_set(&destroyed);
}
