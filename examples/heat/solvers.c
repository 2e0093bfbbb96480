/* The stopping rule, and the solvers that the phaser is compared with. */
#include "solvers.h"

#include <support.h>

#include <math.h>
#include <omp.h>

int band_start(const struct run *run, int index)
{
    return 1 + share_start(run->field.size, run->threads, index);
}

double previous_change(const struct run *run, int step)
{
    double largest = 0;
    for (int i = 0; i < run->threads; i++)
        largest = fmax(largest, run->changes[i].of_step[(step - 1) % CHANGES_KEPT]);
    return largest;
}

bool is_last_step(const struct run *run, int step)
{
    return step + 1 == run->most_steps || (step > 0 && previous_change(run, step) < run->tolerance);
}

static void step_band(struct run *run, int index, int step)
{
    run->changes[index].of_step[step % CHANGES_KEPT] =
        field_step(&run->field, step, band_start(run, index), band_start(run, index + 1));
}

static void solve_band(struct run *run, int index, void (*meet)(void))
{
    for (int step = 0;; step++) {
        step_band(run, index, step);
        meet();
        if (is_last_step(run, step)) {
            if (index == 0)
                run->steps = step + 1;
            return;
        }
    }
}

static void meet_nobody(void) {}

void solve_serially(struct run *run)
{
    run->threads = 1;
    solve_band(run, 0, meet_nobody);
}

static pthread_barrier_t barrier;

static void meet_at_pthread_barrier(void)
{
    pthread_barrier_wait(&barrier);
}

static void solve_pthread_band(int index, void *run)
{
    solve_band(run, index, meet_at_pthread_barrier);
}

void solve_with_pthread(struct run *run)
{
    pthread_barrier_init(&barrier, NULL, (unsigned)run->threads);
    run_threads(run->threads, solve_pthread_band, run);
    pthread_barrier_destroy(&barrier);
}

static void meet_at_openmp_barrier(void)
{
#pragma omp barrier
}

void solve_with_openmp(struct run *run)
{
#pragma omp parallel num_threads(run->threads)
    {
#pragma omp single
        run->threads = omp_get_num_threads(); /* the runtime may grant fewer */
        solve_band(run, omp_get_thread_num(), meet_at_openmp_barrier);
    }
}

/* As most OpenMP codes are written: a fork and a join in every step. */
void solve_with_openmp_regions(struct run *run)
{
    int step = 0;
    do {
#pragma omp parallel for num_threads(run->threads)
        for (int index = 0; index < run->threads; index++)
            step_band(run, index, step);
    } while (!is_last_step(run, step++));
    run->steps = step;
}
