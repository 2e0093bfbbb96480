/* How to write a scenario: a function that starts a few threads and checks what they saw.
 *
 * Its static variables start afresh in each execution. Plain ones are checked for races, so reading
 * what a peer wrote also checks that the library ordered the two. */
#ifndef EXPLORER_SCENARIO_H
#define EXPLORER_SCENARIO_H

#include "machine/machine.h"

struct scenario {
    const char *name;
    void (*run)(void);
    unsigned bound; /* the deviations up to which a quick run is exhaustive */
    bool is_tiered;
};

#define SCENARIO(name, bound)                                                                      \
    static void name(void);                                                                        \
    static const struct scenario name##_scenario = {#name, name, bound, false};                    \
    __attribute__((used, section("scenarios"))) static const struct scenario *const name##_entry = \
        &name##_scenario;                                                                          \
    static void name(void)

/* Scenarios on private phasers also run as "tiered_" and their name, with PHASER_TIERS=always and a
 * bound that is one lower. */
bool runs_tiered(void);

/* Makes that setting. It comes before the first phaser. */
void force_tiers(void);

/* Must hold in every execution. */
#define always(condition) ((condition) ? (void)0 : check_failed(__FILE__, __LINE__, #condition))
_Noreturn void check_failed(const char *file, int line, const char *condition);

/* Must hold in some execution, which shows that the search reaches the case. */
#define sometimes(condition) note_case(#condition, condition)
void note_case(const char *condition, bool holds);

/* Each number below `count`, in different executions. */
unsigned any_of(unsigned count);

void spawn(void (*function)(int argument), int argument, unsigned cpu);
void join_all(void);

/* A one-time event that orders its setter before its waiters. Starts zeroed. */
void event_set(_Atomic uint32_t *event);
void event_await(_Atomic uint32_t *event);

/* Starts a process with one thread. Only the scenario's variables and files are common to all. */
struct process *spawn_process(void (*function)(int argument), int argument, unsigned cpu);

/* From now on the caller's process may die, or be stopped once, before any of its atomic operations
 * and system calls. That is no deviation. */
void may_die(void);
void may_stop(void);

/* Ends the caller's process at once. */
_Noreturn void die(void);

/* Has the death of the caller's process set an event. */
void set_at_death(_Atomic uint32_t *event);

/* Lets it run if it has been stopped, and keeps it from being stopped later. */
void continue_process(struct process *process);

/* These order no memory. */
bool has_died(const struct process *process);
bool is_stopped(const struct process *process);

/* How long all threads have slept since the last death or stop. */
int64_t idle_time_ns(void);

/* While it is off, every choice gets its first answer, and plain accesses are not checked for
 * races. For setting up and clearing up. */
void explore_choices(bool on);

/* Lets the calling thread's timed sleeps end when nothing else can run. For any other thread, to
 * need a timer is a lost wake-up, until some process has died or stopped. */
void rely_on_timers(void);

/* Has every yield lose a time slice, as it would to a busy process. */
void add_busy_neighbour(void);

unsigned pauses_made(void);
unsigned yields_made(void);

#endif
