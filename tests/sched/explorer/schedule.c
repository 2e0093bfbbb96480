/* Decides which thread runs, keeps the virtual clock, and finds deadlocks and lost wake-ups.
 *
 * Left alone, a thread runs until it blocks or ends. Each scenario runs both with spins that hand
 * over to the next thread and with spins that run out, and likewise for yields. */
#include "explorer/explorer.h"

/* A pause is long, so that the default spin budget is two spin steps and not hundreds. */
#define PAUSE_NS (2 * MICROSECOND)
#define YIELD_NS (120 * MICROSECOND)
#define TIME_SLICE_NS (2 * MILLISECOND)

enum { MOST_STEPS = 200000 }; /* many times what any scenario needs */

enum habit { UNDECIDED, KEEPS_RUNNING, HANDS_OVER };

struct execution execution;

static struct {
    const struct scenario *scenario;
    int64_t now_ns;
    enum habit spins, yielding;
    bool busy_neighbour;
    bool relies_on_timers[THREADS];
    unsigned pauses, yields;
} run;

/* Lists the threads with `status`, in turn from the one `skip` places after the current. It leaves
 * out those of stopped processes. */
static unsigned gather(struct thread **threads, enum status status, unsigned skip)
{
    unsigned count = 0;
    for (unsigned i = 0, id = machine.current->id + skip; i < machine.thread_count; i++, id++) {
        id = id < machine.thread_count ? id : 0;
        if (machine_threads[id].status == status && !machine_threads[id].process->is_stopped)
            threads[count++] = &machine_threads[id];
    }
    return count;
}

static void resume(struct thread *next)
{
    bool repeating = execution.repeating;
    if (next == machine.current)
        return;
    execution.repeating = false;
    machine_switch(next);
    fate_note_progress();
    execution.repeating = repeating;
}

static void end_sleep(struct thread *sleeper, bool timed_out)
{
    if (timed_out && run.now_ns < sleeper->deadline_ns)
        run.now_ns = sleeper->deadline_ns;
    if (!sleeper->waits_for || (timed_out && sleeper->is_shared))
        execution.napped_until[sleeper->id] = execution.step;
    sleeper->status = RUNNABLE;
    trace(NULL, "thread %u %s", sleeper->id, timed_out ? "times out" : "wakes for no reason");
}

/* Returns a sleeper that wakes although nobody woke it, or NULL. */
static struct thread *stray_wake(void)
{
    struct thread *sleepers[THREADS];
    unsigned answer = choose(STRAY_WAKE, 1 + gather(sleepers, ASLEEP, 0));
    if (answer == 0)
        return NULL;
    struct thread *sleeper = sleepers[answer - 1];
    end_sleep(sleeper, sleeper->deadline_ns != NEVER && choose(FREE, 2));
    return sleeper;
}

static void offer_switch(bool hand_over)
{
    if (execution.step > MOST_STEPS)
        fail(NULL, "livelock: %d steps were not enough", MOST_STEPS);
    struct thread *threads[THREADS];
    struct thread *next = stray_wake();
    resume(next ? next : choose_thread(SWITCH, threads, gather(threads, RUNNABLE, hand_over)));
}

void schedule_point(void)
{
    offer_switch(false);
    fate_offer();
}

/* Nothing can run. Returns the sleeper whose timer rightly ends that, or NULL if all have ended. */
static struct thread *await_timer(void)
{
    struct thread *threads[THREADS];
    struct thread *first = NULL;
    unsigned sleepers = gather(threads, ASLEEP, 0);
    for (unsigned i = 0; i < sleepers; i++) {
        struct thread *t = threads[i];
        if (t->waits_for && !fate_has_struck() &&
            machine_peek(t->waits_for, sizeof t->expected) != t->expected)
            fail(NULL, "lost wake-up: thread %u sleeps on a word that has changed", t->id);
        bool may_time_out = !t->waits_for || run.relies_on_timers[t->id] || fate_has_struck();
        if (may_time_out && t->deadline_ns < (first ? first->deadline_ns : NEVER))
            first = t;
    }
    if (first && first->deadline_ns > run.now_ns)
        fate_note_idle(first->deadline_ns - run.now_ns);
    if (first)
        end_sleep(first, true);
    else if (sleepers > 0)
        fail(NULL, "lost wake-up or deadlock: thread %u sleeps, and none can run", threads[0]->id);
    else if (gather(threads, BLOCKED, 0) > 0)
        fail(NULL, "deadlock: thread %u is blocked, and none can run", threads[0]->id);
    return first;
}

