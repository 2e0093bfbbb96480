/* A process is stopped at each step of its calls. It is continued only when the others have done
 * all that must not depend on it, so to wait for it is to hang. */
#include "scenarios/shared.h"

#include "sys/futex.h"

static _Atomic uint32_t got_control_back;

static void continue_and_finish(int member)
{
    sometimes(is_stopped(job.process[member]));
    continue_process(job.process[member]);
    job_finish();
}

static void reduce_stoppably(int member)
{
    may_stop();
    reduce_each_round(member);
}

static void rejoin_stoppably(int member)
{
    may_stop();
    leave_and_join_again(member);
}

static void reduce_with_a_timeout(int member)
{
    always(job_contribute(member));
    bool completed = job_wait_for(member, 5 * MILLISECOND);
    sometimes(!completed);
    event_set(&got_control_back);
    always(completed || job_wait(member));
    reduce_each_round(member);
}

SCENARIO(shared_stop_blocks_no_signal_departure_or_timed_wait, 0)
{
    bool rejoins = any_of(2);
    job.options = EITHER_POLICY;
    job.rounds = 2;
    job_add(.run = rejoins ? rejoin_stoppably : reduce_stoppably, .may_miss_rounds = rejoins);
    job_add(.run = reduce_with_a_timeout);
    job_add(.run = signal_and_leave, .mode = PHASER_SIGNAL_ONLY, .leaves_in = 2);
    job_start();
    event_await(&got_control_back);
    job_await_part(2);
    continue_and_finish(0);
}

static void contribute_and_then_stop(int member)
{
    always(job_contribute(member));
    may_stop();
    always(phaser_party_set_name(job.handle[member], "takes the lock") == 0);
    always(job_wait(member));
}

SCENARIO(shared_stop_holds_up_no_phase_that_it_has_signalled, 0)
{
    job.options = EITHER_POLICY;
    job.options.wait_policy = any_of(2) ? PHASER_POLICY_ADAPTIVE : PHASER_POLICY_PASSIVE;
    job.rounds = 1;
    job_add(.run = contribute_and_then_stop);
    job_add(.run = reduce_each_round);
    job_add(.run = reduce_and_leave, .leaves_in = 1);
    job_start();
    job_await_part(1);
    job_await_part(2);
    continue_and_finish(0);
}

static void leave_stoppably(int member)
{
    may_stop();
    reduce_and_leave(member);
}

/* A recount must wait for a call that is half-way, however long that takes. */
SCENARIO(shared_stop_in_a_call_while_another_is_reaped, 0)
{
    unsigned call = any_of(3);
    job.options = UNDER(PHASER_DEATH_DEREGISTERS);
    job.rounds = 2;
    job.has_callback = true;
    if (call == 0)
        job_add(.run = leave_stoppably, .leaves_in = 1);
    else
        job_add(.run = call == 1 ? reduce_stoppably : rejoin_stoppably, .may_miss_rounds = true);
    job_add(.run = reduce_each_round);
    job_add(.run = die_at_once);
    job_start();
    sys_nap(sys_now_ns() + 8 * MILLISECOND); /* the first search, and two more tries to recount */
    continue_and_finish(0);
}

static void contribute_stoppably(int member)
{
    may_stop();
    always(job_contribute(member));
    continue_process(job.process[member]); /* one that is stopped in a recount does block others */
    always(job_wait(member));
}

static void give_up_and_leave(int member)
{
    always(job_contribute(member));
    job_wait_for(member, 2 * MILLISECOND);
    job_leave(member);
}

SCENARIO(shared_stop_that_foils_a_recount_blocks_no_departure, 0)
{
    job.options = UNDER(PHASER_DEATH_DEREGISTERS);
    job.rounds = 1;
    job_add(.run = contribute_stoppably);
    job_add(.run = give_up_and_leave, .leaves_in = 1);
    job_add(.run = die_at_once);
    job_start();
    job_await_part(1);
    continue_and_finish(0);
}

/* One round only: a helper that has been given up on may read what the next round is writing. */
SCENARIO(shared_stop_of_a_helper_holds_up_no_reduction, 0)
{
    job.options = UNDER(PHASER_DEATH_TERMINATES);
    job.rounds = 1;
    job.length[0] = 2049;
    job_add(.run = contribute_and_then_stop);
    job_add(.run = reduce_each_round);
    job_start();
    job_await_part(1);
    continue_and_finish(0);
}
