/* A process dies at each step of each call. The checks on the survivors are in shared.c. */
#include "scenarios/shared.h"

#define PROMISED_NS (100 * MILLISECOND) /* within which a death is found */

static void add_two_survivors(void (*run)(int member))
{
    job_add(.run = run);
    job_add(.run = run);
}

static void run_with_deaths(void)
{
    job_run();
    bool died = false;
    for (int member = 0; member < job.size; member++)
        died |= has_died(job.process[member]);
    sometimes(died);
    always(idle_time_ns() <= PROMISED_NS);
}

SCENARIO(shared_death_in_a_barrier, 1)
{
    job.options = EITHER_POLICY;
    job.rounds = 1;
    job_add(.run = meet_each_round);
    job_add(.run = meet_each_round, .is_mortal = true);
    run_with_deaths();
    always(job_ended_early() == (has_died(job.process[1]) && !job.options.on_peer_death));
}

SCENARIO(shared_death_in_a_reduction, 0)
{
    job.options = EITHER_POLICY;
    job.rounds = 2;
    add_two_survivors(reduce_each_round);
    job_add(.run = reduce_each_round, .is_mortal = true);
    run_with_deaths();
    sometimes(has_died(job.process[2]) && job_counted(2, 1));
    sometimes(job_counted(2, 0) && job_counted(0, 1) && !job_counted(2, 1));
}

SCENARIO(shared_death_in_on_advance, 0)
{
    job.options = EITHER_POLICY;
    job.rounds = 2;
    job.has_callback = true;
    add_two_survivors(reduce_each_round);
    job_add(.run = reduce_each_round, .is_mortal = true);
    run_with_deaths();
    sometimes(job_advances(0) == 2);
}

SCENARIO(shared_death_while_storage_grows, 0)
{
    job.options = UNDER(PHASER_DEATH_DEREGISTERS);
    job.rounds = 2;
    job.length[0] = 8;
    job.length[1] = job.length[2] = 24;
    job_add(.run = reduce_each_round);
    job_add(.run = reduce_each_round, .is_mortal = true);
    run_with_deaths();
}

SCENARIO(shared_death_while_signalling_ahead, 0)
{
    job.options = EITHER_POLICY;
    job.options.max_lead = (int)any_of(2);
    job.rounds = 2;
    add_two_survivors(reduce_each_round);
    job_add(.run = signal_and_leave, .mode = PHASER_SIGNAL_ONLY, .leaves_in = 2, .is_mortal = true);
    run_with_deaths();
}

/* The mortal one begins phases, and so has the producer's signals and departure in its hands. */
SCENARIO(shared_death_while_delivering, 0)
{
    job.options = UNDER(PHASER_DEATH_DEREGISTERS);
    job.rounds = 2;
    job_add(.run = reduce_each_round);
    job_add(.run = signal_and_leave, .mode = PHASER_SIGNAL_ONLY, .leaves_in = 1 + (int)any_of(2));
    job_add(.run = reduce_each_round, .is_mortal = true);
    run_with_deaths();
}

SCENARIO(shared_death_while_leaving, 0)
{
    job.options = EITHER_POLICY;
    job.rounds = 2;
    add_two_survivors(reduce_each_round);
    job_add(.run = reduce_and_leave, .leaves_in = 1, .is_mortal = true);
    run_with_deaths();
    sometimes(has_died(job.process[2]) && !job.options.on_peer_death && !job_ended_early());
}

SCENARIO(shared_death_while_joining, 0)
{
    job.options = EITHER_POLICY;
    job.rounds = 2;
    job.has_callback = true;
    job_add(.run = reduce_each_round);
    job_add(.run = join_and_reduce, .starts_outside = true, .is_mortal = true);
    run_with_deaths();
}

static void join_and_meet(int member)
{
    if (job_join(member, PHASER_SIGNAL_WAIT))
        meet_each_round(member);
}

/* A preemption in on_advance makes the join reserve its place. Either process then dies. */
SCENARIO(shared_death_with_a_reservation, 0)
{
    bool joiner_dies = any_of(2);
    job.options = UNDER(PHASER_DEATH_DEREGISTERS);
    job.rounds = 1;
    job.has_callback = true;
    job_add(.run = meet_each_round);
    job_add(.run = meet_each_round, .is_mortal = !joiner_dies);
    job_add(.run = join_and_meet, .starts_outside = true, .is_mortal = joiner_dies);
    run_with_deaths();
}

