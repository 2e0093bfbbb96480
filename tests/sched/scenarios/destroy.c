/* A party destroys the phaser as soon as its own wait returns, while the others are leaving. */
#include "scenarios/team.h"

static _Atomic uint32_t peer_is_inside;

SCENARIO(destroy_waits_for_a_peer_on_its_way_out, 2)
{
    team_create(2, FLAT, PASSIVE);
    spawn(any_of(2) ? meet_once : only_arrive, 1, 1);
    meet(0, 0);
    always(phaser_destroy(team.root) == 0);
}

SCENARIO(destroy_waits_for_several_peers, 0)
{
    team_create(3, FLAT, any_of(2) ? ADAPTIVE : PASSIVE);
    spawn(meet_once, 1, 1);
    spawn(meet_once, 2, 2);
    meet(0, 0);
    always(phaser_destroy(team.root) == 0);
}

static void meet_and_destroy(int member)
{
    meet(member, 0);
    always(phaser_destroy(team.at[member]) == 0);
}

SCENARIO(destroy_takes_parents_and_children_in_any_order, 1)
{
    team_create_empty(3, FLAT, PASSIVE);
    always(phaser_register(team.root) == phase_of(0));
    team.at[1] = team_add_child(team.root, 1);
    team.at[2] = team_add_child(team.at[1], 1);
    team_start(meet_and_destroy);
}

SCENARIO(destroy_frees_a_built_tree_and_its_handles, 1)
{
    phaser_options_t options = PASSIVE;
    team.size = 3;
    always(phaser_create_tree(&team.root, team.size, team.handle, &(phaser_shape_t){.fan_in = 2},
                              &options) == 0);
    spawn(meet_once, 1, 1);
    spawn(meet_once, 2, 2);
    meet(0, 0);
    always(phaser_destroy(team.root) == 0);
}

static bool announce(void *context)
{
    (void)context;
    event_set(&peer_is_inside);
    return false;
}

static void wait_until_terminated(int member)
{
    always(phaser_arrive_and_await(team.at[member]) == PHASER_TERMINATED);
}

SCENARIO(destroy_is_refused_while_a_peer_is_blocked, 1)
{
    phaser_options_t options = PASSIVE;
    options.progress = announce;
    team_create(2, FLAT, options);
    spawn(wait_until_terminated, 1, 1);
    event_await(&peer_is_inside);
    always(phaser_destroy(team.root) == PHASER_BUSY);
    always(phaser_terminate(team.root) == 0);
    always(phaser_destroy(team.root) == 0);
}

/* The peer has arrived, and may not yet have said that it is blocked. */
SCENARIO(destroy_does_not_hang_on_a_peer_that_goes_on_to_block, 3)
{
    team_create(2, FLAT, PASSIVE);
    spawn(wait_until_terminated, 1, 1);
    if (phaser_arrived_parties(team.root) == 1) {
        always(phaser_destroy(team.root) == PHASER_BUSY);
        sometimes(pauses_made() > 0); /* the destroyer has had to wait */
    }
    always(phaser_terminate(team.root) == 0);
    team_destroy();
}

static void terminate(int unused)
{
    (void)unused;
    always(phaser_terminate(team.root) == 0);
}

SCENARIO(destroy_waits_for_the_terminator, 2)
{
    team_create(2, FLAT, PASSIVE);
    spawn(terminate, 0, 1);
    wait_until_terminated(0);
    always(phaser_destroy(team.root) == 0);
}

/* A nested call needs a second waiter. */
static bool arrive_at_the_team(int phase, int parties, void *context)
{
    (void)phase, (void)parties, (void)context;
    only_arrive(1);
    return false;
}

static void arrive_from_a_callback(int unused)
{
    (void)unused;
    phaser_t *outer;
    always(phaser_create(&outer, 1, &(phaser_options_t){.on_advance = arrive_at_the_team}) == 0);
    always(phaser_arrive(outer) == 0);
    always(phaser_destroy(outer) == 0);
}

SCENARIO(destroy_waits_for_a_nested_call, 2)
{
    team_create(2, FLAT, PASSIVE);
    spawn(arrive_from_a_callback, 0, 1);
    meet(0, 0);
    always(phaser_destroy(team.root) == 0);
}

enum { NEST_DEPTH = 4 }; /* as many as the built-in waiters */

static phaser_t *nest[NEST_DEPTH];
static _Atomic uint32_t pool_is_full, nest_may_unwind;

static bool go_deeper(int phase, int parties, void *context)
{
    (void)phase, (void)parties;
    phaser_t **next = (phaser_t **)context + 1;
    if (next < nest + NEST_DEPTH) {
        always(phaser_arrive(*next) == 0);
    } else {
        event_set(&pool_is_full);
        event_await(&nest_may_unwind);
    }
    return false;
}

static void fill_the_pool(int unused)
{
    (void)unused;
    for (int i = 0; i < NEST_DEPTH; i++) {
        phaser_options_t options = {.on_advance = go_deeper, .context = &nest[i]};
        always(phaser_create(&nest[i], 1, &options) == 0);
    }
    always(phaser_arrive(nest[0]) == 0);
    for (int i = 0; i < NEST_DEPTH; i++)
        always(phaser_destroy(nest[i]) == 0);
}

/* Both parties find every waiter taken, and race to add more. */
SCENARIO(destroy_finds_a_peer_in_a_pool_that_grows, 1)
{
    team_create(2, FLAT, PASSIVE);
    spawn(fill_the_pool, 0, 2);
    event_await(&pool_is_full);
    spawn(only_arrive, 1, 1);
    meet(0, 0);
    always(phaser_destroy(team.root) == 0);
    event_set(&nest_may_unwind);
}
