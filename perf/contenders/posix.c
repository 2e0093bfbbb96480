/* pthread_barrier_t, from glibc or the drop-in, and notification as written without a phaser. */
#include "harness.h"

#include <dlfcn.h>
#include <pthread.h>
#include <semaphore.h>
#include <spawn.h>
#include <stdalign.h>
#include <stdio.h>
#include <string.h>
#include <sys/eventfd.h>
#include <sys/wait.h>
#include <unistd.h>

static struct slot {
    alignas(BENCH_LINE) pthread_barrier_t barrier;
} * slots;

static void init(pthread_barrier_t *barrier, const pthread_barrierattr_t *attributes)
{
    BENCH_REQUIRE(pthread_barrier_init(barrier, attributes, (unsigned)bench_job.parties) == 0);
}

static void setup(void)
{
    Dl_info owner;
    BENCH_REQUIRE(dladdr(dlsym(RTLD_DEFAULT, "pthread_barrier_wait"), &owner));
    bool replaced = strstr(owner.dli_fname, "libphaser_pthread") != NULL;
    BENCH_REQUIRE(replaced == (strcmp(bench_job.kind, "drop-in") == 0));

    slots = bench_allocate((size_t)(bench_job.teams + 1) * sizeof *slots);
    for (int team = 0; team < bench_job.teams; team++)
        init(&slots[team].barrier, NULL);
}

static void barrier(struct bench_worker *w)
{
    pthread_barrier_t *own = &slots[w->team].barrier;
    while (bench_next(w))
        pthread_barrier_wait(own);
}

/* Every phase is on a new barrier, which worker 0 makes during the phase before. */
static void create(struct bench_worker *w)
{
    for (int now = 0; bench_next(w); now ^= 1) {
        if (w->id == 0)
            init(&slots[!now].barrier, NULL);
        pthread_barrier_wait(&slots[now].barrier);
        if (w->id == 0)
            pthread_barrier_destroy(&slots[now].barrier);
    }
}

/* Every phase is a whole run of short_program.c, which inherits the preload if there is one. */
static void start_up(struct bench_worker *w)
{
    char program[] = SHORT_PROGRAM, threads[16];
    snprintf(threads, sizeof threads, "%d", bench_job.size);
    char *arguments[] = {program, threads, NULL};
    while (bench_next(w)) {
        pid_t child;
        int status;
        BENCH_REQUIRE(posix_spawn(&child, program, NULL, NULL, arguments, environ) == 0);
        BENCH_REQUIRE(waitpid(child, &status, 0) == child && status == 0);
    }
}

/* The harness starts no process's first phase before all have set up. */
static void setup_shared(void)
{
    pthread_barrierattr_t attributes;
    pthread_barrierattr_init(&attributes);
    pthread_barrierattr_setpshared(&attributes, PTHREAD_PROCESS_SHARED);
    slots = bench_shared();
    if (bench_job.process == 0)
        init(&slots->barrier, &attributes);
}

struct listener {
    struct listener *next;
    int eventfd; /* or -1, for the semaphore */
    sem_t semaphore;
};

/* Adds @self to a locked list. The last party to do so tells everyone on it. */
static void arrive_and_listen(struct listener *self)
{
    static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
    static struct listener *listeners;
    static int count;

    struct listener *due = NULL;
    pthread_mutex_lock(&lock);
    self->next = listeners;
    listeners = self;
    if (++count == bench_job.parties) {
        due = listeners;
        listeners = NULL;
        count = 0;
    }
    pthread_mutex_unlock(&lock);
    for (struct listener *next; due; due = next) {
        next = due->next;
        due->eventfd < 0 ? sem_post(&due->semaphore) : eventfd_write(due->eventfd, 1);
    }
}

static void notify(struct bench_worker *w)
{
    struct listener *self = bench_allocate(sizeof *self);
    self->eventfd = strcmp(bench_job.feature, "notify-fd") == 0 ? eventfd(0, 0) : -1;
    sem_init(&self->semaphore, 0, 0);
    for (eventfd_t fired; bench_next(w);) {
        arrive_and_listen(self);
        self->eventfd < 0 ? sem_wait(&self->semaphore) : eventfd_read(self->eventfd, &fired);
    }
}

int main(void)
{
    static const struct bench_routine routines[] = {
        {"pthread", "barrier", setup, barrier},
        {"pthread", "create", setup, create},
        {"pthread", "shared", setup_shared, barrier},
        {"pthread", "start-up", setup, start_up},
        {"drop-in", "start-up", setup, start_up},
        {"drop-in", "barrier", setup, barrier},
        {"drop-in", "create", setup, create},
        {"locked-list", NULL, NULL, notify},
        {0},
    };
    return bench_main(routines);
}
