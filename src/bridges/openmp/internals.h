/* Everything that the drop-in knows of libgomp beyond its exported functions.
 *
 * libgomp keeps each thread's place in OpenMP in one thread-local block. By exchanging parts of
 * that block, a thread can leave a region open and look serial, and can own two pools of threads.
 * internals_probe() checks each field that is used against libgomp's behaviour. */
#ifndef OPENMP_INTERNALS_H
#define OPENMP_INTERNALS_H

#include "runtime.h"

/* Where things are in one libgomp, in bytes. */
struct layout {
    size_t block;      /* in the thread-local storage of the module */
    size_t shift;      /* of the block's later fields, in versions that have a default allocator */
    size_t controls;   /* in a task */
    size_t task_count; /* in a team */
};

/* One thread's block. */
struct gomp_thread {
    char *block;
    struct layout layout;
};

/* A thread's team, nesting level, work share and task. */
struct context {
    uint64_t words[10];
};

/* The control variables that a region inherits. */
struct controls {
    uint64_t words[6];
};

/* Whether this is a version of libgomp whose behaviour is known. */
bool internals_are_known(const struct runtime *runtime);

enum probe { PROBE_PASSED, PROBE_FAILED, PROBE_FOUND_POOL };

/* Finds and checks the block of the calling thread, which is in no region, with a region of one
 * thread. PROBE_FOUND_POOL means that it is sound, but has run a region before. */
enum probe internals_probe(const struct runtime *runtime, struct gomp_thread *out);

struct gomp_thread internals_thread(const struct runtime *runtime, const struct layout *layout);

/* A mark on an initial thread. A target region on the host hides it, as it gets a blank block. */
void thread_set_mark(const struct gomp_thread *thread, const void *mark);
const void *thread_mark(const struct gomp_thread *thread);

void thread_save(const struct gomp_thread *thread, struct context *out);
void thread_restore(const struct gomp_thread *thread, const struct context *context);

/* Returns the pool that the thread had. Given NULL, libgomp makes a new one when it needs one. */
void *thread_exchange_pool(const struct gomp_thread *thread, void *pool);

/* Has libgomp free the thread's pool, even if its destructor for this thread has already run. */
void thread_free_pool_at_exit(const struct runtime *runtime);

/* Zeros stand for the process's initial values. */
struct controls thread_controls(const struct gomp_thread *thread);
void thread_set_controls(const struct gomp_thread *thread, const struct controls *controls);

/* The innermost team, or NULL. */
const void *thread_team(const struct gomp_thread *thread);
bool thread_team_has_tasks(const struct gomp_thread *thread);

/* A hash that is equal among the threads of a team that have met the same work-sharing constructs.
 */
uint64_t thread_progress(const struct gomp_thread *thread);

#endif
