/* Runs the scenario that its argument names, or every correct one. */
#include "scenario.h"

#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { MOST_THREADS = 8 };

static _Atomic int finished_step;

void fail(const char *what, const char *file, int line)
{
    (void)fprintf(stderr, "%s:%d: not so: %s\n", file, line, what);
    abort();
}

void finish_step(int step)
{
    atomic_store_explicit(&finished_step, step, memory_order_relaxed);
}

void await_step(int step)
{
    while (atomic_load_explicit(&finished_step, memory_order_relaxed) < step)
        sched_yield();
}

struct thread {
    pthread_t handle;
    void (*body)(int index);
    int index;
};

static void *run_thread(void *argument)
{
    const struct thread *self = argument;
    self->body(self->index);
    return NULL;
}

void run_threads(int threads, void (*body)(int index))
{
    struct thread team[MOST_THREADS];
    finish_step(0);
    for (int i = 0; i < threads; i++) {
        team[i] = (struct thread){.body = body, .index = i};
        REQUIRE(pthread_create(&team[i].handle, NULL, run_thread, &team[i]) == 0);
    }
    for (int i = 0; i < threads; i++)
        pthread_join(team[i].handle, NULL);
}

int main(int argc, char **argv)
{
    int ran = 0;
    for (const struct scenario *s = argc > 1 ? racy_scenarios : correct_scenarios; s->name; s++) {
        if (argc > 1 && strcmp(argv[1], s->name) != 0)
            continue;
        (void)fprintf(stderr, "%s\n", s->name);
        s->run();
        ran++;
    }
    REQUIRE(ran > 0);
    return 0;
}
