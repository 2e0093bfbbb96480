/* The program that the model runs: each CPU computes for a while and meets the others. */
#include "model.h"

#include <phaser.h>

enum {
    WARM_UP_PHASES = 3, /* until every line that is only read has reached every cache */
    TIMED_PHASES = 16,
    WORK_NS = 2000 /* so that nobody arrives while still holding a line from the phase before */
};

static phaser_party_t *handles[MOST_CPUS];

static void run_phases(phaser_party_t *party, int phases)
{
    bool reduce = experiment.reduce;
    for (int phase = 0; phase < phases; phase++) {
        double value = 1;
        model_compute(WORK_NS);
        int result = reduce ? phaser_allreduce(party, &value, &value, 1, PHASER_DOUBLE, PHASER_SUM)
                            : phaser_next(party);
        model_require(result >= 0 && (!reduce || value == experiment.cpus), "a correct result");
    }
}

static void run_party(int cpu)
{
    phaser_party_t *party = handles[cpu];
    run_phases(party, WARM_UP_PHASES);
    int64_t transfers = model_transfers();
    int64_t started = sys_now_ns();
    run_phases(party, TIMED_PHASES);
    double path = ((double)(sys_now_ns() - started) / TIMED_PHASES - WORK_NS) / TRANSFER_NS;
    double total = (double)(model_transfers() - transfers) / TIMED_PHASES;
    run_phases(party, 1); /* so that no thread ends while another is timing */
    model_add_result(path, total);
}

void workload(int unused)
{
    (void)unused;
    phaser_t *root;
    phaser_shape_t shape = {.fan_in = experiment.fan_in};
    phaser_options_t options = {.wait_policy = PHASER_POLICY_ACTIVE};
    model_require(phaser_create_tree(&root, experiment.cpus, handles, &shape, &options) == 0,
                  "a tree");
    for (int cpu = 0; cpu < experiment.cpus; cpu++)
        machine_spawn(run_party, cpu, (unsigned)cpu);
    machine_join();
    model_require(machine.sleeps == 0, "no sleep");
}
