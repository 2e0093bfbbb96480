/* Death and stopping, as choices.
 *
 * They are offered before each atomic operation and system call. One place is skipped if the thread
 * has neither written to a file or a scenario's variable, nor made a call, nor been away since the
 * last: no other process could tell the two apart. */
#include "explorer/explorer.h"

/* Many times what it takes to get over a few deaths. */
#define HANG_NS SECOND

static struct {
    struct prospect {
        bool may_die, may_stop;
        bool has_been_continued;
        _Atomic uint32_t *death_event;
    } of[MACHINE_PROCESSES];
    bool has_progressed;
    bool has_struck;
    int64_t idle_ns;
} fate;

static struct prospect *own_prospect(void)
{
    return &fate.of[machine.current->process->index];
}

void fate_reset(void)
{
    memset(&fate, 0, sizeof fate);
}

static void strike(const char *what)
{
    trace(NULL, "process %u %s", machine.current->process->index, what);
    fate.has_struck = true;
    fate.idle_ns = 0;
}

void die(void)
{
    strike("dies");
    /* Whoever learns of the death sees what all its threads wrote. */
    for (unsigned id = 0; id < machine.thread_count; id++)
        if (machine_threads[id].process == machine.current->process)
            clock_merge(&clocks[machine.current->id], &clocks[id]);
    _Atomic uint32_t *event = own_prospect()->death_event;
    if (event) {
        machine_on_word(OR, event, 1, RELEASE); /* pairs with event_await() */
        machine_unblock(event);
    }
    machine_die();
}

void fate_offer(void)
{
    struct prospect *prospect = own_prospect();
    if (!fate.has_progressed)
        return;
    if (prospect->may_stop && !prospect->has_been_continued && choose(FATE, 2)) {
        strike("is stopped");
        machine.current->process->is_stopped = true;
        driver_stopped();
    }
    if (prospect->may_die && choose(FATE, 2))
        die();
    fate.has_progressed = false;
}

void fate_note_progress(void)
{
    fate.has_progressed = true;
}

void fate_note_write(const void *address)
{
    bool is_the_scenarios = (uintptr_t)address >= (uintptr_t)machine_program_data &&
                            (uintptr_t)address < (uintptr_t)machine_data_end;
    fate.has_progressed |= is_the_scenarios || machine_is_in_a_file(address);
}

bool fate_has_struck(void)
{
    return fate.has_struck;
}

void fate_note_idle(int64_t ns)
{
    fate.idle_ns += ns;
    if (machine.process_count > 1 && fate.idle_ns > HANG_NS)
        fail(NULL, "hang: for a second, only timers have woken anyone");
}

void set_at_death(_Atomic uint32_t *event)
{
    own_prospect()->death_event = event;
}

void may_die(void)
{
    own_prospect()->may_die = true;
    fate_note_progress();
}

void may_stop(void)
{
    own_prospect()->may_stop = true;
    fate_note_progress();
}

void continue_process(struct process *process)
{
    trace(CALLER, "continues process %u", process->index);
    fate.of[process->index].has_been_continued = true;
    process->is_stopped = false;
}

bool has_died(const struct process *process)
{
    return process->is_dead;
}

bool is_stopped(const struct process *process)
{
    return process->is_stopped;
}

int64_t idle_time_ns(void)
{
    return fate.idle_ns;
}
