/* The functions that the drop-in exports in place of the OpenMP runtime's. */
#include "host.h"

/* NOLINTNEXTLINE(bugprone-macro-parentheses): a declarator */
#define EXPORT(result, name, parameters) PHASER_API result name parameters;
REPLACED_FUNCTIONS(EXPORT)

static const struct runtime *runtime_at(uintptr_t address)
{
    return runtime_for(address, current_member ? current_member->shared->runtime : NULL);
}

/* A body tells where a call came from even if it is a tail call, so it is used where there is one.
 */
#define RUNTIME_OF(body) runtime_at((uintptr_t)(body))
#define CALL_SITE __builtin_return_address(0)
#define RUNTIME_OF_CALLER() runtime_at((uintptr_t)CALL_SITE)

/* Regions. */

/* Runs the construct on phasers, or else calls the runtime's function of the same name. */
#define RUN_OR_PASS(name, request, ...)                                                            \
    const struct runtime *runtime = RUNTIME_OF(body);                                              \
    struct host *lender;                                                                           \
    if (host_run(runtime, &(request), &lender))                                                    \
        return;                                                                                    \
    runtime->name(body, data, threads, __VA_ARGS__);                                               \
    host_take_back(lender)

void GOMP_parallel(REGION, unsigned flags)
{
    struct request request = {{.body = body, .data = data}, threads, flags, false};
    RUN_OR_PASS(GOMP_parallel, request, flags);
}

/* libgomp hands out sections as the iterations of a dynamic loop from 1. */
void GOMP_parallel_sections(REGION, unsigned count, unsigned flags)
{
    struct request request = {
        {body, data, SCHEDULE_DYNAMIC, 1, count + 1L, 1, 1}, threads, flags, false};
    RUN_OR_PASS(GOMP_parallel_sections, request, count, flags);
}

#define CHUNKED_LOOP(name, schedule, is_for_libgomp)                                               \
    void name(REGION, LOOP, long chunk, unsigned flags)                                            \
    {                                                                                              \
        struct request request = {                                                                 \
            {body, data, schedule, start, end, step, chunk}, threads, flags, is_for_libgomp};      \
        RUN_OR_PASS(name, request, start, end, step, chunk, flags);                                \
    }

#define RUNTIME_LOOP(name)                                                                         \
    void name(REGION, LOOP, unsigned flags)                                                        \
    {                                                                                              \
        struct request request = {                                                                 \
            {body, data, SCHEDULE_RUNTIME, start, end, step, 0}, threads, flags, false};           \
        RUN_OR_PASS(name, request, start, end, step, flags);                                       \
    }

/* GCC makes this call for schedule(auto), with a body that never ends the loop. */
CHUNKED_LOOP(GOMP_parallel_loop_static, SCHEDULE_STATIC, true)
CHUNKED_LOOP(GOMP_parallel_loop_dynamic, SCHEDULE_DYNAMIC, false)
CHUNKED_LOOP(GOMP_parallel_loop_nonmonotonic_dynamic, SCHEDULE_DYNAMIC, false)
CHUNKED_LOOP(GOMP_parallel_loop_guided, SCHEDULE_GUIDED, false)
CHUNKED_LOOP(GOMP_parallel_loop_nonmonotonic_guided, SCHEDULE_GUIDED, false)
RUNTIME_LOOP(GOMP_parallel_loop_runtime)
RUNTIME_LOOP(GOMP_parallel_loop_nonmonotonic_runtime)
RUNTIME_LOOP(GOMP_parallel_loop_maybe_nonmonotonic_runtime)

static struct host *pass_through(const struct runtime *runtime, unsigned threads)
{
    struct host *lender;
    host_run(runtime, &(struct request){.threads = threads, .is_for_libgomp = true}, &lender);
    return lender;
}

unsigned GOMP_parallel_reductions(REGION, unsigned flags)
{
    const struct runtime *runtime = RUNTIME_OF(body);
    struct host *lender = pass_through(runtime, threads);
    unsigned size = runtime->GOMP_parallel_reductions(body, data, threads, flags);
    host_take_back(lender);
    return size;
}

