/* Reads the model's command line. */
#include "options.h"

#include <getopt.h>
#include <stdio.h>
#include <stdlib.h>

enum {
    FEWEST_CPUS = 2,
    FIRST_DEFAULT_CPUS = 4,
    WARM_UP_PHASES =
        5, /* until tiers have formed, and all who slept before that are back in step */
    EXIT_USAGE = 2
};

const struct contender *const contenders[] = {
    &default_contender,   &next_contender,         &allreduce_contender,
    &split_contender,     &tree_contender,         &tree_allreduce_contender,
    &fork_join_contender, &flat_contender,         &flat_allreduce_contender,
    &passive_contender,   &flat_passive_contender, &central_contender,
    &hypercube_contender, &distributed_contender,  &dissemination_contender};

static _Noreturn void help(void)
{
    printf("usage: phaser_model [OPTION...]\n"
           "Prints the modelled cost of a phase, in cache-line transfers on its critical path.\n\n"
           "  --scenarios LIST   names, separated by commas (default: all)\n"
           "  --contenders LIST  names, separated by commas (default: all)\n"
           "  --cpus LIST        counts from %d to %d (default: the powers of two from %d)\n"
           "  --warm-up N        phases before the %d that are timed (default: %d)\n"
           "  --csv              print scenario,contender,cpus,path instead of tables\n"
           "  --totals           also give the transfers that all CPUs make in a phase\n"
           "  --help             print this text\n\nScenarios:\n",
           FEWEST_CPUS, MOST_PARTIES, FIRST_DEFAULT_CPUS, TIMED_PHASES, WARM_UP_PHASES);
    for (int i = 0; i < SCENARIOS; i++)
        printf("  %-17s  %s\n", scenarios[i].name, scenarios[i].summary);
    printf("\nContenders:\n");
    for (int i = 0; i < CONTENDERS; i++)
        printf("  %-17s  %s\n", contenders[i]->name, contenders[i]->summary);
    exit(EXIT_SUCCESS);
}

static _Noreturn void suggest_help(void)
{
    fprintf(stderr, "Try 'phaser_model --help'.\n");
    exit(EXIT_USAGE);
}

static _Noreturn void refuse(const char *problem, const char *text)
{
    fprintf(stderr, "phaser_model: %s '%s'\n", problem, text);
    suggest_help();
}

static int parse_number(const char *option, const char *text, int least, int most)
{
    char *end;
    long number = strtol(text, &end, 10);
    if (*end || number < least || number > most) {
        fprintf(stderr, "phaser_model: %s takes from %d to %d, not '%s'\n", option, least, most,
                text);
        suggest_help();
    }
    return (int)number;
}

static int parse_cpus(const char *text)
{
    return parse_number("--cpus", text, FEWEST_CPUS, MOST_PARTIES);
}

static int parse_scenario(const char *text)
{
    for (int i = 0; i < SCENARIOS; i++)
        if (strcmp(text, scenarios[i].name) == 0)
            return i;
    refuse("unknown scenario", text);
}

static int parse_contender(const char *text)
{
    for (int i = 0; i < CONTENDERS; i++)
        if (strcmp(text, contenders[i]->name) == 0)
            return i;
    refuse("unknown contender", text);
}

static void add(struct selection *selection, int item)
{
    for (int i = 0; i < selection->count; i++)
        if (selection->items[i] == item)
            return;
    selection->items[selection->count++] = item;
}

static void add_list(struct selection *selection, char *list, int (*parse)(const char *))
{
    while (list)
        add(selection, parse(strsep(&list, ",")));
}

static void fill_defaults(struct options *options)
{
    if (options->scenarios.count == 0)
        for (int i = 0; i < SCENARIOS; i++)
            add(&options->scenarios, i);
    if (options->contenders.count == 0)
        for (int i = 0; i < CONTENDERS; i++)
            add(&options->contenders, i);
    if (options->cpus.count == 0)
        for (int cpus = FIRST_DEFAULT_CPUS; cpus <= MOST_PARTIES; cpus *= 2)
            add(&options->cpus, cpus);
}

struct options options_parse(int argc, char **argv)
{
    static const struct option known[] = {{"scenarios", required_argument, NULL, 's'},
                                          {"contenders", required_argument, NULL, 'c'},
                                          {"cpus", required_argument, NULL, 'n'},
                                          {"warm-up", required_argument, NULL, 'w'},
                                          {"csv", no_argument, NULL, 'v'},
                                          {"totals", no_argument, NULL, 't'},
                                          {"help", no_argument, NULL, 'h'},
                                          {NULL, 0, NULL, 0}};
    struct options options = {.warm_up_phases = WARM_UP_PHASES};
    for (int option; (option = getopt_long(argc, argv, "h", known, NULL)) != -1;) {
        if (option == 's')
            add_list(&options.scenarios, optarg, parse_scenario);
        else if (option == 'c')
            add_list(&options.contenders, optarg, parse_contender);
        else if (option == 'n')
            add_list(&options.cpus, optarg, parse_cpus);
        else if (option == 'w')
            options.warm_up_phases = parse_number("--warm-up", optarg, 1, MOST_WARM_UP_PHASES);
        else if (option == 'v')
            options.csv = true;
        else if (option == 't')
            options.totals = true;
        else if (option == 'h')
            help();
        else
            suggest_help();
    }
    if (optind < argc)
        refuse("unexpected argument", argv[optind]);
    fill_defaults(&options);
    return options;
}
