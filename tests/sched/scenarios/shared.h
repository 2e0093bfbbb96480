/* What the scenarios of src/shared have in common: a job of a few processes on one named phaser.
 *
 * The processes open the phaser and join, one by one. They then run their parts, and only that is
 * explored. Last, the survivors must be able to go on: they reduce once more, count the parties,
 * and reuse every slot. All sums are checked against what each process did. */
#ifndef SCENARIOS_SHARED_H
#define SCENARIOS_SHARED_H

#include "explorer/scenario.h"

#include <phaser.h>

#define JOB_NAME "job"
#define PROMISED_NS (100 * MILLISECOND) /* within which a death is found */

enum { JOB_MEMBERS = 4, JOB_ROUNDS = 4 };

struct part {
    void (*run)(int member);
    phaser_mode_t mode;
    bool starts_outside; /* it has the phaser open, and no handle */
    bool may_miss_rounds;
    bool is_mortal;
    int leaves_in; /* if not 0, the first round that it does not signal */
};

extern struct job {
    /* For the scenario to set. */
    phaser_options_t options; /* max_handles is one for each member, unless it is set */
    int rounds;               /* that the parts complete */
    int length[JOB_ROUNDS];   /* of each round's reduction, if it is more than 1 */
    bool is_placed;
    bool has_callback;
    bool callback_yields;
    bool always_reduces; /* so on_advance must find a result */
    bool has_anonymous_parties;

    _Atomic uint32_t advance_began; /* an event, if the callback yields */
    int size;
    struct part parts[JOB_MEMBERS];
    struct process *process[JOB_MEMBERS];
    phaser_t *phaser[JOB_MEMBERS];
    phaser_party_t *handle[JOB_MEMBERS];
} job;

/* Options for waiters that sleep at once. */
#define UNDER(policy)                                                                              \
    ((phaser_options_t){.wait_policy = PHASER_POLICY_PASSIVE, .on_peer_death = (policy)})
#define EITHER_POLICY UNDER(any_of(2) ? PHASER_DEATH_DEREGISTERS : PHASER_DEATH_TERMINATES)

/* Adds a member: job_add(.run = ..., ...) */
#define job_add(...) (job.parts[job.size++] = (struct part){__VA_ARGS__})

void job_start(void);
void job_await_part(int member); /* until it has run, or its process has died */
void job_finish(void);
void job_run(void); /* starts and finishes */

/* After the job. */
bool job_ended_early(void);
bool job_counted(int member, int round); /* whether its contribution is in that round's sum */
int job_advances(int round);             /* calls of on_advance */

/* Rounds count phases from the first, which is the last before the wrap. */
int job_phase(int round);

/* Steps for the parts. Each returns false if a death has ended the phaser. */
bool job_accept(int member, int result); /* any other error is a fault */
bool job_join(int member, phaser_mode_t mode);
bool job_signal(int member);
bool job_contribute(int member);
bool job_wait(int member);
bool job_wait_for(int member, int64_t timeout_ns); /* also false if it times out */
void job_leave(int member);
void job_detach(int member);

/* Whole parts, from the handle's round to the job's last or the member's `leaves_in`. */
void reduce_each_round(int member);
void reduce_and_look(int member); /* for the dead, before each wait */
void meet_each_round(int member);
void signal_each_round(int member);
void watch_each_round(int member);
void join_and_reduce(int member);
void leave_and_join_again(int member);
void reduce_and_leave(int member);
void signal_and_leave(int member);
void reduce_with_timers(int member); /* which deliver for a process that has detached */
void contribute_and_detach(int member);
void contribute_and_die(int member);
void die_at_once(int member);

#endif
