/* One solver on each kind of barrier. Every thread owns a band of rows.
 *
 * A step's largest change is known only when all its rows are done, which on the phaser is after
 * the arrival. So all the solvers stop after the first step whose predecessor changed little. */
#ifndef HEAT_SOLVERS_H
#define HEAT_SOLVERS_H

#include "field.h"

enum { CHANGES_KEPT = 4 }; /* a thread may be a step ahead of one that is still reading */

struct changes {
    double of_step[CHANGES_KEPT];
    char apart[128]; /* keeps each thread's on its own cache line */
};

struct run {
    struct field field;
    int threads;
    int most_steps;
    double tolerance;
    struct changes *changes; /* one for each thread */
    int steps;               /* out */
};

/* The first row of a thread's band; for `index` = threads, the end of the last. */
int band_start(const struct run *run, int index);

/* The largest change in the step before `step`. */
double previous_change(const struct run *run, int step);

/* Whether `step` is the last. Every thread must have finished the step before it. */
bool is_last_step(const struct run *run, int step);

void solve_serially(struct run *run);
void solve_with_phaser(struct run *run);
void solve_with_pthread(struct run *run);
void solve_with_openmp(struct run *run);
void solve_with_openmp_regions(struct run *run);

#endif
