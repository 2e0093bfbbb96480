/* The offsets are those of struct gomp_thread in libgomp 7 to 16, on 64-bit machines. */
#include "internals.h"

#include <string.h>

enum {
    MARK = 8, /* the argument for a pool's worker, which an initial thread never uses */
    TEAM = 16,
    WORK_SHARE = 24,
    THREAD_NUMBER = 40,
    LEVEL = 44,
    ALLOCATOR = 64,
    /* These come after the allocator, where there is one. */
    SINGLE_COUNT = 64,
    TASK_POINTER = 80,
    POOL = 96,
    BLOCK_SIZE = 104,

    CONTROLS_SIZE = 40,   /* struct gomp_task_icv, which starts with the number of threads */
    CONTROLS_CHUNK = 12,  /* the chunk size of schedule(runtime) in it */
    LAST_CONTROLS = 192,  /* how far into a task to look for it */
    TEAM_TAIL = 64,       /* how far from the end of a team to look for its count of tasks */
    LARGEST_TEAM = 8192,  /* without its tasks */
    LARGEST_STORAGE = 136 /* the thread-local storage of the whole library */
};

/* Values that the probe can recognise. */
enum { ODD_THREADS = 0x5eed01, ODD_CHUNK = 0x5eed02, ODD_ALLOCATOR = 0x5eed03 };

/* The ELF interface to a module's thread-local storage. */
struct tls_index {
    size_t module, offset;
};
/* NOLINTNEXTLINE(bugprone-reserved-identifier) */
extern void *__tls_get_addr(struct tls_index *index);

static uint32_t half_at(const char *address)
{
    uint32_t value;
    memcpy(&value, address, sizeof value);
    return value;
}

static uint64_t word_at(const char *address)
{
    uint64_t value;
    memcpy(&value, address, sizeof value);
    return value;
}

static char *pointer_at(const char *address)
{
    char *value;
    memcpy(&value, address, sizeof value);
    return value;
}

static char *later_field(const struct gomp_thread *thread, size_t offset)
{
    return thread->block + offset + thread->layout.shift;
}

static char *task_of(const struct gomp_thread *thread)
{
    return pointer_at(later_field(thread, TASK_POINTER));
}

static bool is_unknown_version(const char *version)
{
    static const char *const known[] = {"1.0",   "2.0", "3.0",   "4.0",   "4.0.1", "4.5", "5.0",
                                        "5.0.1", "5.1", "5.1.1", "5.1.2", "5.1.3", "6.0", "6.0.1"};
    if (strncmp(version, "GOMP_", 5) != 0 || strncmp(version, "GOMP_PLUGIN_", 12) == 0)
        return false;
    for (size_t i = 0; i < sizeof known / sizeof *known; i++)
        if (strcmp(version + 5, known[i]) == 0)
            return false;
    return true;
}

bool internals_are_known(const struct runtime *runtime)
{
    const struct module *module = &runtime->module;
    return runtime->GOMP_taskloop && !runtime->has_new_barriers && module->tls_size >= BLOCK_SIZE &&
           module->tls_size <= LARGEST_STORAGE && !module_has_version(module, is_unknown_version);
}

struct gomp_thread internals_thread(const struct runtime *runtime, const struct layout *layout)
{
    char *storage = __tls_get_addr(&(struct tls_index){runtime->module.tls_id, 0});
    return (struct gomp_thread){storage + layout->block, *layout};
}

struct probing {
    const struct runtime *runtime;
    struct gomp_thread thread;
    char before[LARGEST_STORAGE]; /* the storage outside the region */
    bool passed;
};

/* The block is where a level has become 1, and a team, a work share, a task and a pool appear. */
static bool find_block(struct probing *probing)
{
    struct gomp_thread *thread = &probing->thread;
    size_t last = probing->runtime->module.tls_size - BLOCK_SIZE;
    for (; thread->layout.block + thread->layout.shift <= last; thread->layout.block += 8) {
        const char *before = probing->before + thread->layout.block;
        if (half_at(before + LEVEL) == 0 && half_at(thread->block + LEVEL) == 1) {
            uint64_t team = word_at(thread->block + TEAM);
            uint64_t task = word_at(later_field(thread, TASK_POINTER));
            uint64_t work_share = word_at(thread->block + WORK_SHARE);
            return team && team < work_share && work_share < task && task - team > TEAM_TAIL &&
                   task - team < LARGEST_TEAM && half_at(thread->block + THREAD_NUMBER) == 0 &&
                   !word_at(before + MARK) && word_at(later_field(thread, POOL));
        }
        thread->block += 8;
    }
    return false;
}

static bool find_controls(struct probing *probing)
{
    const struct runtime *runtime = probing->runtime;
    struct gomp_thread *thread = &probing->thread;
    if (runtime->omp_set_default_allocator) {
        runtime->omp_set_default_allocator(ODD_ALLOCATOR);
        if (word_at(thread->block + ALLOCATOR) != ODD_ALLOCATOR)
            return false;
    }
    runtime->omp_set_num_threads(ODD_THREADS);
    runtime->omp_set_schedule(SCHEDULE_DYNAMIC, ODD_CHUNK);
    for (; thread->layout.controls <= LAST_CONTROLS; thread->layout.controls += 8) {
        const char *controls = task_of(thread) + thread->layout.controls;
        if (word_at(controls) == ODD_THREADS)
            return half_at(controls + CONTROLS_CHUNK) == ODD_CHUNK;
    }
    return false;
}

