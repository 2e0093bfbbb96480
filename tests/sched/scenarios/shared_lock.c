/* The segment's lock has one holder, whoever dies or is stopped, and its freeze excludes changes.
 */
#include "scenarios/shared.h"

#include "shared/change.h"
#include "shared/lock.h"
#include "sys/futex.h"

static const struct process *holder;

static void take_the_lock(int member)
{
    phaser_t *p = job.phaser[member];
    CALL_ON(waiter, p);
    always(segment_lock(waiter, p, NEVER) == 0);
    always(!holder || has_died(holder));
    sometimes(machine.sleeps > 0);
    holder = job.process[member];
    sys_cpu_yield();
    always(phaser_phase(p) == job_phase(0) && holder == job.process[member]);
    holder = NULL;
    segment_unlock(p);
}

static void take_the_lock_stoppably(int member)
{
    may_stop();
    take_the_lock(member);
}

SCENARIO(shared_lock_wakes_its_waiters, 2)
{
    job_add(.run = take_the_lock, .starts_outside = true);
    job_add(.run = take_the_lock, .starts_outside = true);
    job_run();
}

SCENARIO(shared_lock_is_taken_over_by_one, 0)
{
    for (int member = 0; member < 3; member++)
        job_add(.run = take_the_lock, .starts_outside = true, .is_mortal = member == 0);
    job_run();
    sometimes(has_died(job.process[0]));
}

SCENARIO(shared_lock_stays_with_a_stopped_holder, 0)
{
    job_add(.run = take_the_lock_stoppably, .starts_outside = true);
    job_add(.run = take_the_lock, .starts_outside = true, .is_mortal = true);
    job_add(.run = take_the_lock, .starts_outside = true);
    job_start();
    sys_nap(sys_now_ns() + 60 * MILLISECOND); /* the others test its liveness twice */
    sometimes(is_stopped(job.process[0]) && has_died(job.process[1]));
    continue_process(job.process[0]);
    job_finish();
}

static int64_t guarded; /* two writes that the freeze does not order are a race */

static void write_in_a_change(int member)
{
    CALL_ON(waiter, job.phaser[member]);
    CHANGE(change, job.phaser[member]);
    always(change_begin(&change, waiter) == 0);
    guarded++;
}

static void write_in_a_freeze(int member)
{
    struct segment *segment = segment_of(job.phaser[member]);
    CALL_ON(waiter, job.phaser[member]);
    while (!change_freeze(waiter, segment))
        continue;
    guarded++;
    change_thaw(segment);
}

SCENARIO(shared_lock_freeze_excludes_changes, 2)
{
    job.options = UNDER(PHASER_DEATH_DEREGISTERS);
    job_add(.run = write_in_a_change, .starts_outside = true);
    job_add(.run = write_in_a_freeze, .starts_outside = true);
    job_run();
    always(guarded == 2);
}
