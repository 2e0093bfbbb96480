/* The program that the model runs: each CPU computes for a while and meets the others. */
#include "model.h"

static void run_party(int cpu)
{
    bool (*meet)(const struct member *) = experiment.contender->meet;
    struct member self = {.index = cpu, .parties = experiment.cpus};
    for (int phase = 0; phase < experiment_phases(); phase++) {
        self.epoch++;
        experiment_arrive(cpu, phase);
        model_require(meet(&self), "a correct result");
        experiment_depart(phase);
    }
}

void workload(int unused)
{
    (void)unused;
    const struct contender *contender = experiment.contender;
    machine.cpus = (unsigned)experiment.cpus;
    machine.setting[0] = contender->setting[0];
    machine.setting[1] = contender->setting[1];
    model_require(contender->create(experiment.cpus), "a barrier");
    for (int cpu = 0; cpu < experiment.cpus; cpu++)
        machine_spawn(run_party, cpu, (unsigned)cpu);
    machine_join();
    model_require(!contender->destroy || contender->destroy(), "a barrier that can be destroyed");
}
