/* Processes that share a phaser, and do not die. No timer may rescue a sleeper. */
#include "scenarios/shared.h"

SCENARIO(shared_alive_barrier, 1)
{
    job.options = EITHER_POLICY;
    job.rounds = 2;
    job_add(.run = meet_each_round);
    job_add(.run = meet_each_round);
    job_run();
    sometimes(machine.sleeps > 0);
}

SCENARIO(shared_alive_reduction_with_spinning, 0)
{
    job.rounds = 2;
    job.has_callback = true;
    for (int member = 0; member < 3; member++)
        job_add(.run = reduce_each_round);
    job_run();
    always(job_advances(0) == 1 && job_advances(1) == 1);
}

SCENARIO(shared_alive_signals_ahead, 1)
{
    job.options = UNDER(PHASER_DEATH_DEREGISTERS);
    job.options.max_lead = (int)any_of(2);
    job.rounds = 2;
    job_add(.run = reduce_each_round);
    job_add(.run = signal_and_leave, .mode = PHASER_SIGNAL_ONLY, .leaves_in = 2);
    job_run();
}

SCENARIO(shared_alive_join_during_an_advance, 1)
{
    job.options = EITHER_POLICY;
    job.rounds = 2;
    job.has_callback = true;
    job_add(.run = reduce_each_round);
    job_add(.run = join_and_reduce, .starts_outside = true);
    job_run();
    sometimes(job_counted(1, 0));
    sometimes(!job_counted(1, 0) && job_counted(1, 1));
}

/* The only free slot is the first of those that the closer is folding. */
SCENARIO(shared_alive_slot_is_reused_while_a_closer_folds, 0)
{
    job.options = UNDER(PHASER_DEATH_TERMINATES);
    job.rounds = 1;
    job_add(.run = leave_and_join_again, .may_miss_rounds = true);
    job_add(.run = reduce_each_round);
    job_add(.run = reduce_each_round);
    job_run();
    sometimes(job_counted(0, 0));
    sometimes(!job_counted(0, 0));
}

/* Each buffer moves in the second round, while a slower process may be reading the first result. */
SCENARIO(shared_alive_storage_grows, 1)
{
    job.options = UNDER(PHASER_DEATH_TERMINATES);
    job.is_placed = any_of(2);
    job.rounds = 2;
    job.length[0] = 8;
    job.length[1] = 24;
    job_add(.run = reduce_each_round);
    job_add(.run = reduce_each_round);
    job_run();
}

SCENARIO(shared_alive_detach_is_no_death, 1)
{
    job.options = EITHER_POLICY;
    job.rounds = 2;
    job_add(.run = reduce_with_timers);
    job_add(.run = contribute_and_detach, .leaves_in = 1);
    job_run();
    always(job_counted(1, 0) && !job_counted(1, 1));
}
