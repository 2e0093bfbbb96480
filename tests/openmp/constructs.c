/* OpenMP's constructs, each in a series of regions. */
#include "scenario.h"

#include <omp.h>
#include <sched.h>
#include <stdatomic.h>

enum { ITEMS = 60 };

static void plain_regions(void)
{
    int entered = 0;
    for (int round = 0; round < ROUNDS; round++) {
#pragma omp parallel reduction(+ : entered)
        entered++;
    }
    printf("%d entered\n", entered);
}

static void barriers(void)
{
    int step_of[THREADS] = {0};
    for (int round = 0; round < 50; round++) {
#pragma omp parallel
        for (int step = 2 * round + 1; step <= 2 * round + 2; step++) {
            step_of[omp_get_thread_num()] = step;
#pragma omp barrier
            for (int other = 0; other < THREADS; other++)
                REQUIRE(step_of[other] == step);
#pragma omp barrier
        }
    }
    printf("%d steps\n", step_of[0]);
}

static int visits[ITEMS];

static void visit(int item)
{
    if (item % 7 == 0)
        sched_yield(); /* lets a thread that wrongly skips a barrier get ahead */
    visits[item]++;
}

static void require_visits(int count)
{
    for (int item = 0; item < ITEMS; item++)
        REQUIRE(visits[item] == count);
}

static void loops(void)
{
    for (int round = 0; round < ROUNDS; round++) {
#pragma omp parallel for schedule(dynamic, 2)
        for (int item = 0; item < ITEMS; item++)
            visit(item);
#pragma omp parallel for schedule(monotonic : guided)
        for (int item = ITEMS - 1; item >= 0; item--)
            visit(item);
#pragma omp parallel
        {
#pragma omp for schedule(dynamic)
            for (int item = 0; item < ITEMS; item++)
                visit(item);
            require_visits(4 * round + 3);
#pragma omp barrier
#pragma omp for schedule(guided, 3) nowait
            for (int item = 0; item < ITEMS; item++)
                visit(item);
        }
        require_visits(4 * round + 4);
    }
    printf("%d visits\n", visits[0]);
}

static void runtime_schedules(void)
{
    static const omp_sched_t kinds[] = {omp_sched_auto, omp_sched_static, omp_sched_auto};
    for (int i = 0; i < 3; i++) {
        static char owners[ITEMS + 1];
        omp_set_schedule(kinds[i], 4);
        for (int round = 0; round < ROUNDS; round++) {
#pragma omp parallel for schedule(runtime)
            for (int item = 0; item < ITEMS; item++)
                owners[item] = (char)('0' + omp_get_thread_num());
        }
        puts(owners);
    }
}

static void sections(void)
{
    for (int round = 1; round <= ROUNDS; round++) {
#pragma omp parallel sections
        {
            visit(0);
#pragma omp section
            visit(1);
        }
#pragma omp parallel
        {
#pragma omp sections
            {
                visit(7);
#pragma omp section
                visit(8);
            }
            REQUIRE(visits[7] == round && visits[8] == round);
        }
    }
    printf("%d %d %d\n", visits[0], visits[1], visits[2]);
}

static void singles(void)
{
    int count = 0;
    for (int round = 1; round <= ROUNDS; round++) {
#pragma omp parallel
        {
            int copy = 0;
#pragma omp single
            count++;
#pragma omp single copyprivate(copy)
            copy = ++count;
            REQUIRE(copy == 2 * round);
        }
    }
    printf("%d singles\n", count);
}

static void ordered(void)
{
    unsigned hash = 0;
    unsigned chain[ITEMS] = {1};
    for (int round = 0; round < ROUNDS; round++) {
#pragma omp parallel for ordered schedule(dynamic)
        for (unsigned item = 0; item < 12; item++) {
#pragma omp ordered
            hash = hash * 31 + item;
        }
    }
    for (int round = 0; round < 2; round++) { /* libgomp only spins here */
#pragma omp parallel for ordered(1) schedule(static)
        for (int item = 1; item < ITEMS; item++) {
#pragma omp ordered depend(sink : item - 1)
            chain[item] += 3 * chain[item - 1];
#pragma omp ordered depend(source)
        }
    }
    printf("%u %u\n", hash, chain[ITEMS - 1]);
}

