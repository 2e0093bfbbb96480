/* Solves one heat problem on a phaser, a pthread barrier and OpenMP, checks each against a serial
 * run, and compares their times. */
#include "solvers.h"

#include <support.h>

#include <errno.h>
#include <getopt.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define TOLERANCE 1e-6

enum { LARGEST_SIZE = 16384 };

struct settings {
    int size, threads, most_steps;
    const char *image;
    bool only_openmp;
};

static _Noreturn void usage(int status)
{
    (void)fputs("usage: heat [--size N] [--threads N] [--steps N] [--image FILE] [--openmp]\n"
                "  --size     cells along each side of the plate (96)\n"
                "  --threads  at most one for each row (one for each CPU)\n"
                "  --steps    stop here if it has not converged (20000)\n"
                "  --image    where to draw the result, as a BMP (heat.bmp)\n"
                "  --openmp   run only the OpenMP solvers, and draw nothing\n",
                status == EXIT_SUCCESS ? stdout : stderr);
    exit(status);
}

static struct settings read_settings(int argc, char **argv)
{
    static const struct option options[] = {{"size", required_argument, NULL, 's'},
                                            {"threads", required_argument, NULL, 't'},
                                            {"steps", required_argument, NULL, 'n'},
                                            {"image", required_argument, NULL, 'o'},
                                            {"openmp", no_argument, NULL, 'm'},
                                            {"help", no_argument, NULL, 'h'},
                                            {0}};
    struct settings settings = {96, available_cpus(), 20000, "heat.bmp", false};
    for (int option; (option = getopt_long(argc, argv, "h", options, NULL)) != -1;) {
        if (option == 's')
            settings.size = parse_count("--size", optarg, 1, LARGEST_SIZE);
        else if (option == 't')
            settings.threads = parse_count("--threads", optarg, 1, LARGEST_SIZE);
        else if (option == 'n')
            settings.most_steps = parse_count("--steps", optarg, 1, INT_MAX);
        else if (option == 'o')
            settings.image = optarg;
        else if (option == 'm')
            settings.only_openmp = true;
        else
            usage(option == 'h' ? EXIT_SUCCESS : EXIT_FAILURE);
    }
    if (optind < argc)
        usage(EXIT_FAILURE);
    if (settings.threads > settings.size)
        settings.threads = settings.size;
    return settings;
}

/* Runs a solver and prints its line. The caller destroys the field. */
static struct run timed(const char *name, void (*solve)(struct run *), struct settings settings)
{
    struct run run = {
        .field = field_create(settings.size),
        .threads = settings.threads,
        .most_steps = settings.most_steps,
        .tolerance = TOLERANCE,
        .changes = allocate((size_t)settings.threads, sizeof(struct changes)),
    };
    double start = seconds_now();
    solve(&run);
    double seconds = seconds_now() - start;
    printf("%-16s %8.3f s %10.2f us a step", name, seconds, seconds * 1e6 / run.steps);
    free(run.changes);
    run.changes = NULL;
    return run;
}

static bool agrees(const struct run *serial, struct run run)
{
    bool same = run.steps == serial->steps && field_equal(&serial->field, &run.field, run.steps);
    puts(same ? "   equal to the serial result" : "   DIFFERS from the serial result");
    field_destroy(&run.field);
    return same;
}

static bool draw(const struct run *run, const char *path)
{
    if (!field_write_image(&run->field, run->steps, path)) {
        (void)fprintf(stderr, "heat: cannot write %s: %s\n", path, strerror(errno));
        return false;
    }
    printf("Wrote %s\n", path);
    return true;
}

int main(int argc, char **argv)
{
    struct settings settings = read_settings(argc, argv);
    printf("Heat diffusion on %d x %d cells with %d threads\n", settings.size, settings.size,
           settings.threads);
    (void)fflush(stdout);
    struct run serial = timed("serial", solve_serially, settings);
    printf("   %s after %d steps\n", serial.steps < settings.most_steps ? "converged" : "stopped",
           serial.steps);

    bool good = true;
    if (!settings.only_openmp) {
        good &= agrees(&serial, timed("libphaser", solve_with_phaser, settings));
        good &= agrees(&serial, timed("pthread barrier", solve_with_pthread, settings));
    }
    /* Last, because its idle threads go on spinning. */
    good &= agrees(&serial, timed("OpenMP barrier", solve_with_openmp, settings));
    good &= agrees(&serial, timed("OpenMP regions", solve_with_openmp_regions, settings));
    if (!settings.only_openmp)
        good &= draw(&serial, settings.image);
    field_destroy(&serial.field);
    return good ? EXIT_SUCCESS : EXIT_FAILURE;
}
