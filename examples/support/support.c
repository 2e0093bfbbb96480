#include "support.h"

#include <phaser.h>

#include <errno.h>
#include <sched.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

struct worker {
    pthread_t thread;
    int index;
    void (*body)(int index, void *context);
    void *context;
};

static _Noreturn void fail(const char *what, const char *why)
{
    (void)fprintf(stderr, "%s: %s: %s\n", program_invocation_short_name, what, why);
    exit(EXIT_FAILURE);
}

int check(int result)
{
    if (result < 0)
        fail("libphaser", phaser_strerror(result));
    return result;
}

void *allocate(size_t count, size_t size)
{
    void *memory = calloc(count, size);
    if (!memory)
        fail("cannot allocate memory", strerror(errno));
    return memory;
}

int parse_count(const char *what, const char *text, int least, int most)
{
    char *end;
    long number = strtol(text, &end, 10);
    if (end == text || end[strspn(end, " ")] || number < least || number > most) {
        char why[160];
        (void)snprintf(why, sizeof why, "\"%.40s\" is not a whole number from %d to %d", text,
                       least, most);
        fail(what, why);
    }
    return (int)number;
}

pthread_t spawn(void *(*function)(void *), void *argument)
{
    pthread_t thread;
    int error = pthread_create(&thread, NULL, function, argument);
    if (error)
        fail("cannot start a thread", strerror(error));
    return thread;
}

static void *run_worker(void *argument)
{
    const struct worker *worker = argument;
    worker->body(worker->index, worker->context);
    return NULL;
}

void run_threads(int threads, void (*body)(int index, void *context), void *context)
{
    struct worker *workers = allocate((size_t)threads, sizeof *workers);
    for (struct worker *worker = workers; worker < workers + threads; worker++) {
        *worker = (struct worker){.index = (int)(worker - workers), body, context};
        worker->thread = spawn(run_worker, worker);
    }
    while (threads > 0)
        pthread_join(workers[--threads].thread, NULL);
    free(workers);
}

int share_start(int total, int parts, int index)
{
    return (int)((long long)total * index / parts);
}

int available_cpus(void)
{
    cpu_set_t mask;
    return sched_getaffinity(0, sizeof mask, &mask) == 0 ? CPU_COUNT(&mask) : CPU_SETSIZE;
}

double seconds_now(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec + (double)now.tv_nsec * 1e-9;
}
