/* Runs many experiments at once. A process holds one virtual machine, so each CPU gets a process.
 */
#include "model.h"

#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

/* Shared with the workers. A worker's exit publishes its costs. */
struct batch {
    _Atomic int next;
    struct cost costs[];
};

static _Noreturn void fail(const char *call)
{
    perror(call);
    exit(EXIT_FAILURE);
}

static void work(struct batch *batch, const struct experiment *experiments, int count)
{
    for (int i; (i = sys_add(&batch->next, 1, RELAXED)) < count;)
        batch->costs[i] = experiment_run(experiments[i]);
}

/* After one fails, the others take no more experiments. */
static bool await_workers(struct batch *batch, int count)
{
    bool succeeded = true;
    for (int status; wait(&status) > 0;) {
        if (WIFSIGNALED(status))
            psignal(WTERMSIG(status), "phaser_model");
        if (status != 0) {
            succeeded = false;
            sys_store(&batch->next, count, RELAXED);
        }
    }
    return succeeded;
}

const struct cost *batch_run(const struct experiment *experiments, int count)
{
    struct batch *batch = mmap(NULL, sizeof *batch + (size_t)count * sizeof *batch->costs,
                               PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    cpu_set_t cpus;
    if (batch == MAP_FAILED)
        fail("phaser_model: mmap");
    if (sched_getaffinity(0, sizeof cpus, &cpus) != 0)
        fail("phaser_model: sched_getaffinity");
    int workers = CPU_COUNT(&cpus) < count ? CPU_COUNT(&cpus) : count;
    if (workers == 1) { /* in this process, where a debugger sees it */
        work(batch, experiments, count);
        return batch->costs;
    }
    for (int worker = 0; worker < workers; worker++) {
        pid_t child = fork();
        if (child < 0)
            fail("phaser_model: fork");
        if (child == 0) {
            work(batch, experiments, count);
            _exit(EXIT_SUCCESS);
        }
    }
    if (!await_workers(batch, count))
        exit(EXIT_FAILURE);
    return batch->costs;
}
