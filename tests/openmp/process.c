/* Threads and processes that come and go around regions. */
#include "scenario.h"

#include <omp.h>
#include <pthread.h>
#include <sched.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

static void *run_regions(void *unused)
{
    for (int round = 0; round < ROUNDS; round++) {
        int sum = 0;
#pragma omp parallel reduction(+ : sum)
        {
#pragma omp barrier
            sum += omp_get_thread_num() + 1;
        }
        REQUIRE(sum == THREADS * (THREADS + 1) / 2);
    }
    return unused;
}

static void wait_until_alone(void)
{
    while (thread_count() > 1)
        sched_yield();
    puts("alone");
}

static void initial_threads(void)
{
    pthread_t threads[4];
    for (int i = 0; i < 4; i++)
        REQUIRE(pthread_create(&threads[i], NULL, run_regions, NULL) == 0);
    for (int i = 0; i < 4; i++)
        REQUIRE(pthread_join(threads[i], NULL) == 0);
    wait_until_alone();
}

/* The process ends only if the workers do. */
static void main_thread_exits(void)
{
    run_regions(NULL);
    puts("leaving");
    pthread_exit(NULL);
}

static void exit_in_region(void)
{
    run_regions(NULL);
#pragma omp parallel
    if (omp_get_thread_num() == 1) {
        puts("leaving");
        exit(EXIT_SUCCESS);
    }
    abort();
}

static void in_child(void *(*function)(void *))
{
    (void)fflush(stdout);
    pid_t child = fork();
    if (child == 0) {
        function(NULL);
        exit(EXIT_SUCCESS);
    }
    int status;
    REQUIRE(waitpid(child, &status, 0) == child && status == 0);
}

static void *run_alone(void *unused)
{
#pragma omp parallel num_threads(1)
    printf("level %d\n", omp_get_level());
    return unused;
}

/* A child of libgomp can start a team only if the parent has none. */
static void forks(void)
{
    in_child(run_regions);
    run_regions(NULL);
    in_child(run_alone);
    run_regions(NULL);
    REQUIRE(omp_pause_resource_all(omp_pause_soft) == 0);
    in_child(run_regions);
    run_regions(NULL);
}

static void pauses(void)
{
    run_regions(NULL);
    REQUIRE(omp_pause_resource(omp_pause_hard, omp_get_initial_device()) == 0);
    wait_until_alone();
    run_regions(NULL);
#pragma omp parallel
    REQUIRE(omp_pause_resource_all(omp_pause_soft) != 0);
    REQUIRE(omp_pause_resource_all(omp_pause_soft) == 0);
    wait_until_alone();
}

const struct scenario scenarios[] = {{"initial_threads", initial_threads},
                                     {"main_thread_exits", main_thread_exits},
                                     {"exit_in_region", exit_in_region},
                                     {"fork", forks},
                                     {"pause", pauses},
                                     {0}};
