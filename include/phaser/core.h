/* The phaser itself: its life, its anonymous parties, termination and queries. */
#ifndef PHASER_CORE_H
#define PHASER_CORE_H

#include <phaser/result.h>

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* The most parties on one phaser. A tree holds more. */
#define PHASER_MAX_PARTIES 65535
/* The longest name of a phaser or a party, in bytes. */
#define PHASER_MAX_NAME 255

typedef struct phaser_object phaser_t;

typedef enum phaser_wait_policy {
    PHASER_POLICY_DEFAULT,  /* the parent's, else PHASER_WAIT_POLICY, else adaptive */
    PHASER_POLICY_ADAPTIVE, /* spin, yield or sleep, as the CPU's load suggests */
    PHASER_POLICY_ACTIVE,   /* spin for the whole budget, 10 s unless set */
    PHASER_POLICY_PASSIVE   /* sleep at once */
} phaser_wait_policy_t;

typedef enum phaser_death_policy {
    PHASER_DEATH_TERMINATES, /* the others get PHASER_PEER_DIED */
    PHASER_DEATH_DEREGISTERS /* the dead process's handles leave, and the run goes on */
} phaser_death_policy_t;

/**
 * phaser_options_t - how to make a phaser
 * @parent: makes the phaser a child, which counts as one party of @parent while it has any
 * @on_advance: run by the last arrival of each phase, with the parties left, before anyone is
 *   released; true terminates. Roots only.
 * @context: passed to @on_advance and @progress
 * @name: shown in reports; copied
 * @progress: called by waiting threads, at least once a millisecond, to drive MPI or run tasks;
 *   returns true if it did some work. Not called by a thread that is completing a phase.
 * @spin_ns: the longest that a wait spins; 0 takes the parent's, else PHASER_SPIN, else the
 *   policy's own
 * @wait_policy: how waits pass the time
 * @max_lead: holds each signal-only party to this many phases ahead of the slowest waiter; 0 sets
 *   no bound. Roots only.
 * @statistics: gathers statistics for the tree. Roots only.
 * @on_peer_death: shared phasers only: what the death of a process does
 * @max_handles: shared phasers only: room for party handles; 0 takes the default
 * @max_reduce_bytes: shared phasers only: the largest reduction; 0 takes the default
 * @persistent: phaser_open() only: the phaser keeps its state while no process has it open
 * @undiagnosed: PHASER_WATCHDOG and PHASER_STATS leave the tree out, as suits one on which threads
 *   wait for work. Roots only, and not with @statistics.
 * @reserved: room for later options; must be zero
 *
 * A zeroed struct, or NULL in its place, means the defaults.
 */
typedef struct phaser_options {
    phaser_t *parent;
    bool (*on_advance)(int phase, int parties, void *context);
    void *context;
    const char *name;
    bool (*progress)(void *context);
    int64_t spin_ns;
    phaser_wait_policy_t wait_policy;
    int max_lead;
    bool statistics;
    phaser_death_policy_t on_peer_death;
    int max_handles;
    size_t max_reduce_bytes;
    bool persistent;
    bool undiagnosed;
    uint64_t reserved[11];
} phaser_options_t;

typedef enum phaser_reason {
    PHASER_REASON_NONE,       /* it has not ended */
    PHASER_REASON_REQUESTED,  /* phaser_terminate() or phaser_terminate_with() */
    PHASER_REASON_NO_PARTIES, /* an advance without a callback found no party left */
    PHASER_REASON_CALLBACK,   /* on_advance returned true */
    PHASER_REASON_EXCEPTION,  /* an exception left on_advance or a reducer */
    PHASER_REASON_PEER_DIED,  /* a process died holding parties */
    PHASER_REASON_MPI_ERROR,  /* an MPI call failed; only phaser_mpi_termination() gives it */
    PHASER_REASON_ABANDONED   /* someone waited for parties whose phaser was destroyed */
} phaser_reason_t;

/**
 * phaser_termination_t - how a phaser ended
 * @reason: what ended it
 * @phase: the final phase: every earlier one completed, and waits for this one get the error
 * @code: the code given to phaser_terminate_with(), or the id of the process that died, else 0
 */
typedef struct phaser_ending {
    phaser_reason_t reason;
    int phase;
    int code;
} phaser_termination_t;

/**
 * phaser_create - make a phaser
 *
 * Stores in @out a phaser with @parties anonymous parties. A root starts at phase 0. A child
 * shares the phase of its tree, and registers its parties as phaser_bulk_register() does. A phaser
 * with no parties is alive, and waits for registrations.
 *
 * Return: 0, PHASER_INVALID, PHASER_TOO_MANY_PARTIES, PHASER_DEADLOCK or PHASER_NO_MEMORY.
 */
PHASER_API int phaser_create(phaser_t **out, int parties, const phaser_options_t *options);

