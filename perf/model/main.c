/* Runs the chosen experiments, and prints them as CSV or as a Markdown table for each scenario. */
#include "options.h"

#include <stdio.h>
#include <stdlib.h>

enum { NAME_WIDTH = 14, PATH_WIDTH = 6, TOTAL_WIDTH = 7 };

static int cell_width(const struct options *options)
{
    return PATH_WIDTH + (options->totals ? TOTAL_WIDTH : 0);
}

static void print_table_head(const struct options *options, const struct scenario *scenario)
{
    static const char rule[] = "--------------------";
    printf("`%s`: %s.\n\n| %-*s |", scenario->name, scenario->summary, NAME_WIDTH, "CPUs");
    for (int i = 0; i < options->cpus.count; i++)
        printf(" %*d |", cell_width(options), options->cpus.items[i]);
    printf("\n|%.*s|", NAME_WIDTH + 2, rule);
    for (int i = 0; i < options->cpus.count; i++)
        printf("%.*s:|", cell_width(options) + 1, rule);
    printf("\n");
}

static void print_cell(const struct options *options, struct cost cost)
{
    char total[32];
    snprintf(total, sizeof total, "(%.0f)", cost.total);
    printf(" %*.1f", PATH_WIDTH, cost.path);
    if (options->totals)
        printf("%*s", TOTAL_WIDTH, total);
    printf(" |");
}

static void print_record(const struct options *options, struct experiment cell, struct cost cost)
{
    printf("%s,%s,%d,%.2f", cell.scenario->name, cell.contender->name, cell.cpus, cost.path);
    if (options->totals)
        printf(",%.2f", cost.total);
    printf("\n");
}

static void run_row(const struct options *options, const struct scenario *scenario,
                    const struct contender *contender)
{
    if (!options->csv)
        printf("| %-*s |", NAME_WIDTH, contender->name);
    for (int i = 0; i < options->cpus.count; i++) {
        struct experiment cell = {scenario, contender, options->cpus.items[i],
                                  options->warm_up_phases};
        struct cost cost = experiment_run(cell);
        if (options->csv)
            print_record(options, cell, cost);
        else
            print_cell(options, cost);
    }
    if (!options->csv)
        printf("\n");
}

int main(int argc, char **argv)
{
    struct options options = options_parse(argc, argv);
    if (options.csv)
        printf("scenario,contender,cpus,path%s\n", options.totals ? ",total" : "");
    for (int i = 0; i < options.scenarios.count; i++) {
        const struct scenario *scenario = &scenarios[options.scenarios.items[i]];
        if (!options.csv && i > 0)
            printf("\n");
        if (!options.csv)
            print_table_head(&options, scenario);
        for (int j = 0; j < options.contenders.count; j++)
            run_row(&options, scenario, contenders[options.contenders.items[j]]);
    }
    return EXIT_SUCCESS;
}