/* Before version 4.9, GCC started a region with one call and ended it with another. */
#define OLD_START(name, parameters, ...)                                                           \
    void name parameters                                                                           \
    {                                                                                              \
        const struct runtime *runtime = RUNTIME_OF(body);                                          \
        pass_through(runtime, threads);                                                            \
        runtime->name(body, data, __VA_ARGS__);                                                    \
    }

/* clang-format off */
OLD_START(GOMP_parallel_start, (REGION), threads)
OLD_START(GOMP_parallel_sections_start, (REGION, unsigned count), threads, count)
OLD_START(GOMP_parallel_loop_static_start, (REGION, LOOP, long chunk),
          threads, start, end, step, chunk)
OLD_START(GOMP_parallel_loop_dynamic_start, (REGION, LOOP, long chunk),
          threads, start, end, step, chunk)
OLD_START(GOMP_parallel_loop_guided_start, (REGION, LOOP, long chunk),
          threads, start, end, step, chunk)
OLD_START(GOMP_parallel_loop_runtime_start, (REGION, LOOP), threads, start, end, step)
/* clang-format on */

void GOMP_parallel_end(void)
{
    const struct runtime *runtime = RUNTIME_OF_CALLER();
    runtime->GOMP_parallel_end();
    host_take_back(host_that_lent(runtime));
}

/* Barriers. */

/* Ends a work share with `end_nowait`, if given, and meets the team. False if it is not ours. */
static bool meet(const struct runtime *runtime, void (*end_nowait)(void), const void *site)
{
    struct member *member = member_in(runtime);
    if (!member)
        return false;
    if (end_nowait)
        end_nowait();
    member_barrier(member, site);
    return true;
}

/* No region runs on phasers while cancellation is enabled, so none of ours is ever cancelled. */
#define BARRIERS(name, end_nowait)                                                                 \
    void name(void)                                                                                \
    {                                                                                              \
        const struct runtime *runtime = RUNTIME_OF_CALLER();                                       \
        if (!meet(runtime, end_nowait, CALL_SITE))                                                 \
            runtime->name();                                                                       \
    }                                                                                              \
    bool name##_cancel(void)                                                                       \
    {                                                                                              \
        const struct runtime *runtime = RUNTIME_OF_CALLER();                                       \
        return !meet(runtime, end_nowait, CALL_SITE) && runtime->name##_cancel();                  \
    }

BARRIERS(GOMP_barrier, NULL)
BARRIERS(GOMP_loop_end, runtime->GOMP_loop_end_nowait)
BARRIERS(GOMP_sections_end, runtime->GOMP_sections_end_nowait)

/* The compiler adds a second barrier after the copies, so one place for the data is enough. */
void *GOMP_single_copy_start(void)
{
    const struct runtime *runtime = RUNTIME_OF_CALLER();
    struct member *member = member_in(runtime);
    if (!member)
        return runtime->GOMP_single_copy_start();
    if (runtime->GOMP_single_start())
        return NULL;
    member_barrier(member, CALL_SITE);
    return member->shared->copyprivate;
}

void GOMP_single_copy_end(void *data)
{
    const struct runtime *runtime = RUNTIME_OF_CALLER();
    struct member *member = member_in(runtime);
    if (!member) {
        runtime->GOMP_single_copy_end(data);
        return;
    }
    member->shared->copyprivate = data;
    member_barrier(member, CALL_SITE);
}

/* Ordered loops. libgomp gives thread 0 the first turn of a static one. If the loop is empty, that
 * turn stays in the team, and would be taken in a later region. */

#define ORDERED_LOOP(name, parameters, counts_up, ...)                                             \
    bool name parameters                                                                           \
    {                                                                                              \
        const struct runtime *runtime = RUNTIME_OF_CALLER();                                       \
        struct member *member = member_in(runtime);                                                \
        if (member && ((counts_up) ? start >= end : start <= end))                                 \
            member->has_spare_turn = true;                                                         \
        return runtime->name(__VA_ARGS__);                                                         \
    }

