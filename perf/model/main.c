/* Runs the chosen experiments, and prints them as CSV or as a Markdown table for each scenario. */
#include "options.h"

#include <stdio.h>
#include <stdlib.h>

enum { NAME_WIDTH = 14, PATH_WIDTH = 6, TOTAL_WIDTH = 7 };

static struct experiment cells[SCENARIOS * CONTENDERS * MOST_PARTIES];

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

static void print_tables(const struct options *options, const struct cost *costs, int count)
{
    int columns = options->cpus.count;
    for (int i = 0; i < count; i++) {
        if (i % (columns * options->contenders.count) == 0) {
            printf("%s", i > 0 ? "\n" : "");
            print_table_head(options, cells[i].scenario);
        }
        if (i % columns == 0)
            printf("| %-*s |", NAME_WIDTH, cells[i].contender->name);
        print_cell(options, costs[i]);
        if ((i + 1) % columns == 0)
            printf("\n");
    }
}

static void print_csv(const struct options *options, const struct cost *costs, int count)
{
    printf("scenario,contender,cpus,path%s\n", options->totals ? ",total" : "");
    for (int i = 0; i < count; i++) {
        printf("%s,%s,%d,%.2f", cells[i].scenario->name, cells[i].contender->name, cells[i].cpus,
               costs[i].path);
        if (options->totals)
            printf(",%.2f", costs[i].total);
        printf("\n");
    }
}

static int list_cells(const struct options *options)
{
    int count = 0;
    for (int table = 0; table < options->scenarios.count; table++)
        for (int row = 0; row < options->contenders.count; row++)
            for (int column = 0; column < options->cpus.count; column++)
                cells[count++] =
                    (struct experiment){.scenario = &scenarios[options->scenarios.items[table]],
                                        .contender = contenders[options->contenders.items[row]],
                                        .cpus = options->cpus.items[column],
                                        .warm_up_phases = options->warm_up_phases};
    return count;
}

int main(int argc, char **argv)
{
    struct options options = options_parse(argc, argv);
    int count = list_cells(&options);
    const struct cost *costs = batch_run(cells, count);
    (options.csv ? print_csv : print_tables)(&options, costs, count);
    return EXIT_SUCCESS;
}
