/* Reaping and recounting race with the calls of the living, and with a second death. A survivor
 * looks for the dead at once, so that no timer is needed to bring the two together. */
#include "scenarios/shared.h"

static void add_one_that_dies(void)
{
    job_add(.run = any_of(2) ? contribute_and_die : die_at_once);
}

SCENARIO(shared_reap_races_with_a_contribution, 0)
{
    job.options = UNDER(PHASER_DEATH_DEREGISTERS);
    job.rounds = 2;
    add_one_that_dies();
    job_add(.run = reduce_and_look);
    job_add(.run = reduce_each_round);
    job_run();
}

SCENARIO(shared_reap_races_with_a_producer, 0)
{
    job.options = UNDER(PHASER_DEATH_DEREGISTERS);
    job.rounds = 3;
    job_add(.run = reduce_each_round, .is_mortal = true);
    job_add(.run = reduce_and_look);
    job_add(.run = signal_and_leave, .mode = PHASER_SIGNAL_ONLY, .leaves_in = 2 + (int)any_of(2));
    job_run();
}

SCENARIO(shared_reap_races_with_a_join, 0)
{
    job.options = UNDER(PHASER_DEATH_DEREGISTERS);
    job.rounds = 2;
    job.has_callback = true;
    job_add(.run = reduce_each_round, .is_mortal = true);
    job_add(.run = reduce_and_look);
    job_add(.run = leave_and_join_again, .may_miss_rounds = true);
    job_run();
}

static void reduce_and_then_look(int member)
{
    always(job_contribute(member) && job_wait(member));
    reduce_and_look(member);
}

/* The advance has made the reserved place a party, and the joiner has yet to wake up. */
SCENARIO(shared_reap_races_with_a_reservation, 0)
{
    job.options = UNDER(PHASER_DEATH_DEREGISTERS);
    job.rounds = 2;
    job.has_callback = job.callback_yields = true;
    job_add(.run = die_at_once, .starts_outside = true);
    job_add(.run = reduce_and_then_look);
    job_add(.run = join_and_reduce, .starts_outside = true);
    job_run();
    sometimes(!job_counted(2, 0) && job_counted(2, 1));
}

static void come_and_go_anonymously(int member)
{
    phaser_t *p = job.phaser[member];
    if (job_accept(member, phaser_register(p)))
        job_accept(member, phaser_arrive_and_deregister(p));
}

/* A registration that comes just after the verdict on a death is in the recount. */
SCENARIO(shared_reap_races_with_an_anonymous_party, 0)
{
    job.options = UNDER(PHASER_DEATH_DEREGISTERS);
    job.rounds = 1;
    job.has_anonymous_parties = true;
    add_one_that_dies();
    job_add(.run = reduce_and_look);
    job_add(.run = come_and_go_anonymously, .starts_outside = true);
    job_run();
    sometimes(job_ended_early());
    sometimes(!job_ended_early());
}

static void leave_and_die(int member)
{
    reduce_and_leave(member);
    die();
}

SCENARIO(shared_reap_spares_a_phaser_that_the_dead_had_left, 0)
{
    job.options = UNDER(PHASER_DEATH_TERMINATES);
    job.rounds = 2;
    job_add(.run = leave_and_die, .leaves_in = 1);
    job_add(.run = reduce_and_look);
    job_add(.run = reduce_each_round);
    job_run();
    always(!job_ended_early() && job_counted(0, 0));
}

/* The second to die may be reaping the first, recounting, or advancing for it. */
SCENARIO(shared_reap_is_cut_short, 0)
{
    job.options = EITHER_POLICY;
    job.rounds = 2;
    job.has_callback = true;
    job_add(.run = contribute_and_die);
    job_add(.run = reduce_and_look, .is_mortal = true);
    job_add(.run = reduce_each_round);
    job_run();
    sometimes(has_died(job.process[1]) && job_counted(2, 1));
}

static void signal_and_die(int member)
{
    signal_each_round(member);
    die();
}

SCENARIO(shared_reap_is_cut_short_among_backlogs, 0)
{
    job.options = UNDER(PHASER_DEATH_DEREGISTERS);
    job.rounds = 2;
    job_add(.run = signal_and_die, .mode = PHASER_SIGNAL_ONLY);
    job_add(.run = reduce_and_look, .is_mortal = true);
    job_add(.run = reduce_and_look);
    job_run();
}

static void die_in_the_advance(int member)
{
    event_await(&job.advance_began);
    die_at_once(member);
}

/* The second death comes while a survivor is advancing for the first. */
SCENARIO(shared_reap_of_two_advances_once, 0)
{
    job.options = UNDER(PHASER_DEATH_DEREGISTERS);
    job.rounds = 1;
    job.has_callback = job.callback_yields = true;
    job_add(.run = die_at_once);
    job_add(.run = die_in_the_advance, .starts_outside = true);
    job_add(.run = reduce_and_look);
    job_add(.run = reduce_and_look);
    job_run();
    always(job_advances(0) == 1);
}

SCENARIO(shared_reap_of_any_two, 0)
{
    job.options = UNDER(PHASER_DEATH_DEREGISTERS);
    job.rounds = 1;
    job_add(.run = reduce_each_round);
    job_add(.run = reduce_each_round, .is_mortal = true);
    job_add(.run = reduce_and_leave, .leaves_in = 1, .is_mortal = true);
    job_run();
    sometimes(has_died(job.process[1]) && has_died(job.process[2]));
}
