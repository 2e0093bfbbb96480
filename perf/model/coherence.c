/* The driver of the model: a discrete-event simulation of coherent caches.
 *
 * Each thread has a CPU and a clock of its own, and the one with the earliest clock runs. Only
 * misses, pauses and stated work take time. Requests for a line are served in order of arrival.
 *
 * Nearly all events are polls that hit, and a switch of threads for each would take most of a run.
 * So such a load may run ahead of the other threads while no write to its line can come first. */
#include "model.h"

enum {
    LINE_BITS = 16,
    LINES = 1 << LINE_BITS,
    HEAP_BYTES = 1 << 23,
    SET_WORDS = (MACHINE_THREADS + 63) / 64
};

/* After this long with no write, the waiters are taken to be only polling. */
enum { QUIET_NS = 1500 };

struct line {
    uintptr_t number;
    uint64_t holders[SET_WORDS];
    bool exclusive;     /* its one holder may write */
    bool last_to_write; /* the latest request was for writing */
    unsigned sockets;   /* a bit for each that has a copy, once all requests so far are served */
    int pending_writes; /* requested, and not yet in effect */
    int64_t polled_at_ns;
    int64_t free_at_ns;
    int64_t copied_at_ns[MOST_SOCKETS]; /* when each last got the line from another */
};

static struct {
    struct line lines[LINES];
    int64_t clocks[MACHINE_THREADS];
    struct thread *ready[MACHINE_THREADS]; /* a heap by clock, without the current thread */
    unsigned ready_count;
    bool is_waking; /* the last call was a futex wake */
    unsigned known_threads;
    int64_t transfers;
    size_t heap_used;
    int64_t work_ends_ns[MACHINE_THREADS];
    int64_t quiet_from_ns, quiet_until_ns;
    bool guesses;       /* that no thread writes between those two times */
    bool guessed_wrong; /* so a poll missed a write */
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
    int64_t *waker = clock_of(machine.current);
    *waker += model.is_waking ? WAKE_ONE_NS : 0;
    int64_t runs_at = *waker + (model.is_waking ? WAKE_DELAY_NS : 0);
    if (*clock_of(thread) < runs_at)
        *clock_of(thread) = runs_at;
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

static NEVER_INLINE struct line *search_lines(uintptr_t number, size_t at)
{
    for (int probes = 0; model.lines[at].number && model.lines[at].number != number; probes++) {
        model_require(probes < LINES, "fewer cache lines in use");
        at = (at + 1) % LINES;
    }
    model.lines[at].number = number;
    return &model.lines[at];
}

static struct line *find_line(uintptr_t number)
{
    size_t at = (size_t)(number * UINT64_C(0x9e3779b97f4a7c15) >> (64 - LINE_BITS));
    return likely(model.lines[at].number == number) ? &model.lines[at] : search_lines(number, at);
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

static void begin_write(struct line *line)
{
    line->pending_writes++;
    model.quiet_from_ns = larger_of(model.quiet_from_ns, line->free_at_ns + QUIET_NS);
    model.quiet_until_ns = 0;
}

static void end_write(struct line *line)
{
    line->pending_writes--;
    memset(line->holders, 0, sizeof line->holders);
    model.guessed_wrong |= line->polled_at_ns > *clock_of(machine.current);
}

/* The line changes hands half-way through a transfer, and that is when the access takes effect. */
static NEVER_INLINE void transfer(struct line *line, bool write)
{
    unsigned id = machine.current->id;
    int64_t *clock = clock_of(machine.current);
    catch_up();
    int64_t start = larger_of(*clock, line->free_at_ns);
    unsigned socket = socket_of(machine.current);
    bool remote = crosses_sockets(line, socket, write);
    int64_t duration = remote ? REMOTE_TRANSFER_NS : TRANSFER_NS;
    if (remote)
        line->copied_at_ns[socket] = start + duration;
    /* A copy that is still on its way to this socket cannot be passed on. */
    int64_t end = larger_of(start + duration, line->copied_at_ns[socket]);
    line->free_at_ns = start + (write || line->last_to_write ? duration : SHARED_READ_NS);
    line->last_to_write = write;
    line->sockets = (write ? 0 : line->sockets) | 1U << socket;
    if (write)
        begin_write(line);
    *clock = start + duration / 2;
    catch_up();
    if (write)
        end_write(line);
    line->holders[id / 64] |= UINT64_C(1) << id % 64;
    line->exclusive = write;
    *clock = end;
    model.transfers++;
}

static bool is_held(const struct line *line)
{
    unsigned id = machine.current->id;
    return line->holders[id / 64] >> id % 64 & 1;
}

void driver_plain(const void *address, size_t size, bool write, const void *code)
{
    (void)code;
    uintptr_t end = (uintptr_t)address + size;
    for (uintptr_t number = (uintptr_t)address / CACHE_LINE; number * CACHE_LINE < end; number++) {
        struct line *line = find_line(number);
        if (!is_held(line) || (write && !line->exclusive))
            transfer(line, write);
    }
}

/* Or 0, if no thread is at work. */
static int64_t next_end_of_work(int64_t now_ns)
{
    int64_t next = NEVER;
    for (unsigned id = 0; id < machine.thread_count; id++)
        if (model.work_ends_ns[id] >= now_ns)
            next = earlier_of(next, model.work_ends_ns[id]);
    return next == NEVER ? 0 : next;
}

/* The time before which no write takes effect, except those already requested. Half a transfer is
 * certain. In a quiet machine, it guesses that the next write follows some thread's work. */
static int64_t next_write_ns(void)
{
    if (model.ready_count == 0)
        return NEVER;
    int64_t others_ns = *clock_of(model.ready[0]);
    int64_t now_ns = earlier_of(others_ns, *clock_of(machine.current));
    if (model.guesses && now_ns >= model.quiet_from_ns) {
        model.quiet_until_ns = next_end_of_work(now_ns);
        model.quiet_from_ns = larger_of(now_ns, model.quiet_until_ns) + QUIET_NS;
    }
    return larger_of(others_ns, model.quiet_until_ns) + TRANSFER_NS / 2;
}

static bool load_runs_ahead(const void *address)
{
    struct line *line = find_line((uintptr_t)address / CACHE_LINE);
    int64_t now_ns = *clock_of(machine.current);
    if (!is_held(line) || line->pending_writes > 0 || now_ns >= next_write_ns())
        return false;
    line->polled_at_ns = larger_of(line->polled_at_ns, now_ns);
    return true;
}

uint64_t driver_atomic(const struct operation *operation)
{
    if (operation->action == LOAD && load_runs_ahead(operation->address))
        return machine_peek(operation->address, operation->size);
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
    (void)address, (void)code;
    bool is_wake = strcmp(name, "futex wake") == 0;
    *clock_of(machine.current) += is_wake ? WAKE_CALL_NS : 0;
    catch_up();
    model.is_waking = is_wake;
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
    model.work_ends_ns[machine.current->id] = *clock_of(machine.current);
}

void sys_cpu_relax(void)
{
    *clock_of(machine.current) += PAUSE_NS;
}

void sys_cpu_yield(void)
{
    sys_cpu_relax();
}

int64_t model_transfers(void)
{
    catch_up();
    return model.transfers;
}

bool model_run(bool guess)
{
    memset(&model, 0, sizeof model);
    model.known_threads = 1;
    model.guesses = guess;
    machine_run(workload);
    return !model.guessed_wrong;
}
