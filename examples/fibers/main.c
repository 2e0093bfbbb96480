/* Heat spreads along a rod that has more patches than there are threads: fibers [PATCHES [THREADS]]
 *
 * Each patch is a fiber and a party, and its code is the plain blocking loop that a thread would
 * run. The phaser's progress hook makes the difference: a fiber that has to wait gives its thread
 * to another, and later goes on with whichever thread is free. */
#include "fibers.h"

#include <phaser.h>
#include <support.h>

#include <math.h>
#include <stdio.h>
#include <stdlib.h>

enum { CELLS = 4096 };

#define TOLERANCE 1e-3 /* the largest change in a step, at which the run ends */

struct rod {
    /* Step s reads heat[s % 2] and writes the other. Both ends stay at 0. */
    double heat[2][CELLS + 2];
    int steps;
    int patches;
    phaser_party_t **parties;
};

/* Returns the largest change in the cells from `first` up to `end`. */
static double diffuse(struct rod *rod, int step, int first, int end)
{
    const double *old = rod->heat[step % 2];
    double *new = rod->heat[1 - step % 2];
    double change = 0;
    for (int i = first; i < end; i++) {
        new[i] = (old[i - 1] + 2 * old[i] + old[i + 1]) / 4;
        change = fmax(change, fabs(new[i] - old[i]));
    }
    return change;
}

static void run_patch(int index, void *context)
{
    struct rod *rod = context;
    int first = 1 + share_start(CELLS, rod->patches, index);
    int end = 1 + share_start(CELLS, rod->patches, index + 1);
    int step = 0;
    double change;
    do {
        change = diffuse(rod, step, first, end);
        step = check(
            phaser_allreduce(rod->parties[index], &change, &change, 1, PHASER_DOUBLE, PHASER_MAX));
    } while (change > TOLERANCE);
    if (index == 0)
        rod->steps = step;
}

/* True tells the wait that the hook had work to do, so that it does not put the thread to sleep. */
static bool run_another_fiber(void *context)
{
    (void)context;
    fiber_yield();
    return true;
}

int main(int argc, char **argv)
{
    static struct rod rod, serial;
    rod.patches = argc > 1 ? parse_count("PATCHES", argv[1], 1, CELLS) : 64;
    int threads = argc > 2 ? parse_count("THREADS", argv[2], 1, CELLS) : available_cpus();
    for (int i = 1; i <= CELLS; i++)
        rod.heat[0][i] = serial.heat[0][i] = i / 100 % 2; /* hot and cold stripes */

    /* Passive, because spinning would keep the thread from the fibers that it is waiting for. */
    phaser_options_t options = {.progress = run_another_fiber,
                                .wait_policy = PHASER_POLICY_PASSIVE};
    phaser_t *team;
    rod.parties = allocate((size_t)rod.patches, sizeof(phaser_party_t *));
    check(phaser_create_tree(&team, rod.patches, rod.parties, NULL, &options));
    long moves = run_fibers(rod.patches, threads, run_patch, &rod);
    check(phaser_destroy(team));
    free(rod.parties);

    while (diffuse(&serial, serial.steps++, 1, CELLS + 1) > TOLERANCE)
        continue;
    bool same = rod.steps == serial.steps;
    for (int i = 1; i <= CELLS; i++)
        same = same && rod.heat[rod.steps % 2][i] == serial.heat[rod.steps % 2][i];
    printf("%d fibers on %d threads, %d steps, %ld changes of thread: %s the serial result\n",
           rod.patches, threads, rod.steps, moves, same ? "equal to" : "DIFFERS from");
    return same ? EXIT_SUCCESS : EXIT_FAILURE;
}