/**
 * phaser_destroy - free a phaser and any handles left on it
 *
 * Any party may call this as soon as its own last wait has returned: it waits for the threads that
 * are still on their way out of a call on @p. No call on @p may start afterwards, so a peer that
 * has arrived and has yet to call its wait is not safe. Parents and children may go in any order.
 * Destroying never advances a phase, so the parties of @p still count in its tree: a wait for a
 * phase that they have not arrived at ends the tree, with PHASER_REASON_ABANDONED. When the last
 * phaser of a tree goes, pending notices fire with PHASER_TERMINATED.
 *
 * Return: 0, PHASER_INVALID, or PHASER_DEADLOCK from inside the phaser's own on_advance or
 * progress. PHASER_BUSY while a call on @p is blocked for a phase that has not completed, or is in
 * a callback that the calling thread has switched away from.
 */
PHASER_API int phaser_destroy(phaser_t *p);

/**
 * phaser_register, phaser_bulk_register - add anonymous parties
 *
 * Adds one party, or @parties of them, to the current phase. During an advance the call waits, and
 * joins the next phase. Adding 0 parties gives the current phase.
 *
 * Return: the phase joined, PHASER_TERMINATED, PHASER_INVALID, PHASER_TOO_MANY_PARTIES, or
 * PHASER_DEADLOCK from inside on_advance.
 */
PHASER_API int phaser_register(phaser_t *p);
PHASER_API int phaser_bulk_register(phaser_t *p, int parties);

/**
 * phaser_arrive, phaser_bulk_arrive, phaser_arrive_and_deregister - arrive without waiting
 *
 * Counts one anonymous party, or @parties of them (at least 1), as arrived. Parties are counts,
 * not threads: one thread may arrive many times. The last arrival of a phase runs on_advance and
 * releases the waiters. phaser_arrive_and_deregister() also removes the party from later phases.
 * An anonymous arrival never counts for a handle or a child: once every anonymous party of @p has
 * arrived, one more is refused.
 *
 * What the caller wrote before it arrived is visible to on_advance, and to everyone whose wait for
 * that phase has returned.
 *
 * Return: the phase arrived at, PHASER_TERMINATED, PHASER_INVALID or PHASER_NOT_REGISTERED.
 */
PHASER_API int phaser_arrive(phaser_t *p);
PHASER_API int phaser_bulk_arrive(phaser_t *p, int parties);
PHASER_API int phaser_arrive_and_deregister(phaser_t *p);

/**
 * phaser_arrive_and_await, phaser_arrive_and_elect - arrive, and wait for the others
 *
 * The barrier call. Of those in the whole tree who call phaser_arrive_and_elect() for one phase,
 * exactly one gets true in @elected. That is the phase's last arrival, if it is among them.
 *
 * Return: the new phase, PHASER_TERMINATED, PHASER_INVALID or PHASER_NOT_REGISTERED. All who wait
 * for one phase agree on whether it completed.
 */
PHASER_API int phaser_arrive_and_await(phaser_t *p);
PHASER_API int phaser_arrive_and_elect(phaser_t *p, bool *elected);

/**
 * phaser_terminate, phaser_terminate_with - end a whole tree
 *
 * Releases everyone who waits for the current phase with PHASER_TERMINATED, and makes later
 * arrivals and registrations return it. phaser_terminate_with() records @code for
 * phaser_termination(). Only the first reason is kept, and what its caller wrote before is visible
 * to everyone who gets PHASER_TERMINATED.
 *
 * Return: 0 or PHASER_INVALID.
 */
PHASER_API int phaser_terminate(phaser_t *p);
PHASER_API int phaser_terminate_with(phaser_t *p, int code);

/**
 * phaser_is_terminated, phaser_termination - ask whether and why a phaser ended
 *
 * phaser_termination() fills @out. While the phaser lives, the reason is PHASER_REASON_NONE and
 * the phase is the current one.
 *
 * Return: phaser_is_terminated() gives false for NULL. phaser_termination() gives 0 or
 * PHASER_INVALID.
 */
PHASER_API bool phaser_is_terminated(const phaser_t *p);
PHASER_API int phaser_termination(const phaser_t *p, phaser_termination_t *out);

/**
 * phaser_phase - the current phase
 *
 * Phases start at 0 and wrap from 2^31-1 to 0.
 *
 * Return: the phase, PHASER_TERMINATED or PHASER_INVALID.
 */
PHASER_API int phaser_phase(const phaser_t *p);

/**
 * phaser_registered_parties, phaser_arrived_parties, phaser_unarrived_parties - count parties
 *
 * Counts are for @p alone: its anonymous parties, its handles that can signal, and one for each
 * child that has parties. They stay as they were when the phaser ended. While other threads are
 * arriving on many cores, a phaser with several kinds of party may briefly count too few as
 * arrived.
 *
 * Return: the count or PHASER_INVALID.
 */
PHASER_API int phaser_registered_parties(const phaser_t *p);
PHASER_API int phaser_arrived_parties(const phaser_t *p);
PHASER_API int phaser_unarrived_parties(const phaser_t *p);

/**
 * phaser_parent, phaser_root - move up a tree
 *
 * Return: the parent, which is NULL for a root; the root, which is @p itself for a root. NULL
 * gives NULL.
 */
PHASER_API phaser_t *phaser_parent(const phaser_t *p);
PHASER_API phaser_t *phaser_root(const phaser_t *p);

#endif
