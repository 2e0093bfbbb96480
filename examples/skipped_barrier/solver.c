/* A relaxation solver with a bug: a thread whose cells have settled skips a barrier. The threads
 * are out of step from then on, and the program hangs as it ends. See docs/diagnosis.md. */
#include <omp.h>
#include <stdio.h>

enum { THREADS = 4, CELLS_EACH = 64, CELLS = THREADS * CELLS_EACH, STEPS = 116 };

static double now[CELLS + 2] = {1};
static double next[CELLS + 2];

static void relax(int first)
{
    for (int i = first; i < first + CELLS_EACH; i++)
        next[i] = (now[i - 1] + now[i + 1]) / 2;
}

static void commit(int first)
{
    for (int i = first; i < first + CELLS_EACH; i++)
        now[i] = next[i];
}

static int has_settled(int thread, int step)
{
    return thread == 2 && step == 88;
}

int main(void)
{
#pragma omp parallel num_threads(THREADS)
    for (int step = 0, thread = omp_get_thread_num(); step < STEPS; step++) {
        if (!has_settled(thread, step)) {
            relax(1 + thread * CELLS_EACH);
#pragma omp barrier
        }
        commit(1 + thread * CELLS_EACH);
#pragma omp barrier
    }
    printf("%f\n", now[1]);
    return 0;
}
