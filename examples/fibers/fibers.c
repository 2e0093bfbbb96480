/* One queue of fibers, from which every thread takes the next, on ucontext. */
#include "fibers.h"

#include <support.h>

#include <stdbool.h>
#include <stdlib.h>
#include <sys/queue.h>
#include <ucontext.h>

enum { STACK_BYTES = 64 << 10 }; /* nothing guards its end */

struct fiber {
    ucontext_t own;
    ucontext_t *scheduler; /* of the thread that is running it */
    void (*body)(int index, void *context);
    void *context;
    int index;
    int thread;
    bool finished;
    long moves;
    STAILQ_ENTRY(fiber) in_queue;
    char stack[STACK_BYTES];
};

struct queue {
    pthread_mutex_t lock;
    STAILQ_HEAD(, fiber) ready;
};

static _Thread_local struct fiber *running;

/* Not inlined, so that no caller keeps the address of `running` from before a switch. */
__attribute__((noinline)) void fiber_yield(void)
{
    swapcontext(&running->own, running->scheduler);
}

static void start(void)
{
    struct fiber *self = running;
    self->body(self->index, self->context);
    self->finished = true;
    setcontext(self->scheduler);
}

/* Puts `previous` back, unless it is NULL, and takes the fiber that has waited longest. */
static struct fiber *take_next(struct queue *queue, struct fiber *previous)
{
    pthread_mutex_lock(&queue->lock);
    if (previous)
        STAILQ_INSERT_TAIL(&queue->ready, previous, in_queue);
    struct fiber *next = STAILQ_FIRST(&queue->ready);
    if (next)
        STAILQ_REMOVE_HEAD(&queue->ready, in_queue);
    pthread_mutex_unlock(&queue->lock);
    return next;
}

/* When the queue is empty, each fiber that is left has a thread, and this one may go. */
static void schedule(int thread, void *queue)
{
    ucontext_t scheduler;
    running = take_next(queue, NULL);
    while (running) {
        running->moves += running->scheduler && running->thread != thread;
        running->thread = thread;
        running->scheduler = &scheduler;
        swapcontext(&scheduler, &running->own);
        running = take_next(queue, running->finished ? NULL : running);
    }
}

static void make_context(struct fiber *fiber)
{
    getcontext(&fiber->own);
    fiber->own.uc_stack = (stack_t){.ss_sp = fiber->stack, .ss_size = sizeof fiber->stack};
    makecontext(&fiber->own, start, 0);
}

long run_fibers(int fibers, int threads, void (*body)(int index, void *context), void *context)
{
    struct queue queue = {PTHREAD_MUTEX_INITIALIZER, STAILQ_HEAD_INITIALIZER(queue.ready)};
    struct fiber *all = allocate((size_t)fibers, sizeof *all);
    for (int i = 0; i < fibers; i++) {
        all[i].body = body;
        all[i].context = context;
        all[i].index = i;
        make_context(&all[i]);
        STAILQ_INSERT_TAIL(&queue.ready, &all[i], in_queue);
    }
    run_threads(threads, schedule, &queue);

    long moves = 0;
    for (int i = 0; i < fibers; i++)
        moves += all[i].moves;
    free(all);
    return moves;
}
