/* The solver on a phaser: the inner rows overlap the wait, and the callback decides when to stop.
 */
#include "solvers.h"

#include <phaser.h>
#include <support.h>

#include <math.h>
#include <stdio.h>

enum { STEPS_PER_REPORT = 2000 };

struct team {
    struct run *run;
    phaser_t *phaser;
};

static bool on_advance(int step, int parties, void *context)
{
    struct run *run = context;
    (void)parties;
    if (step > 0 && step % STEPS_PER_REPORT == 0) {
        printf("  step %7d   largest change %.2e\n", step, previous_change(run, step));
        (void)fflush(stdout);
    }
    return is_last_step(run, step);
}

static void solve_band(int index, void *context)
{
    const struct team *team = context;
    struct run *run = team->run;
    int first = band_start(run, index);
    int last = band_start(run, index + 1) - 1;
    for (int step = 0; step >= 0;) {
        /* Neighbours need only the outer rows of a band. */
        double outer = fmax(field_step(&run->field, step, first, first + 1),
                            field_step(&run->field, step, last, last + 1));
        int phase = phaser_arrive(team->phaser);
        double inner = field_step(&run->field, step, first + 1, last);
        run->changes[index].of_step[step % CHANGES_KEPT] = fmax(outer, inner);
        step = phaser_await(team->phaser, phase); /* PHASER_TERMINATED for all, at one step */
    }
}

void solve_with_phaser(struct run *run)
{
    struct team team = {.run = run};
    phaser_options_t options = {.on_advance = on_advance, .context = run, .name = "heat"};
    check(phaser_create(&team.phaser, run->threads, &options));
    run_threads(run->threads, solve_band, &team);

    phaser_termination_t end;
    check(phaser_termination(team.phaser, &end));
    run->steps = end.phase + 1;
    check(phaser_destroy(team.phaser));
}
