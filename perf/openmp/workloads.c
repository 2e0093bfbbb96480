/* openmp_workloads NAME SECONDS: repeats one OpenMP construct or program step for that long, and
 * prints the nanoseconds of wall time and of CPU time for each repetition.
 *
 * The constructs are measured as in the EPCC benchmarks: each surrounds a short delay, and the time
 * of that delay alone is subtracted from the wall time. */
#include <omp.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

/* Lengths of work, in dependent multiply-adds of a few nanoseconds each. */
enum { DELAY = 32, SMALL = 1000, LARGE = 400000 };

static double seconds_on(clockid_t clock)
{
    struct timespec now;
    clock_gettime(clock, &now);
    return (double)now.tv_sec + (double)now.tv_nsec * 1e-9;
}

__attribute__((noinline)) static void work(int length)
{
    static const volatile double factor = 0.5;
    double value = factor;
    for (int i = 0; i < length; i++)
        value = value * factor + 1;
    if (value < 0)
        abort();
}

static void serial_gap(double seconds)
{
    for (double end = seconds_on(CLOCK_MONOTONIC) + seconds; seconds_on(CLOCK_MONOTONIC) < end;)
        work(DELAY);
}

/* By CPU time, which neighbours do not stretch, and at its best. */
static double seconds_of_delay(void)
{
    enum { PASSES = 5, COUNT = 5000 };
    double best = 1;
    for (int pass = 0; pass < PASSES; pass++) {
        double start = seconds_on(CLOCK_THREAD_CPUTIME_ID);
        for (int i = 0; i < COUNT; i++)
            work(DELAY);
        double each = (seconds_on(CLOCK_THREAD_CPUTIME_ID) - start) / COUNT;
        best = each < best ? each : best;
    }
    return best;
}

static void parallel(long count)
{
    for (long i = 0; i < count; i++) {
#pragma omp parallel
        work(DELAY);
    }
}

static void loop(long count)
{
#pragma omp parallel
    for (long i = 0, threads = omp_get_num_threads(); i < count; i++) {
#pragma omp for
        for (long item = 0; item < threads; item++)
            work(DELAY);
    }
}

static void barrier(long count)
{
#pragma omp parallel
    for (long i = 0; i < count; i++) {
        work(DELAY);
#pragma omp barrier
    }
}

static void single(long count)
{
#pragma omp parallel
    for (long i = 0; i < count; i++) {
#pragma omp single
        work(DELAY);
    }
}

static void reduction(long count)
{
    long sum = 0;
    for (long i = 0; i < count; i++) {
#pragma omp parallel reduction(+ : sum)
        {
            work(DELAY);
            sum++;
        }
    }
    if (sum != count * omp_get_max_threads())
        abort();
}

static void small_regions(int regions, int threads)
{
    for (int region = 0; region < regions; region++) {
#pragma omp parallel num_threads(threads)
        work(SMALL);
    }
}

static void task_region(void)
{
#pragma omp parallel
#pragma omp single
    for (int task = 0; task < 16 * omp_get_num_threads(); task++) {
#pragma omp task
        work(SMALL);
    }
}

static void tasks_and_loops(void)
{
    task_region();
    small_regions(20, omp_get_max_threads());
}

static void dynamic_schedule(void)
{
#pragma omp parallel for schedule(dynamic)
    for (int item = 0; item < 64; item++)
        work(item * SMALL / 64);
}

/* A different thread is last at each barrier, and at the join. */
static void long_phases(void)
{
#pragma omp parallel
    for (int phase = 0; phase < 4; phase++) {
        if (phase > 0) {
#pragma omp barrier
        }
        work(omp_get_thread_num() == phase % omp_get_num_threads() ? LARGE : LARGE / 2);
    }
}

static void alternating_sizes(void)
{
    small_regions(1, omp_get_max_threads());
    small_regions(1, omp_get_max_threads() + 1);
}

static void alternating_with_one(void)
{
    small_regions(1, omp_get_max_threads());
    small_regions(1, 1);
}

static void phases_then_gap(double seconds)
{
#pragma omp parallel
    {
        work(10 * SMALL);
#pragma omp barrier
        work(10 * SMALL);
    }
    serial_gap(seconds);
}

static void short_gaps(void)
{
    phases_then_gap(400e-6);
}

static void long_gaps(void)
{
    phases_then_gap(2e-3);
}

static void bursts_and_long_gaps(void)
{
    small_regions(10, omp_get_max_threads());
    serial_gap(2e-3);
}

static void irregular_long_gaps(void)
{
    static unsigned seed;
    small_regions(1 + rand_r(&seed) % 20, omp_get_max_threads());
    serial_gap(2e-3);
}

static const struct workload {
    const char *name;
    void (*construct)(long count);
    void (*step)(void);
} workloads[] = {{"parallel", parallel, NULL},
                 {"for", loop, NULL},
                 {"barrier", barrier, NULL},
                 {"single", single, NULL},
                 {"reduction", reduction, NULL},
                 {"tasks", NULL, task_region},
                 {"tasks and loops", NULL, tasks_and_loops},
                 {"dynamic schedule", NULL, dynamic_schedule},
                 {"long phases", NULL, long_phases},
                 {"sizes N and N + 1", NULL, alternating_sizes},
                 {"sizes N and 1", NULL, alternating_with_one},
                 {"0.4 ms gaps", NULL, short_gaps},
                 {"2 ms gaps", NULL, long_gaps},
                 {"bursts and 2 ms gaps", NULL, bursts_and_long_gaps},
                 {"irregular 2 ms gaps", NULL, irregular_long_gaps},
                 {0}};

struct cost {
    double wall, cpu;
};

/* Batches grow until each takes a twentieth of the time. */
static struct cost measure(const struct workload *workload, double seconds)
{
    double start = seconds_on(CLOCK_MONOTONIC);
    double cpu_start = seconds_on(CLOCK_PROCESS_CPUTIME_ID);
    double now = start;
    long done = 0;
    for (long batch = 1; now - start < seconds;) {
        if (workload->construct)
            workload->construct(batch);
        for (long i = 0; workload->step && i < batch; i++)
            workload->step();
        done += batch;
        double before = now;
        now = seconds_on(CLOCK_MONOTONIC);
        batch *= now - before < seconds / 40 ? 2 : 1;
    }
    double cpu = seconds_on(CLOCK_PROCESS_CPUTIME_ID) - cpu_start;
    return (struct cost){(now - start) / (double)done, cpu / (double)done};
}

int main(int argc, char **argv)
{
    const struct workload *workload = workloads;
    while (argc == 3 && workload->name && strcmp(workload->name, argv[1]) != 0)
        workload++;
    double seconds = argc == 3 ? strtod(argv[2], NULL) : 0;
    if (!workload->name || !(seconds > 0)) {
        (void)fputs("usage: openmp_workloads NAME SECONDS\n", stderr);
        return EXIT_FAILURE;
    }
    double delay = workload->construct ? seconds_of_delay() : 0;
    measure(workload, seconds / 3); /* to start the threads, and let them settle */
    struct cost cost = measure(workload, seconds);
    printf("%.1f %.1f\n", (cost.wall - delay) * 1e9, cost.cpu * 1e9);
    return EXIT_SUCCESS;
}