static void do_nothing(void *data)
{
    (void)data;
}

/* A team ends with its counts of all tasks and of queued tasks, and thread 0's task follows it. */
static bool find_task_count(struct probing *probing)
{
    struct gomp_thread *thread = &probing->thread;
    const char *tail = task_of(thread) - TEAM_TAIL;
    char before[TEAM_TAIL];
    memcpy(before, tail, sizeof before);
    char data = 0;
    probing->runtime->GOMP_task(do_nothing, &data, NULL, 1, 1, true, 0, NULL, 0, NULL);
    for (size_t at = 0; at + 8 <= TEAM_TAIL; at += 4) {
        if (word_at(before + at) == 0 && half_at(tail + at) == 1 && half_at(tail + at + 4) == 1) {
            thread->layout.task_count = (size_t)(tail + at - pointer_at(thread->block + TEAM));
            return true;
        }
    }
    return false;
}

static bool counts_singles(const struct probing *probing)
{
    const char *count = later_field(&probing->thread, SINGLE_COUNT);
    return word_at(count) == 0 && probing->runtime->GOMP_single_start() && word_at(count) == 1;
}

static void probe_inside(void *context)
{
    struct probing *probing = context;
    probing->passed = find_block(probing) && counts_singles(probing) && find_controls(probing) &&
                      find_task_count(probing);
}

enum probe internals_probe(const struct runtime *runtime, struct gomp_thread *out)
{
    struct layout layout = {.shift = runtime->omp_set_default_allocator ? sizeof(uintptr_t) : 0};
    struct probing probing = {.runtime = runtime, .thread = internals_thread(runtime, &layout)};
    memcpy(probing.before, probing.thread.block, runtime->module.tls_size);
    runtime->GOMP_parallel(probe_inside, &probing, 1, 0);
    *out = probing.thread;
    const char *before = probing.before + out->layout.block;
    if (!probing.passed || thread_team(out) != pointer_at(before + TEAM) ||
        task_of(out) != pointer_at(before + TASK_POINTER + layout.shift))
        return PROBE_FAILED;
    return word_at(before + POOL + layout.shift) ? PROBE_FOUND_POOL : PROBE_PASSED;
}

void thread_set_mark(const struct gomp_thread *thread, const void *mark)
{
    memcpy(thread->block + MARK, &mark, sizeof mark);
}

const void *thread_mark(const struct gomp_thread *thread)
{
    return pointer_at(thread->block + MARK);
}

/* A context runs from the team to the task: nine words, and a tenth if there is an allocator. */
enum { SHORT_CONTEXT = TASK_POINTER + sizeof(void *) - TEAM };

void thread_save(const struct gomp_thread *thread, struct context *out)
{
    memcpy(out, thread->block + TEAM, sizeof *out);
}

void thread_restore(const struct gomp_thread *thread, const struct context *context)
{
    if (thread->layout.shift)
        memcpy(thread->block + TEAM, context, sizeof *context);
    else
        memcpy(thread->block + TEAM, context, SHORT_CONTEXT);
}

void *thread_exchange_pool(const struct gomp_thread *thread, void *pool)
{
    void *old = pointer_at(later_field(thread, POOL));
    memcpy(later_field(thread, POOL), &pool, sizeof pool);
    return old;
}

/* The destructor frees the thread's task too, and is set again with the next one that is made. */
void thread_free_pool_at_exit(const struct runtime *runtime)
{
    runtime->omp_set_dynamic(runtime->omp_get_dynamic());
}

struct controls thread_controls(const struct gomp_thread *thread)
{
    struct controls controls = {{0}};
    const char *task = task_of(thread);
    if (task)
        memcpy(controls.words, task + thread->layout.controls, CONTROLS_SIZE);
    if (thread->layout.shift)
        controls.words[CONTROLS_SIZE / 8] = word_at(thread->block + ALLOCATOR);
    return controls;
}

/* A task shares cache lines with its neighbours, so it is written only if it has changed. */
void thread_set_controls(const struct gomp_thread *thread, const struct controls *controls)
{
    char *own = task_of(thread) + thread->layout.controls;
    if (memcmp(own, controls->words, CONTROLS_SIZE) != 0)
        memcpy(own, controls->words, CONTROLS_SIZE);
    if (thread->layout.shift)
        memcpy(thread->block + ALLOCATOR, &controls->words[CONTROLS_SIZE / 8], 8);
}

const void *thread_team(const struct gomp_thread *thread)
{
    return pointer_at(thread->block + TEAM);
}

bool thread_team_has_tasks(const struct gomp_thread *thread)
{
    const void *count = pointer_at(thread->block + TEAM) + thread->layout.task_count;
    /* Relaxed: it matters only for the tasks that this thread has made. */
    return __atomic_load_n((const unsigned *)count, __ATOMIC_RELAXED) != 0;
}

uint64_t thread_progress(const struct gomp_thread *thread)
{
    const uint64_t odd = 0x9e3779b97f4a7c15; /* 2^64 over the golden ratio */
    uint64_t hash = word_at(later_field(thread, SINGLE_COUNT)) * odd;
    hash = (hash ^ hash >> 32 ^ word_at(thread->block + WORK_SHARE)) * odd;
    return hash ^ hash >> 32;
}