/* clang-format off */
ORDERED_LOOP(GOMP_loop_ordered_static_start, (LOOP, long chunk, long *first, long *last),
             step > 0, start, end, step, chunk, first, last)
ORDERED_LOOP(GOMP_loop_ordered_runtime_start, (LOOP, long *first, long *last),
             step > 0, start, end, step, first, last)
ORDERED_LOOP(GOMP_loop_ordered_start,
             (LOOP, long schedule, long chunk, long *first, long *last, void *reductions,
              void **memory),
             step > 0, start, end, step, schedule, chunk, first, last, reductions, memory)
ORDERED_LOOP(GOMP_loop_ull_ordered_static_start,
             (WIDE_LOOP, wide_t chunk, wide_t *first, wide_t *last),
             up, up, start, end, step, chunk, first, last)
ORDERED_LOOP(GOMP_loop_ull_ordered_runtime_start, (WIDE_LOOP, wide_t *first, wide_t *last),
             up, up, start, end, step, first, last)
ORDERED_LOOP(GOMP_loop_ull_ordered_start,
             (WIDE_LOOP, long schedule, wide_t chunk, wide_t *first, wide_t *last, void *reductions,
              void **memory),
             up, up, start, end, step, schedule, chunk, first, last, reductions, memory)
/* clang-format on */

/* Tasks. */

static const struct runtime *before_task(void (*body)(void *))
{
    const struct runtime *runtime = RUNTIME_OF(body);
    struct member *member = member_in(runtime);
    if (member)
        member_expect_tasks(member);
    return runtime;
}

void GOMP_task(TASK, bool may_defer, unsigned flags, void **depend, int priority, void *detach)
{
    before_task(body)->GOMP_task(body, data, copy, size, align, may_defer, flags, depend, priority,
                                 detach);
}

void GOMP_taskloop(TASKLOOP, LOOP)
{
    before_task(body)->GOMP_taskloop(body, data, copy, size, align, flags, tasks, priority, start,
                                     end, step);
}

void GOMP_taskloop_ull(TASKLOOP, wide_t start, wide_t end, wide_t step)
{
    before_task(body)->GOMP_taskloop_ull(body, data, copy, size, align, flags, tasks, priority,
                                         start, end, step);
}

void GOMP_target(int device, void (*body)(void *), const void *unused, MAPS, unsigned char *kinds)
{
    host_expect_target();
    before_task(body)->GOMP_target(device, body, unused, maps, addresses, sizes, kinds);
}

void GOMP_target_ext(int device, void (*body)(void *), MAPS, unsigned short *kinds, unsigned flags,
                     void **depend, void **arguments)
{
    host_expect_target();
    before_task(body)->GOMP_target_ext(device, body, maps, addresses, sizes, kinds, flags, depend,
                                       arguments);
}

/* Pausing ends the threads of our pool, and then of the thread's own. A program may have found
 * these by name, and have no runtime that offers them. */
#define PAUSE(name, parameters, ...)                                                               \
    int name parameters                                                                            \
    {                                                                                              \
        const struct runtime *runtime = RUNTIME_OF_CALLER();                                       \
        if (!runtime || !runtime->name)                                                            \
            return -1;                                                                             \
        struct host *lender = host_lend(runtime);                                                  \
        if (lender)                                                                                \
            runtime->name(__VA_ARGS__);                                                            \
        host_take_back(lender);                                                                    \
        return runtime->name(__VA_ARGS__);                                                         \
    }

/* clang-format off */
PAUSE(omp_pause_resource, (int kind, int device), kind, device)
PAUSE(omp_pause_resource_, (const int *kind, const int *device), kind, device)
PAUSE(omp_pause_resource_all, (int kind), kind)
PAUSE(omp_pause_resource_all_, (const int *kind), kind)
/* clang-format on */
