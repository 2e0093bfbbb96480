/* Reports are safe while the phaser runs. */
#include "scenarios/team.h"
#include "sys/futex.h"

static void describe(void)
{
    char text[512];
    always(phaser_describe(team.root, text, sizeof text) > 0);
}

static void meet_and_leave(int member)
{
    always(phaser_party_set_name(team.handle[member], "worker") == 0);
    meet(member, 0);
    always(phaser_leave(team.handle[member]) == 0);
}

static void start_handles(phaser_options_t options)
{
    team_create_empty(2, ANY_SHAPE, options);
    team_join(0, PHASER_SIGNAL_WAIT);
    team_join(1, PHASER_SIGNAL_WAIT);
    team_start(meet_and_leave);
}

SCENARIO(inspect_describe_races_arrivals_and_departures, 1)
{
    start_handles(PASSIVE);
    describe();
    team_destroy();
}

static void come_and_go(int unused)
{
    (void)unused;
    phaser_t *child;
    phaser_party_t *party;
    always(phaser_create(&child, 0, &(phaser_options_t){.parent = team.root}) == 0);
    always(phaser_join(child, PHASER_SIGNAL_ONLY, &party) == phase_of(0));
    always(phaser_signal(party) == phase_of(0) && phaser_signal(party) == phase_of(1));
    always(phaser_destroy(child) == 0);
}

SCENARIO(inspect_describe_races_a_child_that_comes_and_goes, 2)
{
    team_create(1, FLAT, PASSIVE);
    spawn(come_and_go, 0, 1);
    describe();
    team_destroy();
}

SCENARIO(inspect_statistics_are_read_while_parties_leave, 1)
{
    phaser_options_t options = PASSIVE;
    options.statistics = true;
    start_handles(options);
    phaser_party_stats_t rows[4];
    always(phaser_party_statistics(team.root, rows, 4) >= 0);
    join_all();
    phaser_stats_t stats;
    always(phaser_statistics(team.root, &stats) == 0 && stats.phases == 1);
    team_destroy();
}

SCENARIO(inspect_statistics_admit_anonymous_threads, 1)
{
    machine.setting[0] = "PHASER_STATS";
    machine.setting[1] = "on";
    team_create(2, ANY_SHAPE, PASSIVE);
    team_start(meet_twice);
    team_destroy();
}

static void watch_first_round(int unused)
{
    (void)unused;
    always(round_of(phaser_await(team.root, phase_of(0))) > 0);
}

static void arrive_in(int round)
{
    always(phaser_arrive(team.root) == phase_of(round));
}

/* A slow watcher looks for the last to arrive in round 0, and finds a newcomer's record. */
SCENARIO(inspect_statistics_charge_a_wait_that_ends_two_phases_late, 1)
{
    phaser_options_t options = PASSIVE;
    options.statistics = true;
    team_create(1, FLAT, options);
    spawn(watch_first_round, 0, 1);
    arrive_in(0);
    arrive_in(1);
    spawn(arrive_in, 2, 2);
    join_all();
    phaser_stats_t stats;
    always(phaser_statistics(team.root, &stats) == 0 && stats.phases == 3);
    team_destroy();
}

SCENARIO(inspect_statistics_take_two_charges_at_one_site, 1)
{
    phaser_options_t options = PASSIVE;
    options.statistics = true;
    team_create(1, FLAT, options);
    spawn(watch_first_round, 0, 1);
    spawn(watch_first_round, 0, 2);
    arrive_in(0);
    join_all();
    phaser_stats_t stats;
    phaser_party_stats_t row;
    always(phaser_statistics(team.root, &stats) == 0);
    always(phaser_party_statistics(team.root, &row, 1) == 1 && row.cost_ns <= stats.waited_ns);
    team_destroy();
}

static void set_watchdog(void)
{
    machine.setting[0] = "PHASER_WATCHDOG";
    machine.setting[1] = "2ms";
}

static void meet_under_watch(int member)
{
    rely_on_timers();
    meet(member, 0);
}

/* Returns once the watchdog's time has passed, with a little to spare. */
static void outwait_the_watchdog(phaser_t *p, int phase)
{
    rely_on_timers();
    always(phaser_await_for(p, phase, 3 * MILLISECOND, NULL) == PHASER_TIMED_OUT);
}

SCENARIO(inspect_watchdog_reports_a_phase_once, 1)
{
    set_watchdog();
    team_create(2, ANY_SHAPE, PASSIVE);
    spawn(meet_under_watch, 0, 1);
    outwait_the_watchdog(team.root, phase_of(0));
    meet(1, 0);
    team_destroy();
    always(machine.reports == 1);
}

static void signal_for_both(int unused)
{
    (void)unused;
    rely_on_timers();
    sys_nap(sys_now_ns() + 2500 * MICROSECOND); /* past the report, with nothing to order the two */
    for (int member = 0; member < 2; member++)
        always(phaser_signal(team.handle[member]) == phase_of(2));
}

/* The arrivals at round 2 compare their call sites, as the report does. */
SCENARIO(inspect_watchdog_races_a_comparison_of_sites, 1)
{
    set_watchdog();
    team_create_empty(2, FLAT, PASSIVE);
    team_join(0, PHASER_SIGNAL_WAIT);
    team_join(1, PHASER_SIGNAL_WAIT);
    for (int round = 0; round < 2; round++) {
        always(phaser_signal(team.handle[0]) == phase_of(round));
        always(phaser_next(team.handle[1]) == phase_of(round + 1));
        always(phaser_wait(team.handle[0]) == phase_of(round + 1));
    }
    spawn(signal_for_both, 0, 1);
    rely_on_timers();
    phaser_await_for(team.root, phase_of(2), 3 * MILLISECOND, NULL);
    team_destroy();
}

static void meet_and_destroy(int member)
{
    meet(member, 0);
    always(phaser_destroy(team.root) == 0);
}

static void stall_elsewhere(int unused)
{
    (void)unused;
    phaser_t *stuck;
    always(phaser_create(&stuck, 2, &(phaser_options_t){.wait_policy = PHASER_POLICY_ACTIVE}) == 0);
    outwait_the_watchdog(stuck, 0);
    always(phaser_destroy(stuck) == 0);
}

static void look_at_a_tree_that_is_destroyed(bool is_undiagnosed)
{
    set_watchdog();
    machine.cpus = 1; /* so the stalled thread passes its time in slow yields, and needs no timer */
    add_busy_neighbour();
    phaser_options_t options = PASSIVE;
    options.undiagnosed = is_undiagnosed;
    team_create(2, FLAT, options);
    spawn(stall_elsewhere, 0, 1);
    spawn(only_arrive, 1, 2);
    meet_and_destroy(0);
}

SCENARIO(inspect_watchdog_looks_at_a_tree_that_is_destroyed, 1)
{
    look_at_a_tree_that_is_destroyed(false);
}

SCENARIO(inspect_watchdog_looks_at_an_undiagnosed_tree, 1)
{
    look_at_a_tree_that_is_destroyed(true);
}
