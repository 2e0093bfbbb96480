/* Processes: a copy of the library's variables for each, death, and src/sys/liveness.h. */
#include "machine/machine.h"
#include "sys/life.h"
#include "sys/liveness.h"

#include <stdlib.h>

enum { FIRST_PROCESS_ID = 1000 };

static char *initial;  /* all the guest's variables, as the program started */
static char *copies;   /* the library's, for each process */
static unsigned owner; /* the process whose variables are in place */

static size_t library_size(void)
{
    return (size_t)(machine_program_data - machine_library_data);
}

static char *copy_of(unsigned index)
{
    return copies + index * library_size();
}

struct process *machine_reset_processes(void)
{
    size_t size = (size_t)(machine_data_end - machine_library_data);
    if (!initial) {
        initial = malloc(size);
        copies = malloc(MACHINE_PROCESSES * library_size());
        if (!initial || !copies)
            abort();
        memcpy(initial, machine_library_data, size);
    }
    memcpy(machine_library_data, initial, size);
    owner = 0;
    machine.process_count = 1;
    return &machine.processes[0];
}

struct process *machine_add_process(void)
{
    if (machine.process_count == MACHINE_PROCESSES)
        abort();
    struct process *process = &machine.processes[machine.process_count];
    process->index = machine.process_count++;
    memcpy(copy_of(process->index), initial, library_size());
    return process;
}

void machine_enter_process(const struct process *process)
{
    if (process->index == owner)
        return;
    memcpy(copy_of(owner), machine_library_data, library_size());
    owner = process->index;
    memcpy(machine_library_data, copy_of(owner), library_size());
}

static void drop_liveness_lock(struct process *process)
{
    machine_on_word(ADD, &process->released, 1, RELEASE); /* pairs with has_ended() */
    process->token = 0;
}

void machine_die(void)
{
    struct process *process = machine.current->process;
    drop_liveness_lock(process);
    process->is_dead = true;
    struct thread *end = machine_threads + machine.thread_count;
    for (struct thread *t = machine_threads; t < end; t++) {
        if (t->process == process) {
            t->status = FINISHED;
            machine_unblock(t);
        }
    }
    driver_stopped();
    abort(); /* a finished thread is never chosen */
}

int machine_process_id(const struct process *process)
{
    return FIRST_PROCESS_ID + (int)process->index;
}

int sys_own_process_id(void)
{
    return machine_process_id(machine.current->process);
}

bool sys_liveness_hold(struct sys_liveness *out)
{
    struct process *self = machine.current->process;
    if (self->holds++ == 0)
        self->token =
            (uint64_t)++machine.tokens_made << TOKEN_PID_BITS | (uint64_t)sys_own_process_id();
    *out = (struct sys_liveness){.token = self->token};
    return true;
}

void sys_liveness_release(void)
{
    driver_call("releases its liveness lock", NULL, CALLER);
    if (--machine.current->process->holds == 0)
        drop_liveness_lock(machine.current->process);
}

void sys_liveness_forget(void)
{
    abort(); /* the machine has no fork() */
}

bool sys_liveness_has_ended(uint64_t token)
{
    struct process *process = &machine.processes[token_process_id(token) - FIRST_PROCESS_ID];
    driver_call("tests a liveness lock", process, CALLER);
    if (machine.current->process->holds == 0)
        driver_assert_failed(__FILE__, __LINE__, "the caller has a hold");
    if (process->token == token)
        return false;
    machine_on_word(LOAD, &process->released, 0, ACQUIRE); /* pairs with drop_liveness_lock() */
    return true;
}
