/* What must last from one region to the next, and what must not. */
#include "scenario.h"

#include <omp.h>
#include <sched.h>

static int own;
#pragma omp threadprivate(own)

static void count_regions(int regions, int threads)
{
    for (int region = 0; region < regions; region++) {
#pragma omp parallel num_threads(threads)
        own += omp_get_thread_num() + 1;
    }
}

static void print_own(void)
{
#pragma omp parallel for ordered schedule(static, 1)
    for (int thread = 0; thread < THREADS; thread++) {
#pragma omp ordered
        printf("%d\n", own);
    }
}

static void threadprivate(void)
{
    own = 1000;
#pragma omp parallel copyin(own)
    own++;
    for (int round = 0; round < 3; round++) {
        count_regions(ROUNDS, THREADS);
#pragma omp parallel
        {
            own *= 2;
#pragma omp task
            sched_yield();
        }
        print_own();
    }
    count_regions(ROUNDS, THREADS + 1);
    print_own();
}

static void print_controls(void)
{
    omp_sched_t kind;
    int chunk;
    omp_get_schedule(&kind, &chunk);
    printf("thread %d of %d, level %d, %d: threads %d, dynamic %d, schedule %d %d, levels %d, "
           "device %d, allocator %d, final %d\n",
           omp_get_thread_num(), omp_get_num_threads(), omp_get_level(), omp_in_parallel(),
           omp_get_max_threads(), omp_get_dynamic(), (int)kind, chunk, omp_get_max_active_levels(),
           omp_get_default_device(), (int)omp_get_default_allocator(), omp_in_final());
}

static void print_and_spoil_controls(void)
{
    for (int round = 0; round < ROUNDS; round++) {
#pragma omp parallel
        {
#pragma omp for ordered schedule(static, 1)
            for (int thread = 0; thread < THREADS; thread++) {
#pragma omp ordered
                print_controls();
            }
            omp_set_num_threads(7);
            omp_set_dynamic(1);
            omp_set_schedule(omp_sched_guided, 9);
            omp_set_max_active_levels(5);
            omp_set_default_device(4);
            omp_set_default_allocator(omp_low_lat_mem_alloc);
        }
    }
    print_controls();
}

static void controls(void)
{
    print_and_spoil_controls();
    omp_set_schedule(omp_sched_static, 3);
    print_and_spoil_controls();
    omp_set_default_allocator(omp_large_cap_mem_alloc);
    print_and_spoil_controls();
    omp_set_num_threads(2);
    print_and_spoil_controls();
    omp_set_max_active_levels(0);
    print_and_spoil_controls();
}

/* Orphaned constructs bind to no team between regions, and may hold regions of their own. */
static void serial_view(void)
{
    omp_nest_lock_t lock;
    omp_init_nest_lock(&lock);
    count_regions(ROUNDS, THREADS);
    omp_set_nest_lock(&lock);
    print_controls();
#pragma omp barrier
#pragma omp for schedule(dynamic)
    for (int item = 0; item < 3; item++)
        count_regions(ROUNDS, THREADS);
#pragma omp task final(1)
    {
        count_regions(ROUNDS, THREADS);
        print_controls();
    }
#pragma omp parallel
    REQUIRE(!omp_test_nest_lock(&lock) && !omp_in_final());
#pragma omp single
    printf("%d %d\n", own, omp_test_nest_lock(&lock));
}

/* It must give up on opening a team for each region, and come back when the size settles. */
static void alternating_sizes(void)
{
    for (int round = 0; round < 50; round++) {
        count_regions(1, THREADS + 1);
        count_regions(1, THREADS);
    }
    count_regions(50, THREADS);
    print_own();
}

static void one_thread_between(void)
{
    for (int round = 0; round < 40; round++) {
        omp_set_num_threads(THREADS);
        count_regions(1, THREADS);
        omp_set_num_threads(1);
#pragma omp parallel
        own++;
    }
    printf("%d\n", own);
}

static void print_place(void)
{
    cpu_set_t cpus;
    REQUIRE(sched_getaffinity(0, sizeof cpus, &cpus) == 0);
    printf("place %d of %d on %d CPUs, from CPU %d\n", omp_get_place_num(),
           omp_get_partition_num_places(), CPU_COUNT(&cpus), sched_getcpu());
}

static void print_places(void)
{
#pragma omp for ordered schedule(static, 1)
    for (int thread = 0; thread < omp_get_num_threads(); thread++) {
#pragma omp ordered
        print_place();
    }
}

static void affinity(void)
{
    for (int round = 0; round < 2; round++) {
        count_regions(ROUNDS, THREADS);
#pragma omp parallel
        print_places();
        print_place();
#pragma omp parallel proc_bind(master)
        print_places();
    }
}

/* With more threads than places, libgomp moves some in the second region after a change of size. */
static void places_after_growth(void)
{
    count_regions(ROUNDS, THREADS);
    count_regions(ROUNDS, THREADS + 1);
#pragma omp parallel num_threads(THREADS + 1)
    print_places();
}

/* Tasks that are left for the end of a region run with the allocator that its threads have set. */
static void allocator(void)
{
#pragma omp parallel
    {
        omp_set_default_allocator(omp_low_lat_mem_alloc);
#pragma omp barrier
        for (int task = 0; task < ROUNDS; task++) {
#pragma omp task
            printf("%d\n", omp_get_default_allocator() == omp_low_lat_mem_alloc);
        }
    }
}

const struct scenario scenarios[] = {{"threadprivate", threadprivate},
                                     {"controls", controls},
                                     {"serial_view", serial_view},
                                     {"alternating_sizes", alternating_sizes},
                                     {"one_thread_between", one_thread_between},
                                     {"affinity", affinity},
                                     {"places_after_growth", places_after_growth},
                                     {"allocator", allocator},
                                     {0}};
