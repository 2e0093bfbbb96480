/* A user's program of two threads, built with each kind of barrier: solver skip|straggle
 * Tests find lines by the comments that end them. */
#include <pthread.h>
#include <stdbool.h>
#include <string.h>
#include <unistd.h>
#ifdef _OPENMP
#include <omp.h>
#endif

enum { STEPS = 8, SKIPPED_STEP = 3, DELAY_US = 10000 };

static bool skips;

#if defined WITH_PTHREAD || defined WITH_BOTH
static pthread_barrier_t barrier;
#define SET_UP() pthread_barrier_init(&barrier, NULL, 2)
#define BARRIER() pthread_barrier_wait(&barrier)
#elif defined WITH_LINKED
#include <phaser.h>
static phaser_t *phaser;
#define SET_UP() phaser_create(&phaser, 2, NULL)
#define BARRIER() phaser_arrive_and_await(phaser)
#else
#define SET_UP() 0
#define BARRIER() _Pragma("omp barrier")
#endif

/* The compiler may inline it into both threads, which gives each line two addresses. */
static void solve(int rank)
{
    for (int step = 0; step < STEPS; step++) {
        if (rank == 1 && !skips)
            usleep(DELAY_US);
        BARRIER(); /* computed */
        if (!(skips && rank == 1 && step == SKIPPED_STEP)) {
            BARRIER(); /* exchanged */
        }
    }
    while (skips && rank == 1)
        pause();
}

#ifndef _OPENMP
static void *second(void *unused)
{
    solve(1);
    return unused;
}
#endif

int main(int argc, char **argv)
{ /* main */
    skips = argc > 1 && strcmp(argv[1], "skip") == 0;
    if (SET_UP() != 0)
        return 1;
#ifndef _OPENMP
    pthread_t thread;
    if (pthread_create(&thread, NULL, second, NULL) != 0)
        return 1;
    solve(0);
    return pthread_join(thread, NULL);
#else
#pragma omp parallel num_threads(2) /* region */
    {
        solve(omp_get_thread_num());
        if (omp_get_thread_num() == 1)
            usleep(5 * DELAY_US); /* so that the region's end has a wait */
    }
    return 0;
#endif
}