void driver_stopped(void)
{
    struct thread *threads[THREADS];
    unsigned count = gather(threads, RUNNABLE, 0);
    resume(count > 0 ? choose_thread(FREE, threads, count) : await_timer());
}

void driver_woken(struct thread *thread)
{
    trace(NULL, "wakes thread %u", thread->id);
}

void driver_call(const char *name, const void *address, const void *code)
{
    if (execution.repeating)
        return;
    schedule_point();
    fate_note_progress();
    trace(code, "%s %p", name, address);
}

static bool hands_over(enum habit *habit)
{
    if (*habit == UNDECIDED)
        *habit = choose(FREE, 2) ? HANDS_OVER : KEEPS_RUNNING;
    return *habit == HANDS_OVER;
}

void sys_cpu_relax(void)
{
    run.now_ns += PAUSE_NS;
    run.pauses++;
    if (execution.repeating)
        return;
    trace(CALLER, "spins");
    offer_switch(hands_over(&run.spins));
    execution.repeating = true;
}

void sys_cpu_yield(void)
{
    run.yields++;
    trace(CALLER, "yields");
    offer_switch(hands_over(&run.yielding));
    run.now_ns += run.busy_neighbour ? TIME_SLICE_NS : YIELD_NS;
}

int64_t sys_now_ns(void)
{
    execution.repeating = false;
    return ++run.now_ns;
}

void force_tiers(void)
{
    machine.setting[0] = "PHASER_TIERS";
    machine.setting[1] = "always";
}

bool runs_tiered(void)
{
    return run.scenario->is_tiered;
}

static void run_scenario(int unused)
{
    (void)unused;
    if (runs_tiered())
        force_tiers();
    run.scenario->run();
    join_all();
}

void execute(const struct scenario *scenario)
{
    execution = (struct execution){.number = execution.number + 1, .step = 1};
    memset(&run, 0, sizeof run);
    run.scenario = scenario;
    run.now_ns = SECOND;
    clocks[0] = (struct clock){.of = {execution.step}};
    atomics_reset();
    heap_reset();
    fate_reset();
    machine_run(run_scenario);
    heap_check_leaks();
}

unsigned any_of(unsigned count)
{
    unsigned answer = choose(FREE, count);
    trace(CALLER, "takes variant %u of %u", answer, count);
    return answer;
}

void spawn(void (*function)(int argument), int argument, unsigned cpu)
{
    if (machine.thread_count == THREADS)
        fail(CALLER, "a scenario may start only %d threads", THREADS - 1);
    unsigned id = machine_spawn(function, argument, cpu)->id;
    clocks[id] = clocks[machine.current->id];
    clocks[id].of[id] = ++execution.step;
    clock_tick();
}

struct process *spawn_process(void (*function)(int argument), int argument, unsigned cpu)
{
    spawn(function, argument, cpu);
    return machine_threads[machine.thread_count - 1].process = machine_add_process();
}

void explore_choices(bool on)
{
    execution.is_calm = !on;
}

void join_all(void)
{
    machine_join();
    for (unsigned id = 0; id < machine.thread_count; id++)
        clock_merge(&clocks[machine.current->id], &clocks[id]);
}

void event_set(_Atomic uint32_t *event)
{
    driver_call("sets event", event, CALLER);
    driver_atomic(&(struct operation){OR, (void *)event, sizeof *event, RELEASE, .operand = 1});
    machine_unblock(event);
}

void event_await(_Atomic uint32_t *event)
{
    while (
        !driver_atomic(&(struct operation){LOAD, (void *)event, sizeof *event, .order = ACQUIRE}))
        machine_block(event);
}

void rely_on_timers(void)
{
    run.relies_on_timers[machine.current->id] = true;
}

void add_busy_neighbour(void)
{
    run.busy_neighbour = true;
}

unsigned pauses_made(void)
{
    return run.pauses;
}

unsigned yields_made(void)
{
    return run.yields;
}
