#include "host.h"

#include "report.h"

#include <errno.h>
#include <limits.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>

enum {
    /* Opening and closing cost about as much as this many regions gain. */
    REGIONS_TO_PAY = 16,
    /* The most regions of one shape to pass through before trying again: 2^n - 1. */
    MOST_PATIENCE = 127,
    /* Bodies that are remembered to use tasks. One that is forgotten costs an opening. */
    TASK_BODIES = 32
};

/* What two regions must have in common to run in one open region. */
struct shape {
    uint64_t size;
    struct controls controls;
};

struct host {
    struct shared shared; /* the team is NULL while no region is open */
    struct member member;
    struct gomp_thread thread;
    enum verdict refusal; /* ON_PHASERS, or why none of this thread's regions can be */
    bool is_busy;         /* libgomp has our pool */
    void *spare_pool;     /* ours, or while we are busy the thread's own */
    struct context open;  /* the thread in the open region */

    struct shape shape; /* of the last region */
    uint64_t streak;    /* the regions of that shape since the last opening or interruption */
    uint64_t patience;  /* the streak that it takes to open */
    void (*task_bodies[TASK_BODIES])(void *);
    unsigned task_body_count;
    struct host *next; /* for another copy of libgomp */
};

static _Thread_local struct host *hosts;
static _Thread_local bool is_exiting;
static pthread_key_t exit_key;
static bool has_exit_key;
static atomic_bool has_seen_target;

static void exchange_pools(struct host *host)
{
    host->spare_pool = thread_exchange_pool(&host->thread, host->spare_pool);
    host->is_busy = !host->is_busy;
}

static void enter_open_region(struct host *host, struct context *serial)
{
    thread_save(&host->thread, serial);
    thread_restore(&host->thread, &host->open);
    exchange_pools(host);
}

static void leave_open_region(struct host *host, const struct context *serial)
{
    exchange_pools(host);
    thread_save(&host->thread, &host->open);
    thread_restore(&host->thread, serial);
}

static bool open_region(struct host *host)
{
    const struct runtime *runtime = host->shared.runtime;
    int saved = errno;
    host->shared.team = team_create((int)host->shape.size, runtime->wait_policy, runtime->spin_ns,
                                    report_is_diagnosed());
    errno = saved;
    if (!host->shared.team)
        return false;
    host->shared.progress = 0;
    host->streak = 0;
    struct context serial;
    thread_save(&host->thread, &serial);
    exchange_pools(host);
    runtime->GOMP_parallel_start(member_work, &host->shared, (unsigned)host->shape.size);
    member_init(&host->member, &host->shared);
    leave_open_region(host, &serial);
    return true;
}

/* An opening that did not pay doubles the wait for the next. */
static void close_region(struct host *host)
{
    if (host->shared.team) {
        struct context serial;
        enter_open_region(host, &serial);
        team_terminate(host->shared.team);
        host->shared.runtime->GOMP_parallel_end();
        leave_open_region(host, &serial);
        team_destroy(host->shared.team);
        host->shared.team = NULL;
        host->patience =
            host->streak >= REGIONS_TO_PAY ? 0 : (2 * host->patience + 1) & MOST_PATIENCE;
    }
    host->streak = 0;
}

/* Leaves our pool to libgomp's destructor, which frees the one that the thread has. Returns false
 * if the thread still has its own, so that the destructor must run first. */
static bool give_up_pool(struct host *host)
{
    if (host->refusal || host->is_busy || !runtime_is_loaded(host->shared.runtime))
        return true;
    close_region(host);
    void *own = thread_exchange_pool(&host->thread, host->spare_pool);
    if (own)
        thread_exchange_pool(&host->thread, own);
    else
        thread_free_pool_at_exit(host->shared.runtime);
    return !own;
}

