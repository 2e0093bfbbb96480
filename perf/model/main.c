/* Prints the model's tables. An optional argument is the largest number of CPUs. */
#include "model.h"

#include <stdio.h>
#include <stdlib.h>

enum { FEWEST_CPUS = 4, LARGEST_FAN_IN = 32 };

struct experiment experiment;

void model_add_result(double path, double total)
{
    experiment.path += path / experiment.cpus;
    experiment.total += total / experiment.cpus;
}

static void print_cell(int cpus, int fan_in, bool reduce)
{
    char cell[32];
    experiment = (struct experiment){.cpus = cpus, .fan_in = fan_in, .reduce = reduce};
    model_run();
    snprintf(cell, sizeof cell, "%.0f (%.0f)", experiment.path, experiment.total);
    printf(" %11s |", cell);
}

static void print_table(const char *title, int most_cpus, bool reduce)
{
    printf("%s: transfers on a phase's critical path (and in all)\n\n| CPUs |        flat |",
           title);
    for (int fan_in = 2; fan_in <= LARGEST_FAN_IN; fan_in *= 2)
        printf("   fan-in %2d |", fan_in);
    printf("\n|-----:|");
    for (int fan_in = 1; fan_in <= LARGEST_FAN_IN; fan_in *= 2)
        printf("------------:|");
    for (int cpus = FEWEST_CPUS; cpus <= most_cpus; cpus *= 2) {
        printf("\n| %4d |", cpus);
        print_cell(cpus, cpus, reduce);
        for (int fan_in = 2; fan_in <= LARGEST_FAN_IN; fan_in *= 2)
            print_cell(cpus, fan_in, reduce);
    }
    printf("\n\n");
}

int main(int argc, char **argv)
{
    char *end = NULL;
    long most_cpus = argc > 1 ? strtol(argv[1], &end, 10) : MOST_CPUS;
    if (argc > 2 || (end && *end) || most_cpus < FEWEST_CPUS || most_cpus > MOST_CPUS) {
        fprintf(stderr, "usage: %s [most CPUs, from %d to %d]\n", argv[0], FEWEST_CPUS, MOST_CPUS);
        return EXIT_FAILURE;
    }
    print_table("phaser_next", (int)most_cpus, false);
    print_table("phaser_allreduce of one double", (int)most_cpus, true);
    return EXIT_SUCCESS;
}
