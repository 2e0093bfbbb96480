/* A virtual machine for the library: fibers for threads, and a futex, locks, RCU, processes and
 * shared files on top of them.
 *
 * It decides nothing. Which thread runs, what a load returns and what time it is are up to a
 * driver, of which there are two: the schedule explorer, and the cache-line model in perf/. */
#ifndef MACHINE_MACHINE_H
#define MACHINE_MACHINE_H

#include "machine/seam.h"
#include "sys/atomic.h"
#include "sys/clock.h"
#include "sys/memory.h"

enum { MACHINE_THREADS = 257, MACHINE_PROCESSES = 5 };

/* Each has its own copy of the library's variables. All see the driving code's, and see a file at
 * the same address. */
struct process {
    unsigned index;
    bool is_dead;
    bool is_stopped;           /* the driver runs none of its threads */
    unsigned holds;            /* on its liveness lock */
    uint64_t token;            /* of that lock, while it has holds */
    _Atomic uint32_t released; /* carries ordering to whoever finds the lock gone */
    _Atomic uint32_t grace[2]; /* carry RCU's ordering to and from read sections */
};

enum status { RUNNABLE, BLOCKED, ASLEEP, FINISHED };

struct thread {
    unsigned id;
    unsigned cpu;
    struct process *process;
    enum status status;
    const void *waits_for; /* if BLOCKED, any address; if ASLEEP, a futex word, or NULL in a nap */
    uint32_t expected;     /* this and the next three are the futex call's arguments */
    uint32_t groups;
    int64_t deadline_ns;
    bool is_shared;
    int error_number;
    void (*function)(int argument);
    int argument;
    char *locals;
    unsigned read_depth;    /* of RCU sections */
    unsigned sections_done; /* outermost ones */
};

/* Starts zeroed in each run. */
extern struct machine {
    struct thread *current;
    unsigned thread_count;
    struct process processes[MACHINE_PROCESSES];
    unsigned process_count;
    unsigned tokens_made;
    unsigned cpus;          /* what sys_cpu_count() says */
    double quota;           /* what sys_cpu_quota() says, if not zero */
    const char *setting[2]; /* the one environment variable: name and value */
    unsigned sleeps;        /* futex waits that slept */
    unsigned relayed;       /* sleepers woken by a wake for their group alone */
    unsigned wakers;        /* changes in which thread last woke a sleeper */
    const struct thread *last_waker;
    unsigned eventfd_posts;
    unsigned reports; /* writes to standard error */
    unsigned grace_periods;
} machine;

extern struct thread machine_threads[MACHINE_THREADS];

/* The library's global variables. Those of the code that drives it follow, up to the third. */
extern char machine_library_data[], machine_program_data[], machine_data_end[];

/* Resets all those variables, and runs `function` as thread 0 until the driver ends the run. */
void machine_run(void (*function)(int argument));

/* Starts a thread in the caller's process. */
struct thread *machine_spawn(void (*function)(int argument), int argument, unsigned cpu);

/* Runs `next`, and returns when the caller is next chosen. NULL ends the run. */
void machine_switch(struct thread *next);

void machine_block(const void *address);
void machine_unblock(const void *address);

/* Blocks until all other threads have finished. */
void machine_join(void);

/* processes.c */

/* Forgets all processes, and returns the first of a new run. */
struct process *machine_reset_processes(void);

/* One with no threads, whose library has not been used. */
struct process *machine_add_process(void);

/* Puts its copy of the library's variables in place. */
void machine_enter_process(const struct process *process);

/* Ends the caller's process with all its threads, wherever they are. */
_Noreturn void machine_die(void);

int machine_process_id(const struct process *process);

/* files.c */

void machine_reset_files(void);
bool machine_is_in_a_file(const void *address);

/* Whether the caller's process has those bytes of a file mapped, and the file has them. */
bool machine_is_mapped(const void *address, size_t size);

/* Whether it has a file open or mapped. */
bool machine_uses_files(const struct process *process);

bool machine_name_exists(const char *name);

enum action { LOAD, STORE, SWAP, ADD, SUB, OR, AND, CAS };

struct operation {
    enum action action;
    void *address;
    size_t size;
    memory_order order;
    memory_order failure_order;
    uint64_t operand;
    uint64_t expected;
    const void *code; /* where the guest made it; NULL for the machine's own */
};

/* An operation of the machine's own, on four bytes. It reads the latest value, and returns it. */
uint32_t machine_on_word(enum action action, void *word, uint32_t operand, memory_order order);

/* The value in memory. */
uint64_t machine_peek(const void *address, size_t size);

/* Applies an operation that writes to the value in memory. Returns what it wrote. */
uint64_t machine_apply(const struct operation *operation);

/* A driver supplies these, and sys_alloc(), sys_free(), sys_now_ns(), sys_cpu_relax() and
 * sys_cpu_yield(). */

uint64_t driver_atomic(const struct operation *operation); /* returns the value read */
void driver_plain(const void *address, size_t size, bool write, const void *code);
void driver_call(const char *name, const void *address, const void *code); /* about to be made */
void driver_stopped(void);                /* the current thread is no longer RUNNABLE */
void driver_woken(struct thread *thread); /* the current thread has made it RUNNABLE */
_Noreturn void driver_assert_failed(const char *file, int line, const char *condition);

#define CALLER __builtin_return_address(0)

#endif