static void at_thread_exit(void *unused)
{
    (void)unused;
    is_exiting = true;
    for (struct host **link = &hosts, *host; (host = *link);) {
        if (!give_up_pool(host)) {
            pthread_setspecific(exit_key, host); /* to be called again */
            link = &host->next;
            continue;
        }
        *link = host->next;
        if (!host->is_busy) /* else the thread exits inside a region, and its workers go on */
            free(host);
    }
}

/* The workers are gone. Their pool and phasers cannot be taken apart, and are left. */
static void forget_after_fork(void)
{
    for (struct host *host = hosts; host; host = host->next) {
        if (!host->is_busy) {
            host->shared.team = NULL;
            host->spare_pool = NULL;
        }
    }
}

static void set_hooks(void)
{
    has_exit_key = pthread_key_create(&exit_key, at_thread_exit) == 0 &&
                   pthread_atfork(NULL, NULL, forget_after_fork) == 0;
}

/* Takes the pool, or says why the thread must keep it. */
static enum verdict take_over(struct host *host)
{
    const struct runtime *runtime = host->shared.runtime;
    if (!internals_are_known(runtime))
        return PASS_UNKNOWN_LIBGOMP;
    if (runtime->omp_get_cancellation())
        return PASS_CANCELLATION;
    if (runtime->displays_affinity)
        return PASS_DISPLAY_AFFINITY;
    enum probe probe = internals_probe(runtime, &host->thread);
    if (probe != PROBE_PASSED)
        return probe == PROBE_FOUND_POOL ? PASS_BYPASSED : PASS_UNKNOWN_LIBGOMP;
    host->shared.layout = host->thread.layout;
    host->spare_pool = thread_exchange_pool(&host->thread, NULL);
    thread_set_mark(&host->thread, host);
    return ON_PHASERS;
}

static struct host *create_host(const struct runtime *runtime)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, set_hooks);
    struct host *host = has_exit_key ? aligned_alloc(_Alignof(struct host), sizeof *host) : NULL;
    if (!host || pthread_setspecific(exit_key, host) != 0) {
        free(host);
        return NULL;
    }
    memset(host, 0, sizeof *host);
    host->shared.runtime = runtime;
    host->refusal = take_over(host);
    host->next = hosts;
    return hosts = host;
}

static struct host *host_for(const struct runtime *runtime)
{
    struct host *host = hosts;
    while (host && host->shared.runtime != runtime)
        host = host->next;
    return host;
}

/* Whether the thread is outside every region, and is the thread that the host took over. */
static bool is_at_top(const struct host *host)
{
    return host && !host->refusal && thread_mark(&host->thread) == host &&
           host->shared.runtime->omp_get_level() == 0;
}

/* ON_PHASERS if the region would use the pool of a host, which goes in `out`. */
static enum verdict find_host(const struct runtime *runtime, struct host **out)
{
    if (!runtime->is_libgomp || !runtime->omp_get_level)
        return PASS_OTHER_RUNTIME;
    if (runtime->omp_get_level() > 0)
        return PASS_NESTED;
    struct host *host = host_for(runtime);
    if (!host && has_seen_target)
        return PASS_TARGET;
    if (!host && (is_exiting || !(host = create_host(runtime))))
        return PASS_NO_ROOM;
    *out = host;
    if (host->refusal)
        return host->refusal;
    return thread_mark(&host->thread) == host ? ON_PHASERS : PASS_TARGET;
}

static bool uses_tasks(const struct host *host, void (*body)(void *))
{
    for (unsigned i = 0; i < host->task_body_count && i < TASK_BODIES; i++)
        if (host->task_bodies[i] == body)
            return true;
    return false;
}

/* What the construct, and the place that it is met in, allow. */
static enum verdict judge_request(const struct host *host, const struct request *request)
{
    const struct runtime *runtime = host->shared.runtime;
    if (request->is_for_libgomp || request->flags & ~PROC_BIND_FLAGS ||
        (request->region.schedule != SCHEDULE_NONE && !runtime->GOMP_loop_start))
        return PASS_CONSTRUCT;
    if (request->flags && runtime->omp_get_proc_bind())
        return PASS_PROC_BIND;
    if (runtime->omp_get_num_teams() > 1)
        return PASS_TARGET;
    /* Outside a region, libgomp makes a team only to hold tasks. */
    if (thread_team(&host->thread) || uses_tasks(host, request->region.body))
        return PASS_TASKS;
    return ON_PHASERS;
}