SCENARIO(shared_death_while_reusing_a_slot, 0)
{
    job.options = EITHER_POLICY;
    job.rounds = 1;
    job_add(.run = leave_and_join_again, .may_miss_rounds = true, .is_mortal = true);
    job_add(.run = leave_and_join_again, .may_miss_rounds = true);
    job_add(.run = reduce_each_round);
    run_with_deaths();
}

static void contribute_and_detach(int member)
{
    job_contribute(member);
    job_detach(member);
}

static void reduce_with_timers(int member)
{
    rely_on_timers(); /* they deliver the departures of a process that has detached */
    reduce_each_round(member);
}

SCENARIO(shared_death_while_detaching, 0)
{
    job.options = EITHER_POLICY;
    job.rounds = 2;
    add_two_survivors(reduce_with_timers);
    job_add(.run = contribute_and_detach, .leaves_in = 1, .is_mortal = true);
    run_with_deaths();
}

SCENARIO(shared_death_of_a_watcher_ends_nothing, 0)
{
    job.options = EITHER_POLICY;
    job.rounds = 1;
    add_two_survivors(meet_each_round);
    job_add(.run = watch_each_round, .mode = PHASER_WAIT_ONLY, .is_mortal = true);
    run_with_deaths();
    always(!job_ended_early());
}

/* It can end the phaser only by dying while it delivers the producer's signals. */
SCENARIO(shared_death_of_a_watcher_frees_a_producer, 0)
{
    job.options = EITHER_POLICY;
    job.options.max_lead = 1;
    job.rounds = 2;
    job_add(.run = meet_each_round);
    job_add(.run = signal_and_leave, .mode = PHASER_SIGNAL_ONLY, .leaves_in = 2);
    job_add(.run = watch_each_round, .mode = PHASER_WAIT_ONLY, .is_mortal = true);
    run_with_deaths();
    sometimes(has_died(job.process[2]) && !job.options.on_peer_death && !job_ended_early());
}

static void contribute_and_die(int member)
{
    job_contribute(member);
    die();
}

/* The second to die may be the one that is reaping the first, recounting, or advancing for it. */
SCENARIO(shared_death_while_reaping, 0)
{
    job.options = EITHER_POLICY;
    job.rounds = 2;
    job.has_callback = true;
    job_add(.run = reduce_each_round);
    job_add(.run = reduce_each_round, .is_mortal = true);
    job_add(.run = contribute_and_die);
    job_run();
    sometimes(has_died(job.process[1]) && job_counted(0, 1));
}

SCENARIO(shared_death_of_any_two, 0)
{
    job.options = UNDER(PHASER_DEATH_DEREGISTERS);
    job.rounds = 1;
    job_add(.run = reduce_each_round);
    job_add(.run = reduce_each_round, .is_mortal = true);
    job_add(.run = reduce_and_leave, .leaves_in = 1, .is_mortal = true);
    job_run();
    sometimes(has_died(job.process[1]) && has_died(job.process[2]));
}

/* One round only: a helper that has been given up on may read what the next round is writing. */
SCENARIO(shared_death_while_folding_chunks, 0)
{
    job.options = UNDER(PHASER_DEATH_DEREGISTERS);
    job.rounds = 1;
    job.length[0] = 2049;
    job_add(.run = reduce_each_round);
    job_add(.run = reduce_each_round, .is_mortal = true);
    run_with_deaths();
}

static void come_and_go_anonymously(int member)
{
    phaser_t *p = job.phaser[member];
    always(phaser_register(p) >= 0);
    always(phaser_arrive_and_deregister(p) >= 0);
}

SCENARIO(shared_death_of_an_anonymous_party, 1)
{
    job.options = EITHER_POLICY;
    job.rounds = 1;
    job.has_anonymous_parties = true;
    job_add(.run = reduce_each_round);
    job_add(.run = come_and_go_anonymously, .starts_outside = true, .is_mortal = true);
    run_with_deaths();
    sometimes(job.options.on_peer_death && job_ended_early());
    sometimes(job.options.on_peer_death && has_died(job.process[1]) && !job_ended_early());
}

static void wait_for_an_anonymous_party(int member)
{
    always(phaser_register(job.phaser[member]) == job_phase(0));
    always(job_signal(member) && !job_wait(member));
}

static void die_at_once(int member)
{
    (void)member;
    die();
}

/* For all that the library knows, it was to arrive for that party. */
SCENARIO(shared_death_of_a_bystander_ends_anonymous_parties, 1)
{
    job.options = EITHER_POLICY;
    job.rounds = 1;
    job.has_anonymous_parties = true;
    job_add(.run = wait_for_an_anonymous_party);
    job_add(.run = die_at_once, .starts_outside = true);
    run_with_deaths();
}
