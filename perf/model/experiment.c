/* Times one experiment, and checks that no party leaves a phase before all have arrived. */
#include "model.h"

#include <stdio.h>
#include <stdlib.h>

struct experiment experiment;

static struct {
    struct phase {
        int arrivals;
        int64_t last_arrival_ns;
        int64_t longest_work_ns;
    } phases[MOST_WARM_UP_PHASES + TIMED_PHASES + 1];
    int64_t elapsed_ns; /* over the timed phases; this and the next are sums over the CPUs */
    int64_t transfers;
} record;

void model_require(bool condition, const char *expectation)
{
    if (condition)
        return;
    fprintf(stderr, "phaser_model: %s, %s, %d CPUs: expected %s\n", experiment.scenario->name,
            experiment.contender->name, experiment.cpus, expectation);
    exit(EXIT_FAILURE);
}

/* One more follows the timed ones, so that no thread ends while another is timing. */
int experiment_phases(void)
{
    return experiment.warm_up_phases + TIMED_PHASES + 1;
}

void experiment_arrive(int cpu, int phase)
{
    struct phase *now = &record.phases[phase];
    int64_t work_ns = experiment.scenario->work_ns(cpu, experiment.cpus, phase);
    model_compute(work_ns);
    now->arrivals++;
    now->last_arrival_ns = larger_of(now->last_arrival_ns, sys_now_ns());
    now->longest_work_ns = larger_of(now->longest_work_ns, work_ns);
}

void experiment_depart(int phase)
{
    const struct phase *now = &record.phases[phase];
    model_require(now->arrivals == experiment.cpus && sys_now_ns() >= now->last_arrival_ns,
                  "no release before the last arrival");
    int timed = phase + 1 - experiment.warm_up_phases;
    if (timed == 0 || timed == TIMED_PHASES) {
        int sign = timed == 0 ? -1 : 1;
        record.transfers += sign * model_transfers();
        record.elapsed_ns += sign * sys_now_ns();
    }
}

static bool run(bool guess)
{
    memset(&record, 0, sizeof record);
    return model_run(guess);
}

struct cost experiment_run(struct experiment chosen)
{
    experiment = chosen;
    if (!run(true))
        model_require(run(false), "no poll ahead of a write");
    double added_ns = (double)record.elapsed_ns / chosen.cpus;
    for (int timed = 0; timed < TIMED_PHASES; timed++)
        added_ns -= (double)record.phases[chosen.warm_up_phases + timed].longest_work_ns;
    return (struct cost){.path = added_ns / TIMED_PHASES / TRANSFER_NS,
                         .total = (double)record.transfers / chosen.cpus / TIMED_PHASES};
}