/* Leaves a region of `size` threads open, or says why not. */
static enum verdict prepare(struct host *host, unsigned size)
{
    const struct runtime *runtime = host->shared.runtime;
    struct shape shape = {size, thread_controls(&host->thread)};
    if (memcmp(&shape, &host->shape, sizeof shape) != 0) {
        close_region(host);
        host->shape = shape;
    }
    if (host->shared.team)
        return ON_PHASERS;
    if (runtime->omp_get_dynamic())
        return PASS_DYNAMIC;
    if (runtime->omp_get_thread_limit() != INT_MAX)
        return PASS_THREAD_LIMIT;
    /* After a change, libgomp evens out the places of bound threads only in the next region. */
    bool must_settle = host->spare_pool && runtime->omp_get_proc_bind();
    if (host->streak++ < host->patience + must_settle)
        return PASS_CHANGING;
    return size <= PHASER_MAX_PARTIES && open_region(host) ? ON_PHASERS : PASS_NO_ROOM;
}

/* A combined loop takes "auto" as static with the chunk size that was last set. */
static void resolve_schedule(const struct runtime *runtime, struct region *region)
{
    unsigned kind;
    int chunk;
    runtime->omp_get_schedule(&kind, &chunk);
    kind &= ~SCHEDULE_MONOTONIC;
    region->schedule = kind == SCHEDULE_AUTO ? SCHEDULE_STATIC : kind;
    region->chunk = chunk;
}

static enum verdict run_region(struct host *host, struct region *region)
{
    if (region->schedule == SCHEDULE_RUNTIME)
        resolve_schedule(host->shared.runtime, region);
    struct context serial;
    enter_open_region(host, &serial);
    enum ending ending = member_lead(&host->member, region, (unsigned)host->shape.size);
    leave_open_region(host, &serial);
    host->streak++;
    if (ending != ENDED_IN_STEP)
        close_region(host);
    if (ending != ENDED_WITH_TASKS)
        return ON_PHASERS;
    host->task_bodies[host->task_body_count++ % TASK_BODIES] = region->body;
    return PASS_TASKS;
}

bool host_run(const struct runtime *runtime, struct request *request, struct host **lender)
{
    struct host *host = *lender = NULL;
    enum verdict verdict = find_host(runtime, &host);
    if (verdict == ON_PHASERS) {
        unsigned size =
            request->threads ? request->threads : (unsigned)runtime->omp_get_max_threads();
        if (size == 1 || runtime->omp_get_max_active_levels() == 0) {
            verdict = PASS_ONE_THREAD; /* it needs no pool, so the open region can stay */
        } else if ((verdict = judge_request(host, request)) != ON_PHASERS) {
            *lender = host_lend(runtime);
        } else if ((verdict = prepare(host, size)) != ON_PHASERS) {
            exchange_pools(*lender = host);
        } else {
            report_region(run_region(host, &request->region));
            return true;
        }
    }
    report_region(verdict);
    return false;
}

struct host *host_lend(const struct runtime *runtime)
{
    struct host *host = host_for(runtime);
    if (!is_at_top(host))
        return NULL;
    close_region(host);
    exchange_pools(host);
    return host;
}

void host_take_back(struct host *host)
{
    if (host)
        exchange_pools(host);
}

struct host *host_that_lent(const struct runtime *runtime)
{
    struct host *host = host_for(runtime);
    return is_at_top(host) && host->is_busy ? host : NULL;
}

void host_expect_target(void)
{
    if (!has_seen_target)
        has_seen_target = true;
}
