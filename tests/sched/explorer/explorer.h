/* What the parts of the explorer share. An execution is one run of a scenario, and is fixed by the
 * answers that choose() gives. The first fault ends the process. */
#ifndef EXPLORER_EXPLORER_H
#define EXPLORER_EXPLORER_H

#include "explorer/scenario.h"
#include "sys/compiler.h"

#include <stdio.h>

#ifndef THREADS
#define THREADS 5 /* the scenario's own, and four more; at most 32 */
#endif

/* choice.c */

enum choice {
    FREE,   /* no answer is special */
    FATE,   /* 1 is a death or a stop: as free, but rare in a random execution */
    SWITCH, /* in these, any answer but 0 is a deviation, which counts against the bound */
    STALE_READ,
    STRAY_WAKE
};

unsigned choose(enum choice kind, unsigned options);

/* Which of the `count` threads, at least one, runs next. Unless `kind` is FREE, the first is the
 * one that would run without a deviation. */
struct thread *choose_thread(enum choice kind, struct thread **threads, unsigned count);

void choices_start_exhaustive(unsigned bound);
bool choices_next_exhaustive(void); /* false once every execution has run */
void choices_start_random(uint64_t seed);
bool choices_start_replay(const char *token); /* false if it is malformed */
void choices_print_token(FILE *file);

/* schedule.c */

extern struct execution {
    uint32_t number; /* from 1; tables are emptied by comparing with it */
    uint32_t step;   /* counts the operations of all threads */
    /* The current thread is repeating a round of a spin and has learned nothing. Stopping it here
     * would give the same executions as stopping it in the first round. */
    bool repeating;
    bool is_calm;                   /* see explore_choices() */
    uint32_t napped_until[THREADS]; /* the step at which each thread's last nap ended */
} execution;

void execute(const struct scenario *scenario);

/* A place where another thread may run. */
void schedule_point(void);

/* fate.c */

void fate_reset(void);

/* A place where the current process may die or stop. */
void fate_offer(void);

/* Other processes may be able to tell the next such place from the last. */
void fate_note_progress(void);
void fate_note_write(const void *address);

/* Whether a process has died or stopped, so that the others have a right to their timers. */
bool fate_has_struck(void);

/* Nothing could run for this long. */
void fate_note_idle(int64_t ns);

/* races.c */

/* For each thread, its last step that happens before the holder of the clock. */
struct clock {
    uint32_t of[THREADS];
};

extern struct clock clocks[THREADS];

void clock_merge(struct clock *into, const struct clock *from);

/* Starts the current thread's next step. */
void clock_tick(void);

/* Checks an atomic access, and returns the place for its word's history, which starts NULL. */
struct history **races_atomic(const void *address, size_t size, const void *code);

void races_free(const void *address, size_t size, const void *code);

/* atomics.c */

void atomics_reset(void);

/* heap.c */

void heap_reset(void);
void heap_check_access(const void *address, size_t size, const void *code);
void heap_check_leaks(void);

/* report.c */

extern bool tracing;

void report_begin(const char *program, const struct scenario *scenario);
PRINTF_LIKE(2) void trace(const void *code, const char *format, ...);
PRINTF_LIKE(2) _Noreturn void fail(const void *code, const char *format, ...);
void report_unseen_cases(void);

#endif
