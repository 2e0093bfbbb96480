/* The driver of the model: a discrete-event simulation of coherent caches.
 *
 * Each thread has a CPU and a clock of its own, and the one with the earliest clock runs. Only
 * misses, pauses and stated work take time. Requests for a line are served in order of arrival. */
#include "model.h"

enum { LINES = 1 << 16, HEAP_BYTES = 1 << 23, SET_WORDS = (MACHINE_THREADS + 63) / 64 };

struct line {
    uintptr_t number;
    uint64_t holders[SET_WORDS];
    bool exclusive;     /* its one holder may write */
    bool last_to_write; /* the latest request was for writing */
    unsigned sockets;   /* a bit for each that has a copy, once all requests so far are served */
    int64_t free_at_ns;
    int64_t copied_at_ns[MOST_SOCKETS]; /* when each last got the line from another */
};

static struct {
    struct line lines[LINES];
    int64_t clocks[MACHINE_THREADS];
    struct thread *ready[MACHINE_THREADS]; /* a heap by clock, without the current thread */
    unsigned ready_count;
    unsigned known_threads;
    int64_t transfers;
    size_t heap_used;
} model;

static _Alignas(4096) char heap[HEAP_BYTES];

static int64_t *clock_of(const struct thread *thread)
{
    return &model.clocks[thread->id];
}

static void push_ready(struct thread *thread)
{
    unsigned at = model.ready_count++;
    for (; at > 0 && *clock_of(model.ready[(at - 1) / 2]) > *clock_of(thread); at = (at - 1) / 2)
        model.ready[at] = model.ready[(at - 1) / 2];
    model.ready[at] = thread;
}

static struct thread *pop_ready(void)
{
    struct thread *first = model.ready[0];
    struct thread *last = model.ready[--model.ready_count];
    unsigned at = 0;
    for (unsigned child; (child = 2 * at + 1) < model.ready_count; at = child) {
        if (child + 1 < model.ready_count &&
            *clock_of(model.ready[child + 1]) < *clock_of(model.ready[child]))
            child++;
        if (*clock_of(model.ready[child]) >= *clock_of(last))
            break;
        model.ready[at] = model.ready[child];
    }
    model.ready[at] = last;
    return first;
}

void driver_woken(struct thread *thread)
{
    if (*clock_of(thread) < *clock_of(machine.current))
        *clock_of(thread) = *clock_of(machine.current);
    push_ready(thread);
}

void driver_assert_failed(const char *file, int line, const char *condition)
{
    (void)file, (void)line;
    model_require(false, condition);
    __builtin_unreachable();
}

void driver_stopped(void)
{
    while (model.known_threads < machine.thread_count)
        driver_woken(&machine_threads[model.known_threads++]);
    model_require(model.ready_count > 0 || machine_threads[0].status == FINISHED, "no deadlock");
    machine_switch(model.ready_count > 0 ? pop_ready() : NULL);
}

/* Returns once no other thread has anything earlier to do. */
static void catch_up(void)
{
    if (model.ready_count == 0 || *clock_of(model.ready[0]) >= *clock_of(machine.current))
        return;
    struct thread *next = pop_ready();
    push_ready(machine.current);
    machine_switch(next);
}

static struct line *find_line(uintptr_t number)
{
    size_t at = (size_t)(number * UINT64_C(0x9e3779b97f4a7c15) >> 32) % LINES;
    for (int probes = 0; model.lines[at].number && model.lines[at].number != number; probes++) {
        model_require(probes < LINES, "fewer cache lines in use");
        at = (at + 1) % LINES;
    }
    model.lines[at].number = number;
    return &model.lines[at];
}

/* CPUs are numbered socket by socket. */
static unsigned socket_of(const struct thread *thread)
{
    return thread->cpu * (unsigned)experiment.scenario->sockets / (unsigned)experiment.cpus;
}

/* A read is served by the nearest copy, and a write must reach the farthest. */
static bool crosses_sockets(const struct line *line, unsigned socket, bool write)
{
    unsigned here = 1U << socket;
    return (line->sockets & ~here) && (write || !(line->sockets & here));
}

/* The line changes hands half-way through a transfer, and that is when the access takes effect. */
static void transfer(struct line *line, bool write)
{
    unsigned id = machine.current->id;
    int64_t *clock = clock_of(machine.current);
    catch_up();
    int64_t start = *clock > line->free_at_ns ? *clock : line->free_at_ns;
    unsigned socket = socket_of(machine.current);
    bool remote = crosses_sockets(line, socket, write);
    int64_t duration = remote ? REMOTE_TRANSFER_NS : TRANSFER_NS;
    if (remote)
        line->copied_at_ns[socket] = start + duration;
    /* A copy that is still on its way to this socket cannot be passed on. */
    int64_t end = start + duration;
    if (end < line->copied_at_ns[socket])
        end = line->copied_at_ns[socket];
    line->free_at_ns = start + (write || line->last_to_write ? duration : SHARED_READ_NS);
    line->last_to_write = write;
    line->sockets = (write ? 0 : line->sockets) | 1U << socket;
    *clock = start + duration / 2;
    catch_up();
    if (write)
        memset(line->holders, 0, sizeof line->holders);
    line->holders[id / 64] |= UINT64_C(1) << id % 64;
    line->exclusive = write;
    *clock = end;
    model.transfers++;
}

void driver_plain(const void *address, size_t size, bool write, const void *code)
{
    (void)code;
    unsigned id = machine.current->id;
    uintptr_t end = (uintptr_t)address + size;
    for (uintptr_t number = (uintptr_t)address / CACHE_LINE; number * CACHE_LINE < end; number++) {
        struct line *line = find_line(number);
        if (!(line->holders[id / 64] >> id % 64 & 1) || (write && !line->exclusive))
            transfer(line, write);
    }
}

uint64_t driver_atomic(const struct operation *operation)
{
    catch_up();
    /* A CAS takes the line for writing even if it fails. */
    driver_plain(operation->address, operation->size, operation->action != LOAD, operation->code);
    uint64_t value = machine_peek(operation->address, operation->size);
    if (operation->action == CAS ? value == operation->expected : operation->action != LOAD)
        machine_apply(operation);
    return value;
}

void driver_call(const char *name, const void *address, const void *code)
{
    (void)name, (void)address, (void)code;
    catch_up();
}

void *sys_alloc(size_t size, size_t alignment)
{
    alignment = alignment < _Alignof(max_align_t) ? _Alignof(max_align_t) : alignment;
    size_t start = (model.heap_used + alignment - 1) / alignment * alignment;
    model.heap_used = start + size;
    model_require(model.heap_used <= HEAP_BYTES, "less memory in use");
    return memset(heap + start, 0, size);
}

void sys_free(void *memory)
{
    (void)memory;
}

int64_t sys_now_ns(void)
{
    return SECOND + *clock_of(machine.current);
}

void model_compute(int64_t ns)
{
    *clock_of(machine.current) += ns;
}

void sys_cpu_relax(void)
{
    model_compute(PAUSE_NS);
}

void sys_cpu_yield(void)
{
    model_compute(PAUSE_NS);
}

int64_t model_transfers(void)
{
    catch_up();
    return model.transfers;
}

void model_run(void)
{
    memset(&model, 0, sizeof model);
    model.known_threads = 1;
    machine_run(workload);
}
