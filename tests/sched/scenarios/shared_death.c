/* A process dies at each step of each call. The checks on the survivors are in shared.c. */
#include "scenarios/shared.h"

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

/* The second reduction arranges terms, and the third uses them. */
SCENARIO(shared_death_among_terms, 0)
{
    job.options = UNDER(PHASER_DEATH_DEREGISTERS);
    job.has_callback = job.always_reduces = any_of(2);
    job.rounds = job.has_callback ? 2 : 3;
    job_add(.run = reduce_each_round);
    job_add(.run = reduce_each_round, .is_mortal = true);
    run_with_deaths();
    sometimes(has_died(job.process[1]) && job_counted(1, 2));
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
    job.is_placed = any_of(2);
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

/* A join during on_advance reserves its place. Either process then dies. */
SCENARIO(shared_death_with_a_reservation, 0)
{
    bool joiner_dies = any_of(2);
    job.options = EITHER_POLICY;
    job.rounds = 1;
    job.has_callback = job.callback_yields = true;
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

SCENARIO(shared_death_while_detaching, 0)
{
    job.options = EITHER_POLICY;
    job.rounds = 2;
    add_two_survivors(reduce_with_timers);
    job_add(.run = contribute_and_detach, .leaves_in = 1, .is_mortal = true);
    run_with_deaths();
}

static void watch_with_timers(int member)
{
    rely_on_timers();
    watch_each_round(member);
}

/* A process with no party has another's departure in its hands. */
SCENARIO(shared_death_while_delivering_leftovers, 0)
{
    job.options = EITHER_POLICY;
    job.rounds = 1;
    job_add(.run = reduce_with_timers);
    job_add(.run = job_detach, .may_miss_rounds = true);
    job_add(.run = watch_with_timers, .mode = PHASER_WAIT_ONLY, .is_mortal = true);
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

static _Atomic uint32_t thread_is_done;

static void come_and_go(int member)
{
    phaser_party_t *party;
    always(phaser_join(job.phaser[member], PHASER_SIGNAL_ONLY, &party) >= 0);
    always(phaser_leave(party) == 0);
    event_set(&thread_is_done);
}

static void reduce_beside_a_thread(int member)
{
    spawn(come_and_go, member, 2);
    reduce_each_round(member);
    event_await(&thread_is_done);
}

SCENARIO(shared_death_of_two_threads, 0)
{
    job.options = UNDER(PHASER_DEATH_DEREGISTERS);
    job.options.max_handles = 3;
    job.rounds = 2;
    job_add(.run = reduce_each_round);
    job_add(.run = reduce_beside_a_thread, .is_mortal = true);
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

static _Atomic uint32_t registered;

static void register_and_then_deregister(int member)
{
    always(phaser_register(job.phaser[member]) == job_phase(0));
    event_set(&registered);
    if (job_signal(member) && job_wait(member) &&
        job_accept(member, phaser_arrive_and_deregister(job.phaser[member])))
        meet_each_round(member);
}

static void arrive_for_another(int member)
{
    event_await(&registered);
    always(phaser_arrive(job.phaser[member]) == job_phase(0));
}

static void signal_when_registered(int member)
{
    event_await(&registered);
    signal_and_leave(member);
}

/* The arrival may have to deliver a signal, and its party may be gone when the death is found. */
SCENARIO(shared_death_after_arriving_for_another, 0)
{
    job.options = EITHER_POLICY;
    job.rounds = 2;
    job.has_anonymous_parties = true;
    job_add(.run = register_and_then_deregister);
    job_add(.run = signal_when_registered, .mode = PHASER_SIGNAL_ONLY, .leaves_in = 2);
    job_add(.run = arrive_for_another, .starts_outside = true, .is_mortal = true);
    run_with_deaths();
}

static void wait_for_an_anonymous_party(int member)
{
    always(phaser_register(job.phaser[member]) == job_phase(0));
    always(job_signal(member) && !job_wait(member));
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
