/* A library with OpenMP in it, for a program to load. */
#include "plugin.h"

#include <omp.h>
#include <pthread.h>
#include <stdlib.h>

static int steps;
#pragma omp threadprivate(steps)

static int step(void)
{
    int sum = 0;
    int seen[8] = {0};
#pragma omp parallel reduction(+ : sum)
    {
        sum += ++steps * (omp_get_thread_num() + 1);
#pragma omp for schedule(dynamic)
        for (int item = 0; item < 8; item++)
            seen[item] += omp_get_num_threads();
        for (int item = 0; item < 8; item++)
            sum += 1000 * seen[item];
    }
    return sum;
}

static int call(void (*function)(int *done))
{
    int done = 0;
    int seen = 0;
#pragma omp parallel reduction(+ : seen)
    {
        if (omp_get_thread_num() == 0)
            function(&done);
#pragma omp barrier
        seen += done;
    }
    return seen;
}

static void spawn(int *done)
{
#pragma omp task
    ++*done;
}

static void *warm_up(void *unused)
{
    step();
    return unused;
}

/* The loader holds its lock meanwhile, so other threads must not need it. */
__attribute__((constructor)) static void start(void)
{
    if (getenv("PLUGIN_IS_IDLE"))
        return;
    pthread_t thread;
    if (getenv("PLUGIN_STARTS_A_THREAD") &&
        (pthread_create(&thread, NULL, warm_up, NULL) != 0 || pthread_join(thread, NULL) != 0))
        abort();
#pragma omp parallel
    {
#pragma omp barrier
        steps = 0;
    }
    step();
}

const struct plugin plugin = {step, call, spawn};
