/* A destroyed child's parties can never arrive, so whoever waits for them ends the tree. */
#include "scenarios/team.h"

enum { ON_ROOT };

static phaser_t *child;
static int lost_round; /* the first that the child's party does not reach */

/* The child's party is anonymous or has a handle, and may have arrived in round 0. */
static void create_tree(phaser_options_t options, bool arrives)
{
    team_create_empty(1, FLAT, options);
    team_join(ON_ROOT, options.max_lead ? PHASER_SIGNAL_ONLY : PHASER_SIGNAL_WAIT);
    bool by_handle = any_of(2);
    phaser_party_t *party = NULL;
    always(phaser_create(&child, !by_handle, &(phaser_options_t){.parent = team.root}) == 0);
    if (by_handle)
        always(phaser_join(child, PHASER_SIGNAL_ONLY, &party) == phase_of(0));
    if (arrives)
        always((by_handle ? phaser_signal(party) : phaser_arrive(child)) == phase_of(0));
    lost_round = arrives;
}

static void destroy_the_child(int unused)
{
    (void)unused;
    always(phaser_destroy(child) == 0);
}

static void expect_abandoned(void)
{
    join_all();
    expect_ending(PHASER_REASON_ABANDONED, lost_round);
    team_destroy();
}

SCENARIO(abandon_ends_the_wait_of_a_sleeper, 2)
{
    phaser_cancel_t *token = NULL;
    if (any_of(2))
        always(phaser_cancel_create(&token) == 0);
    create_tree(PASSIVE, any_of(2));
    spawn(destroy_the_child, 0, 1);
    if (lost_round == 1)
        always(phaser_next(team.handle[ON_ROOT]) == phase_of(1));
    always(phaser_await_until(team.root, phase_of(lost_round), NULL, token) == PHASER_TERMINATED);
    expect_abandoned();
    always(!token || phaser_cancel_destroy(token) == 0);
}

static void record(int result, void *context)
{
    *(int *)context = result;
}

static void ask(int round)
{
    always(phaser_notify(team.root, phase_of(round), record, &team.result[round], NULL) == 0);
}

SCENARIO(abandon_fires_a_notice, 2)
{
    create_tree(PASSIVE, false);
    spawn(destroy_the_child, 0, 1);
    ask(0);
    join_all();
    always(team.result[0] == PHASER_TERMINATED);
    expect_abandoned();
}

static void abandon_two_rounds_on(int unused)
{
    (void)unused;
    always(phaser_await(team.root, phase_of(0)) == phase_of(1));
    always(phaser_arrive(child) == phase_of(1));
    ask(2);
    destroy_the_child(0);
}

/* The releaser of round 0 may be holding the notice for round 2 when the child goes. */
SCENARIO(abandon_fires_a_notice_that_a_slow_releaser_holds, 2)
{
    team_create_empty(1, FLAT, PASSIVE);
    always(phaser_create(&child, 1, &(phaser_options_t){.parent = team.root}) == 0);
    phaser_party_t *party;
    always(phaser_join(team.root, PHASER_SIGNAL_WAIT, &party) == phase_of(0));
    always(phaser_arrive(child) == phase_of(0));
    ask(0);
    spawn(abandon_two_rounds_on, 0, 1);
    always(phaser_leave(party) == 0);
    join_all();
    always(team.result[2] == PHASER_TERMINATED);
    lost_round = 2;
    expect_abandoned();
}

SCENARIO(abandon_ends_nothing_while_nobody_waits, 0)
{
    phaser_notice_t *notice;
    create_tree(PASSIVE, false);
    always(phaser_notify_fd(team.root, phase_of(0), 0, &notice) == 0);
    always(phaser_notice_withdraw(notice) == 0);
    destroy_the_child(0);
    always(phaser_phase(team.root) == phase_of(0));
    team_destroy();
}

SCENARIO(abandon_lets_go_of_a_producer_that_max_lead_holds, 1)
{
    phaser_options_t options = PASSIVE;
    options.max_lead = 1;
    create_tree(options, any_of(2));
    spawn(destroy_the_child, 0, 1);
    for (int round = 0; round <= lost_round; round++)
        always(phaser_signal(team.handle[ON_ROOT]) == phase_of(round));
    always(phaser_signal(team.handle[ON_ROOT]) == PHASER_TERMINATED);
    expect_abandoned();
}
