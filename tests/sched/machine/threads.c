/* Threads as fibers. Each is made once and serves every run. They switch by _longjmp(), because
 * swapcontext() makes a system call. */
#include "machine/machine.h"

#include <setjmp.h>
#include <ucontext.h>

enum { STACK_BYTES = 256 * 1024, LOCALS_ALIGNMENT = 128 };

/* NOLINTNEXTLINE(bugprone-reserved-identifier): the linker's names */
extern char __start_machine_locals[], __stop_machine_locals[];

struct machine machine;
struct thread machine_threads[MACHINE_THREADS];

static struct fiber {
    _Alignas(LOCALS_ALIGNMENT) char stack[STACK_BYTES];
    jmp_buf start, place;
    bool is_made;
    bool has_run; /* in this run; the last may have left it anywhere */
} fibers[MACHINE_THREADS];

static jmp_buf host;

void *machine_local(const void *variable)
{
    return machine.current->locals + ((const char *)variable - __start_machine_locals);
}

int *machine_errno(void)
{
    return &machine.current->error_number;
}

static void serve(void)
{
    _setjmp(fibers[machine.current->id].start);
    struct thread *self = machine.current;
    self->locals =
        sys_alloc((size_t)(__stop_machine_locals - __start_machine_locals), LOCALS_ALIGNMENT);
    self->function(self->argument);
    sys_free(self->locals);
    self->status = FINISHED;
    machine_unblock(self);
    driver_stopped();
    __builtin_trap(); /* a finished thread is never chosen; this also keeps the frame for `start` */
}

static void enter(struct thread *thread)
{
    static ucontext_t context;
    struct fiber *fiber = &fibers[thread->id];
    machine.current = thread;
    machine_enter_process(thread->process);
    if (fiber->has_run)
        _longjmp(fiber->place, 1);
    fiber->has_run = true;
    if (fiber->is_made)
        _longjmp(fiber->start, 1);
    fiber->is_made = true;
    getcontext(&context);
    context.uc_stack = (stack_t){.ss_sp = fiber->stack, .ss_size = sizeof fiber->stack};
    makecontext(&context, serve, 0);
    setcontext(&context);
}

void machine_switch(struct thread *next)
{
    if (next == machine.current)
        return;
    if (_setjmp(fibers[machine.current->id].place) != 0)
        return;
    if (!next)
        _longjmp(host, 1);
    enter(next);
}

struct thread *machine_spawn(void (*function)(int argument), int argument, unsigned cpu)
{
    struct thread *thread = &machine_threads[machine.thread_count];
    *thread = (struct thread){
        .id = machine.thread_count++, .cpu = cpu, .function = function, .argument = argument};
    thread->process = machine.current ? machine.current->process : machine_reset_processes();
    fibers[thread->id].has_run = false;
    return thread;
}

void machine_run(void (*function)(int argument))
{
    machine_reset_files();
    machine = (struct machine){.cpus = MACHINE_THREADS};
    if (_setjmp(host) == 0)
        enter(machine_spawn(function, 0, 0));
}

void machine_block(const void *address)
{
    machine.current->status = BLOCKED;
    machine.current->waits_for = address;
    driver_stopped();
}

void machine_unblock(const void *address)
{
    for (struct thread *t = machine_threads; t < machine_threads + machine.thread_count; t++) {
        if (t->status == BLOCKED && t->waits_for == address) {
            t->status = RUNNABLE;
            driver_woken(t);
        }
    }
}

void machine_join(void)
{
    for (struct thread *t = machine_threads; t < machine_threads + machine.thread_count; t++)
        while (t != machine.current && t->status != FINISHED)
            machine_block(t);
}
