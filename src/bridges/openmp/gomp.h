/* The calls that GCC compiles OpenMP into, as far as the drop-in replaces or makes them.
 *
 * Each list applies X(result type, name, parameters) to its functions. */
#ifndef OPENMP_GOMP_H
#define OPENMP_GOMP_H

#include <stdbool.h>
#include <stddef.h>

typedef unsigned long long wide_t;

/* clang-format off */
#define REGION void (*body)(void *), void *data, unsigned threads
#define LOOP long start, long end, long step
#define WIDE_LOOP bool up, wide_t start, wide_t end, wide_t step
#define TASK void (*body)(void *), void *data, void (*copy)(void *, void *), long size, long align
#define TASKLOOP TASK, unsigned flags, unsigned long tasks, int priority
#define MAPS size_t maps, void **addresses, size_t *sizes

#define REPLACED_FUNCTIONS(X)                                                                      \
    X(void, GOMP_parallel, (REGION, unsigned flags))                                               \
    X(unsigned, GOMP_parallel_reductions, (REGION, unsigned flags))                                \
    X(void, GOMP_parallel_sections, (REGION, unsigned count, unsigned flags))                      \
    X(void, GOMP_parallel_loop_static, (REGION, LOOP, long chunk, unsigned flags))                 \
    X(void, GOMP_parallel_loop_dynamic, (REGION, LOOP, long chunk, unsigned flags))                \
    X(void, GOMP_parallel_loop_guided, (REGION, LOOP, long chunk, unsigned flags))                 \
    X(void, GOMP_parallel_loop_nonmonotonic_dynamic, (REGION, LOOP, long chunk, unsigned flags))   \
    X(void, GOMP_parallel_loop_nonmonotonic_guided, (REGION, LOOP, long chunk, unsigned flags))    \
    X(void, GOMP_parallel_loop_runtime, (REGION, LOOP, unsigned flags))                            \
    X(void, GOMP_parallel_loop_nonmonotonic_runtime, (REGION, LOOP, unsigned flags))               \
    X(void, GOMP_parallel_loop_maybe_nonmonotonic_runtime, (REGION, LOOP, unsigned flags))         \
    X(void, GOMP_parallel_start, (REGION))                                                         \
    X(void, GOMP_parallel_sections_start, (REGION, unsigned count))                                \
    X(void, GOMP_parallel_loop_static_start, (REGION, LOOP, long chunk))                           \
    X(void, GOMP_parallel_loop_dynamic_start, (REGION, LOOP, long chunk))                          \
    X(void, GOMP_parallel_loop_guided_start, (REGION, LOOP, long chunk))                           \
    X(void, GOMP_parallel_loop_runtime_start, (REGION, LOOP))                                      \
    X(void, GOMP_parallel_end, (void))                                                             \
    X(void, GOMP_barrier, (void))                                                                  \
    X(bool, GOMP_barrier_cancel, (void))                                                           \
    X(void, GOMP_loop_end, (void))                                                                 \
    X(bool, GOMP_loop_end_cancel, (void))                                                          \
    X(void, GOMP_sections_end, (void))                                                             \
    X(bool, GOMP_sections_end_cancel, (void))                                                      \
    X(void *, GOMP_single_copy_start, (void))                                                      \
    X(void, GOMP_single_copy_end, (void *data))                                                    \
    X(bool, GOMP_loop_ordered_static_start, (LOOP, long chunk, long *first, long *last))           \
    X(bool, GOMP_loop_ordered_runtime_start, (LOOP, long *first, long *last))                      \
    X(bool, GOMP_loop_ordered_start, (LOOP, long schedule, long chunk, long *first, long *last,    \
                                      void *reductions, void **memory))                            \
    X(bool, GOMP_loop_ull_ordered_static_start, (WIDE_LOOP, wide_t chunk, wide_t *first,           \
                                                 wide_t *last))                                    \
    X(bool, GOMP_loop_ull_ordered_runtime_start, (WIDE_LOOP, wide_t *first, wide_t *last))         \
    X(bool, GOMP_loop_ull_ordered_start, (WIDE_LOOP, long schedule, wide_t chunk, wide_t *first,   \
                                          wide_t *last, void *reductions, void **memory))          \
    X(void, GOMP_task, (TASK, bool may_defer, unsigned flags, void **depend, int priority,         \
                        void *detach))                                                             \
    X(void, GOMP_taskloop, (TASKLOOP, LOOP))                                                       \
    X(void, GOMP_taskloop_ull, (TASKLOOP, wide_t start, wide_t end, wide_t step))                  \
    X(void, GOMP_target, (int device, void (*body)(void *), const void *unused, MAPS,              \
                          unsigned char *kinds))                                                   \
    X(void, GOMP_target_ext, (int device, void (*body)(void *), MAPS, unsigned short *kinds,       \
                              unsigned flags, void **depend, void **arguments))                    \
    X(int, omp_pause_resource, (int kind, int device))                                             \
    X(int, omp_pause_resource_, (const int *kind, const int *device))                              \
    X(int, omp_pause_resource_all, (int kind))                                                     \
    X(int, omp_pause_resource_all_, (const int *kind))

#define CALLED_FUNCTIONS(X)                                                                        \
    X(bool, GOMP_loop_start, (LOOP, long schedule, long chunk, long *first, long *last,            \
                              void *reductions, void **memory))                                    \
    X(void, GOMP_loop_end_nowait, (void))                                                          \
    X(void, GOMP_sections_end_nowait, (void))                                                      \
    X(bool, GOMP_single_start, (void))                                                             \
    X(int, omp_get_cancellation, (void))                                                           \
    X(int, omp_get_dynamic, (void))                                                                \
    X(int, omp_get_level, (void))                                                                  \
    X(int, omp_get_max_active_levels, (void))                                                      \
    X(int, omp_get_max_threads, (void))                                                            \
    X(int, omp_get_num_teams, (void))                                                              \
    X(int, omp_get_proc_bind, (void))                                                              \
    X(void, omp_get_schedule, (unsigned *kind, int *chunk))                                        \
    X(int, omp_get_thread_limit, (void))                                                           \
    X(int, omp_get_thread_num, (void))                                                             \
    X(void, omp_set_default_allocator, (size_t allocator))                                         \
    X(void, omp_set_dynamic, (int value))                                                          \
    X(void, omp_set_num_threads, (int threads))                                                    \
    X(void, omp_set_schedule, (unsigned kind, int chunk))
/* clang-format on */

/* The kinds of omp_sched_t, which GOMP_loop_start() takes too, after two of our own. */
enum schedule {
    SCHEDULE_RUNTIME = -1,
    SCHEDULE_NONE,
    SCHEDULE_STATIC,
    SCHEDULE_DYNAMIC,
    SCHEDULE_GUIDED,
    SCHEDULE_AUTO
};
#define SCHEDULE_MONOTONIC 0x80000000U

/* The bits of a region's flags that hold its proc_bind clause. */
#define PROC_BIND_FLAGS 7U

#endif