static int trips;

/* Defines a region with an ordered loop of `trips` iterations, which checks their order. */
#define ORDERED_REGION(name, type, directive)                                                      \
    static void name(void)                                                                         \
    {                                                                                              \
        type next = 0, end = (type)trips;                                                          \
        int done = 0;                                                                              \
        _Pragma("omp parallel") _Pragma(directive) for (type item = 0; item < end; item++)         \
        {                                                                                          \
            _Pragma("omp ordered") REQUIRE(item == next++);                                        \
            done++;                                                                                \
        }                                                                                          \
        REQUIRE(done == trips);                                                                    \
    }

/* One for each of libgomp's calls that can start such a loop with a static schedule. */
#define BY_CHUNK "omp for ordered schedule(static, 1) reduction(+ : done)"
#define AT_RUN_TIME "omp for ordered schedule(runtime) reduction(+ : done)"
#define FOR_TASKS "omp for ordered schedule(static, 1) reduction(task, + : done)"
ORDERED_REGION(by_chunk, long, BY_CHUNK)
ORDERED_REGION(at_run_time, long, AT_RUN_TIME)
ORDERED_REGION(for_tasks, long, FOR_TASKS)
ORDERED_REGION(wide_by_chunk, unsigned long long, BY_CHUNK)
ORDERED_REGION(wide_at_run_time, unsigned long long, AT_RUN_TIME)
ORDERED_REGION(wide_for_tasks, unsigned long long, FOR_TASKS)

static void empty_ordered(void)
{
    void (*const regions[])(void) = {by_chunk,      at_run_time,      for_tasks,
                                     wide_by_chunk, wide_at_run_time, wide_for_tasks};
    omp_set_schedule(omp_sched_static, 1);
    for (size_t i = 0; i < sizeof regions / sizeof *regions; i++) {
        plain_regions();
        trips = 0;
        regions[i]();
        trips = ITEMS;
        regions[i]();
    }
}

/* It returns only if another thread, from a barrier or from the region's end, runs the task. */
static void wait_for_own_task(void)
{
    for (int turn = 0; turn < 1000; turn++)
        sched_yield(); /* so that the others are likely to be waiting already */
    atomic_bool is_done = false;
#pragma omp task shared(is_done)
    is_done = true;
    while (!is_done)
        sched_yield();
#pragma omp taskwait
}

static void tasks(void)
{
    plain_regions();
#pragma omp parallel
    if (omp_get_thread_num() == 0)
        wait_for_own_task();
    plain_regions();
#pragma omp parallel
    {
#pragma omp barrier
        if (omp_get_thread_num() == 2)
            wait_for_own_task();
#pragma omp barrier
    }
    for (int round = 1; round <= 2; round++) {
        plain_regions();
#pragma omp parallel
        {
#pragma omp single
#pragma omp taskloop nogroup
            for (size_t item = 0; item < ITEMS; item++)
                visit((int)item);
            require_visits(round);
        }
    }
}

static void task_reductions(void)
{
    int sum = 0;
    plain_regions();
#pragma omp parallel reduction(task, + : sum)
#pragma omp task in_reduction(+ : sum)
    sum++;
    plain_regions();
#pragma omp parallel
#pragma omp for reduction(task, + : sum)
    for (int item = 0; item < ITEMS; item++)
        sum += item;
    plain_regions();
    printf("%d\n", sum);
}

/* Each inner team meets its own number of barriers, and its tasks are not the outer team's. */
static int inner_team(void)
{
    int sum = 0;
#pragma omp parallel num_threads(2) reduction(+ : sum)
    {
        for (int i = 0; i < omp_get_ancestor_thread_num(1); i++) {
#pragma omp barrier
        }
        sum += 100 * omp_get_level() + 10 * omp_get_team_size(1) + omp_get_num_threads();
#pragma omp task
        sched_yield();
    }
    return sum;
}

static void nesting(void)
{
    for (int levels = 1; levels <= 2; levels++) {
        omp_set_max_active_levels(levels);
        plain_regions();
        int sum = 0;
#pragma omp parallel reduction(+ : sum)
        {
            sum += inner_team();
#pragma omp barrier
        }
        printf("%d\n", sum);
    }
}

