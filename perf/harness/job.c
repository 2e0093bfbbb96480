/* Starts a runner: reads the job, maps the board, and makes the processes and threads. */
#include "board.h"

#include <fcntl.h>
#include <pthread.h>
#include <sched.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

struct bench_job bench_job;
struct board *bench_board;
static cpu_set_t allowed; /* as the runner started */

void bench_fail(const char *what)
{
    fprintf(stderr, "%s\n", what);
    _exit(1);
}

void *bench_allocate(unsigned long bytes)
{
    bytes = (bytes / BENCH_LINE + 1) * BENCH_LINE;
    void *memory = aligned_alloc(BENCH_LINE, bytes);
    BENCH_REQUIRE(memory);
    return memset(memory, 0, bytes);
}

void *bench_shared(void)
{
    return bench_board->contender;
}

void bench_place(int id, enum placement placement)
{
    cpu_set_t set = allowed;
    if (placement != PLACE_FREE) {
        int skip = placement == PLACE_PINNED ? id % CPU_COUNT(&allowed) : 0;
        size_t cpu = 0;
        while (!CPU_ISSET(cpu, &allowed) || skip-- > 0)
            cpu++;
        CPU_ZERO(&set);
        CPU_SET(cpu, &set);
    }
    BENCH_REQUIRE(sched_setaffinity(0, sizeof set, &set) == 0);
}

static void divide_workers(struct bench_job *job)
{
    int workers = job->processes * job->threads;
    BENCH_REQUIRE(workers <= MAX_WORKERS);
    job->parties = workers / job->teams;
}

bool bench_read_team_size(void)
{
    char line[64];
    if (!fgets(line, sizeof line, stdin))
        return false;
    BENCH_REQUIRE(sscanf(line, "%d %d", &bench_job.threads, &bench_job.teams) == 2);
    divide_workers(&bench_job);
    return true;
}

void bench_open(int process)
{
    struct bench_job *job = &bench_job;
    const char *text = getenv("BENCH_JOB");
    if (!text || sscanf(text, "%31s %31s %d %d %d %d %511[^\n]", job->kind, job->feature,
                        &job->processes, &job->threads, &job->teams, &job->size, job->board) != 7)
        bench_fail("this program is started by scripts/bench");
    job->process = process;
    divide_workers(job);

    size_t bytes = sizeof(struct board) + MAX_WORKERS * sizeof(struct worker_record);
    int file = open(job->board, O_RDWR);
    BENCH_REQUIRE(file >= 0 && ftruncate(file, (off_t)bytes) == 0);
    bench_board = mmap(NULL, bytes, PROT_READ | PROT_WRITE, MAP_SHARED, file, 0);
    BENCH_REQUIRE(bench_board != MAP_FAILED);
    close(file);
    BENCH_REQUIRE(sched_getaffinity(0, sizeof allowed, &allowed) == 0);
    prctl(PR_SET_PDEATHSIG, SIGKILL); /* a spinner must not outlive the driver */
}

const struct bench_routine *bench_prepare(const struct bench_routine *routines)
{
    for (const struct bench_routine *r = routines; r->kind; r++) {
        if (strcmp(r->kind, bench_job.kind) != 0)
            continue;
        if (r->feature && strcmp(r->feature, bench_job.feature) != 0)
            continue;
        if (r->setup)
            r->setup();
        bench_await_start();
        return r;
    }
    bench_fail("this program has no such contender");
}

struct thread {
    pthread_t handle;
    int index;
    const struct bench_routine *routine;
};

static void *run_thread(void *argument)
{
    struct thread *thread = argument;
    thread->routine->loop(bench_enter(thread->index));
    return NULL;
}

void bench_run_threads(const struct bench_routine *routine)
{
    int count = bench_job.threads;
    struct thread *threads = bench_allocate((size_t)count * sizeof *threads);
    for (int i = 0; i < count; i++) {
        threads[i] = (struct thread){.index = i, .routine = routine};
        BENCH_REQUIRE(pthread_create(&threads[i].handle, NULL, run_thread, &threads[i]) == 0);
    }
    for (int i = 0; i < count; i++)
        pthread_join(threads[i].handle, NULL);
    free(threads);
}

int bench_main(const struct bench_routine *routines)
{
    bench_open(0);
    for (int process = 1; process < bench_job.processes; process++) {
        pid_t child = fork();
        BENCH_REQUIRE(child >= 0);
        if (child == 0) {
            prctl(PR_SET_PDEATHSIG, SIGKILL); /* fork clears it */
            bench_job.process = process;
            break;
        }
    }
    bench_run_threads(bench_prepare(routines));
    int status = 0;
    while (status == 0 && wait(&status) > 0)
        continue;
    return status != 0;
}
