/* The explorer's command line. */
#include "explorer/explorer.h"

#include <fnmatch.h>
#include <getopt.h>
#include <stdlib.h>

enum { QUICK_SEEDS = 2000, DEEP_SEEDS = 200000, BAD_USAGE = 2, LONGEST_NAME = 128 };

/* With more threads, even the orders in which they can start are too many. */
#define IS_EXHAUSTIVE (THREADS < 8)

/* NOLINTNEXTLINE(bugprone-reserved-identifier): the linker's names */
extern const struct scenario *const __start_scenarios[], *const __stop_scenarios[];

static struct {
    long bound; /* negative: each scenario's own, plus `extra` */
    unsigned extra;
    long seeds;
    long first_seed;
    const char *token;
    bool list;
} options = {.bound = -1, .seeds = QUICK_SEEDS, .first_seed = 1};

static _Noreturn void usage(const char *program)
{
    fprintf(stderr,
            "usage: %s [option]... [scenario or pattern]...\n"
            "  --deep          one more deviation in each search, and %d seeds\n"
            "  --bound N       search every execution with up to N deviations\n"
            "  --seeds N       then run N random executions (default %d)\n"
            "  --first-seed N  starting from this seed (default 1)\n"
            "  --replay TOKEN  run the execution that a failure named, and print its steps\n"
            "  --list          only name the scenarios\n",
            program, DEEP_SEEDS, QUICK_SEEDS);
    exit(BAD_USAGE);
}

static long number(const char *program)
{
    char *end;
    long value = strtol(optarg, &end, 10);
    if (end == optarg || *end || value < 0)
        usage(program);
    return value;
}

static void read_options(int argc, char **argv)
{
    static const struct option known[] = {
        {"deep", no_argument, NULL, 'd'},
        {"bound", required_argument, NULL, 'b'},
        {"seeds", required_argument, NULL, 's'},
        {"first-seed", required_argument, NULL, 'f'},
        {"replay", required_argument, NULL, 'r'},
        {"list", no_argument, NULL, 'l'},
        {0},
    };
    for (int option; (option = getopt_long(argc, argv, "", known, NULL)) != -1;) {
        if (option == 'd') {
            options.extra = 1;
            options.seeds = DEEP_SEEDS;
        } else if (option == 'b') {
            options.bound = number(argv[0]);
        } else if (option == 's') {
            options.seeds = number(argv[0]);
        } else if (option == 'f') {
            options.first_seed = number(argv[0]);
        } else if (option == 'r' && choices_start_replay(optarg)) {
            options.token = optarg;
        } else if (option == 'l') {
            options.list = true;
        } else {
            usage(argv[0]);
        }
    }
}

static void explore(const struct scenario *scenario)
{
    unsigned bound = options.bound < 0 ? scenario->bound + options.extra : (unsigned)options.bound;
    long executions = 0;
    /* Lower bounds first, so that a failure comes with the fewest deviations. */
    for (unsigned deviations = 0; IS_EXHAUSTIVE && deviations <= bound; deviations++) {
        choices_start_exhaustive(deviations);
        executions = 0;
        do {
            execute(scenario);
            executions++;
        } while (choices_next_exhaustive());
    }
    for (long i = 0; i < options.seeds; i++) {
        choices_start_random((uint64_t)options.first_seed + (uint64_t)i);
        execute(scenario);
    }
    report_unseen_cases();
    printf("%-58s bound %u: %8ld executions, random: %ld\n", scenario->name, bound, executions,
           options.seeds);
    fflush(stdout);
}

static void run(const char *program, const struct scenario *scenario)
{
    report_begin(program, scenario);
    if (options.list) {
        puts(scenario->name);
    } else if (options.token) {
        tracing = choices_start_replay(options.token);
        execute(scenario);
        printf("%s passes in this execution\n", scenario->name);
    } else {
        explore(scenario);
    }
}

static bool run_if_matching(const char *program, const char *pattern,
                            const struct scenario *scenario)
{
    bool matches = fnmatch(pattern, scenario->name, 0) == 0;
    if (matches)
        run(program, scenario);
    return matches;
}

static bool has_tiered_form(const struct scenario *scenario)
{
    static const char *const others[] = {"eventcount_*", "many_*", "policy_*", "shared_*",
                                         "tiers_*"};
    for (size_t i = 0; i < sizeof others / sizeof *others; i++)
        if (fnmatch(others[i], scenario->name, 0) == 0)
            return false;
    return true;
}

static void run_matching(const char *program, const char *pattern)
{
    bool found = false;
    for (const struct scenario *const *at = __start_scenarios; at < __stop_scenarios; at++) {
        char name[LONGEST_NAME];
        snprintf(name, sizeof name, "tiered_%s", (*at)->name);
        struct scenario tiered = {name, (*at)->run, (*at)->bound - ((*at)->bound > 0), true};
        found |= run_if_matching(program, pattern, *at);
        found |= has_tiered_form(*at) && run_if_matching(program, pattern, &tiered);
    }
    if (!found) {
        fprintf(stderr, "%s: no scenario matches \"%s\"; see --list\n", program, pattern);
        exit(BAD_USAGE);
    }
}

int main(int argc, char **argv)
{
    read_options(argc, argv);
    if (optind == argc)
        run_matching(argv[0], "*");
    for (int i = optind; i < argc; i++)
        run_matching(argv[0], argv[i]);
    return EXIT_SUCCESS;
}
