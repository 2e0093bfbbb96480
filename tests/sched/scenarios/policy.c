/* Each branch of the wait policy is reached, and none loses a wake-up. */
#include "scenarios/team.h"

#include "park/cpu_load.h"
#include "park/quota.h"

enum { SPIN_STEP_PAUSES = 64 };

static _Atomic uint32_t polled_enough;
static _Atomic int polls;

static void run_pair(phaser_options_t options, unsigned second_cpu)
{
    team_create(2, FLAT, options);
    spawn(meet_twice, 0, 0);
    spawn(meet_twice, 1, second_cpu);
    team_destroy();
}

SCENARIO(policy_adaptive_spins_and_then_sleeps, 1)
{
    run_pair(ADAPTIVE, 1);
    always(yields_made() == 0);
    sometimes(pauses_made() > 0 && machine.sleeps == 0);
    sometimes(pauses_made() > 0 && machine.sleeps > 0);
}

SCENARIO(policy_adaptive_yields_on_a_shared_cpu, 1)
{
    machine.cpus = 1;
    run_pair(ADAPTIVE, 0);
    sometimes(yields_made() > 0 && machine.sleeps == 0 && pauses_made() == 0);
    sometimes(yields_made() > 0 && machine.sleeps > 0);
}

SCENARIO(policy_adaptive_shuns_yields_beside_a_busy_process, 1)
{
    machine.cpus = 1;
    add_busy_neighbour();
    run_pair(ADAPTIVE, 0);
    sometimes(yields_made() == 1 && machine.sleeps > 0);
}

SCENARIO(policy_passive_never_spins, 1)
{
    machine.setting[0] = "PHASER_WAIT_POLICY";
    machine.setting[1] = "passive";
    run_pair(ADAPTIVE, any_of(2));
    always(pauses_made() == 0 && yields_made() == 0);
}

SCENARIO(policy_active_sleeps_only_after_its_budget, 1)
{
    machine.cpus = 1 + any_of(2);
    add_busy_neighbour();
    int64_t started = sys_now_ns();
    phaser_options_t options = {.wait_policy = PHASER_POLICY_ACTIVE, .spin_ns = 3 * MILLISECOND};
    run_pair(options, machine.cpus - 1);
    always(machine.sleeps == 0 || sys_now_ns() - started >= options.spin_ns);
    sometimes(machine.sleeps > 0);
    sometimes(yields_made() > 1);
}

SCENARIO(policy_quota_cuts_the_spin_short, 1)
{
    machine.quota = 1;
    team_create(2, FLAT, (phaser_options_t){.spin_ns = 10 * MILLISECOND});
    quota_refresh(sys_now_ns()); /* as an earlier long wait would have */
    team_start(meet_twice);
    team_destroy();
    always(pauses_made() <= 2 * 3 * SPIN_STEP_PAUSES); /* two waits, of three steps */
    sometimes(machine.sleeps > 0);
}

static bool progress(void *context)
{
    (void)context;
    int count = sys_add(&polls, 1, RELAXED) + 1;
    if (count == 4)
        event_set(&polled_enough);
    return count == 2;
}

static void drive_progress(int member)
{
    rely_on_timers();
    meet(member, 0);
}

SCENARIO(policy_progress_hook_runs_until_the_peer_arrives, 2)
{
    phaser_options_t options = any_of(2) ? ADAPTIVE : PASSIVE;
    options.progress = progress;
    team_create(2, FLAT, options);
    spawn(drive_progress, 0, 0);
    event_await(&polled_enough);
    meet(1, 0);
    team_destroy();
}

static void meet_in_second_round(int member)
{
    meet(member, 1);
}

static void meet_in_later_rounds(int member)
{
    meet(member, 1);
    meet(member, 2);
}

static void arrive_for(int member, int round)
{
    machine.current->cpu = (unsigned)member / 2;
    always(phaser_arrive(team.root) == phase_of(round));
}

static void arrive_for_all(int round)
{
    for (int member = 0; member < team.size; member++)
        arrive_for(member, round);
}

/* Members 0 and 1 share a CPU, and a busy process has turned yields off. In a first phase that CPU
 * learns to expect two arrivals. Then the first to arrive sleeps, and the second spins as its
 * proxy. */
static void prepare_proxy(void)
{
    machine.cpus = 2;
    sys_store(&process_records.crowding.no_yields.until_ns, NEVER, RELAXED);
    team_create(3, FLAT, (phaser_options_t){.spin_ns = MICROSECOND});
    arrive_for_all(0);
    team.first_phase = phase_of(1); /* a tally does not outlast the wrap */
    arrive_for_all(0);
}

static _Atomic uint32_t proxy_is_coming;

static void follow_a_sleeper(int member)
{
    event_set(&proxy_is_coming);
    meet(member, 1);
}

SCENARIO(policy_proxy_passes_on_the_wake, 1)
{
    prepare_proxy();
    spawn(meet_in_second_round, 0, 0);
    spawn(follow_a_sleeper, 1, 0);
    event_await(&proxy_is_coming);
    work(2, 1);
    arrive_for(2, 1);
    team_destroy();
    sometimes(machine.relayed > 0);
}

SCENARIO(policy_proxy_serves_phase_after_phase, 0)
{
    prepare_proxy();
    for (int member = 0; member < team.size; member++)
        spawn(meet_in_later_rounds, member, (unsigned)member / 2);
    team_destroy();
    sometimes(machine.relayed > 0);
}

static _Atomic uint32_t last_arrival_due;

static void await_last_phase(int unused)
{
    (void)unused;
    event_await(&last_arrival_due);
    always(phaser_await(team.root, phase_of(3)) == phase_of(4));
}

static void run_two_phases_on(int unused)
{
    (void)unused;
    phaser_t *view; /* its waits sleep at once, which prepares the eventcount */
    phaser_options_t options = PASSIVE;
    options.parent = team.root;
    always(phaser_create(&view, 0, &options) == 0);
    always(phaser_await(view, phase_of(1)) == phase_of(2));
    arrive_for_all(2);
    arrive_for(0, 3);
    arrive_for(1, 3);
    event_set(&last_arrival_due);
    always(phaser_await(view, phase_of(3)) == phase_of(4));
    always(phaser_destroy(view) == 0);
}

/* The waker of one phase is held up until the same eventcount has a proxy for a later one. */
SCENARIO(policy_proxy_does_not_absorb_an_older_wake, 0)
{
    prepare_proxy();
    spawn(arrive_for_all, 1, 1);
    spawn(run_two_phases_on, 0, 2);
    spawn(await_last_phase, 0, 0);
    machine.current->cpu = 0;
    always(phaser_await(team.root, phase_of(1)) >= 0);
    event_await(&last_arrival_due);
    arrive_for(2, 3);
    team_destroy();
}