static void cancellation(void)
{
    atomic_int passed = 0;
    for (int round = 0; round < ROUNDS; round++) {
#pragma omp parallel
        {
#pragma omp for schedule(dynamic)
            for (int item = 0; item < ITEMS; item++)
                visit(item);
            require_visits(round + 1);
#pragma omp cancel parallel if (omp_get_thread_num() == 1)
#pragma omp barrier
            passed++;
        }
    }
    printf("%d passed\n", passed);
}

static int team_in_target(void)
{
    int size = 0;
#pragma omp target map(tofrom : size)
#pragma omp parallel num_threads(2) reduction(+ : size)
    size += omp_get_level();
    return size;
}

static void target(void)
{
    int sum = 0;
    plain_regions();
    printf("%d\n", team_in_target());
    plain_regions();
#pragma omp parallel reduction(+ : sum)
    sum += team_in_target();
    plain_regions();
#pragma omp teams num_teams(2) reduction(+ : sum)
#pragma omp parallel reduction(+ : sum)
    sum += 100 * omp_get_team_num() + omp_get_num_teams();
#pragma omp target nowait map(tofrom : visits)
    visits[0]++;
#pragma omp taskwait
    printf("%d %d\n", sum, visits[0]);
}

static void orphaned_loop(void)
{
#pragma omp for schedule(dynamic) nowait
    for (int item = 0; item < ITEMS; item++)
        visit(item);
}

/* OpenMP forbids a loop that only some threads meet, but libgomp forgets it with the region. */
static void out_of_step(void)
{
    for (int thread = 0; thread < THREADS; thread++) {
        plain_regions();
#pragma omp parallel
        if (omp_get_thread_num() == thread)
            orphaned_loop();
#pragma omp parallel
        if (omp_get_thread_num() != thread)
            orphaned_loop();
        require_visits(2 * thread + 2);
    }
}

void GOMP_parallel_start(void (*body)(void *), void *data, unsigned threads);
void GOMP_parallel_end(void);
typedef void start_loop(void (*body)(void *), void *data, unsigned threads, long start, long end,
                        long step, long chunk);
start_loop GOMP_parallel_loop_static_start, GOMP_parallel_loop_dynamic_start,
    GOMP_parallel_loop_guided_start;
bool GOMP_loop_runtime_next(long *start, long *end);
void GOMP_loop_end_nowait(void);

static _Thread_local int number;

static void check_number(void *unused)
{
    (void)unused;
#pragma omp barrier
    REQUIRE(number == omp_get_thread_num() + 1);
}

static void run_loop(void *unused)
{
    check_number(unused);
    for (long item, end; GOMP_loop_runtime_next(&item, &end);)
        for (; item < end; item++)
            visit((int)item);
    GOMP_loop_end_nowait();
}

static void old_interface(void)
{
#pragma omp parallel
    number = omp_get_thread_num() + 1;
    GOMP_parallel_start(check_number, NULL, 0);
    check_number(NULL);
    GOMP_parallel_end();
    start_loop *const starts[] = {GOMP_parallel_loop_static_start, GOMP_parallel_loop_dynamic_start,
                                  GOMP_parallel_loop_guided_start};
    for (int i = 0; i < 3; i++) {
        plain_regions();
        starts[i](run_loop, NULL, 0, 0, ITEMS, 1, 2);
        run_loop(NULL);
        GOMP_parallel_end();
        require_visits(i + 1);
    }
    plain_regions();
#pragma omp parallel
    check_number(NULL);
}

const struct scenario scenarios[] = {{"barriers", barriers},
                                     {"loops", loops},
                                     {"runtime_schedules", runtime_schedules},
                                     {"sections", sections},
                                     {"singles", singles},
                                     {"ordered", ordered},
                                     {"empty_ordered", empty_ordered},
                                     {"tasks", tasks},
                                     {"task_reductions", task_reductions},
                                     {"nesting", nesting},
                                     {"cancellation", cancellation},
                                     {"target", target},
                                     {"out_of_step", out_of_step},
                                     {"old_interface", old_interface},
                                     {0}};
