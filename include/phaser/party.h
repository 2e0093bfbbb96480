/* Parties with an identity. One thread at a time uses a handle, and it may be handed over. */
#ifndef PHASER_PARTY_H
#define PHASER_PARTY_H

#include <phaser/wait.h>

typedef struct phaser_party phaser_party_t;

typedef enum phaser_mode {
    PHASER_SIGNAL_WAIT, /* signals each phase, then waits for it */
    PHASER_SIGNAL_ONLY, /* never waits, and may signal many phases ahead */
    PHASER_WAIT_ONLY    /* never holds up a phase, may lag, and sees each phase in turn */
} phaser_mode_t;

/**
 * phaser_join - add a party with a handle
 *
 * A phase completes when every party that can signal has signalled it, and every anonymous party
 * has arrived. A party that can signal registers as phaser_register() does, and arrives only
 * through its handle.
 *
 * Return: the phase joined, with the handle in @out. Otherwise PHASER_NO_MEMORY or an error of
 * phaser_register().
 */
PHASER_API int phaser_join(phaser_t *p, phaser_mode_t mode, phaser_party_t **out);

/**
 * phaser_leave, phaser_party_destroy - remove a party and free its handle
 *
 * Never waits for another party, but may run on_advance for each phase that only it was holding up.
 * A signal-only party that goes on signalling takes that work over. The party's earlier signals and
 * contribution still count, and it stays among the registered parties until the phases that it
 * signalled have completed. It then deregisters as phaser_arrive_and_deregister() does.
 *
 * phaser_party_destroy() is for destructors and exit handlers. It differs only in a child of fork()
 * that has not used an inherited handle of a shared phaser: the party then stays the parent's.
 *
 * Return: 0, even if the phaser has ended, or PHASER_INVALID. A child of fork() may get an error of
 * phaser_open() from phaser_leave(), and then still has the handle.
 */
PHASER_API int phaser_leave(phaser_party_t *party);
PHASER_API int phaser_party_destroy(phaser_party_t *party);

/**
 * phaser_signal, phaser_signal_for, phaser_signal_until - signal the party's next phase
 *
 * For a signal-wait party, a second signal before the wait is absorbed. For a signal-only party
 * each signal counts for one more phase, and waits for other parties only if the phaser has a
 * max_lead that the signal would pass. Timeouts, deadlines and tokens limit that wait, as in
 * phaser_await_for() and phaser_await_until(). A ring buffer that is written before each signal and
 * read after each wait needs max_lead + 2 slots. A signal may also run on_advance, or wait for one
 * that a party that has left is running, in order to take over from it.
 *
 * Return: the phase signalled, PHASER_TERMINATED, or PHASER_INVALID for a wait-only party.
 * PHASER_TIMED_OUT, PHASER_CANCELLED and, inside on_advance, PHASER_DEADLOCK mean that max_lead
 * held the signal back, and it was not made.
 */
PHASER_API int phaser_signal(phaser_party_t *party);
PHASER_API int phaser_signal_for(phaser_party_t *party, int64_t timeout_ns,
                                 phaser_cancel_t *cancel);
PHASER_API int phaser_signal_until(phaser_party_t *party, const struct timespec *monotonic_deadline,
                                   phaser_cancel_t *cancel);

/**
 * phaser_wait, phaser_wait_for, phaser_wait_until - wait for the party's phase to complete
 *
 * Moves the party on by one phase, however far the phaser has gone. Timeouts, deadlines and tokens
 * work as in phaser_await_for() and phaser_await_until().
 *
 * Return: the party's next phase, or an error of phaser_await_until() or phaser_allreduce().
 * PHASER_INVALID for a signal-only party, and for a signal-wait party that has not signalled.
 */
PHASER_API int phaser_wait(phaser_party_t *party);
PHASER_API int phaser_wait_for(phaser_party_t *party, int64_t timeout_ns, phaser_cancel_t *cancel);
PHASER_API int phaser_wait_until(phaser_party_t *party, const struct timespec *monotonic_deadline,
                                 phaser_cancel_t *cancel);

/**
 * phaser_next - signal, then wait
 *
 * The barrier call of a signal-wait party.
 *
 * Return: as phaser_wait(), so PHASER_MISMATCH if another party reduces in this phase.
 * PHASER_INVALID for the other modes.
 */
PHASER_API int phaser_next(phaser_party_t *party);

/**
 * phaser_party_phase - the phase that a party is in
 *
 * Return: the phase that the party's next wait is for, or for a signal-only party the phase that
 * it signals next. PHASER_INVALID for NULL.
 */
PHASER_API int phaser_party_phase(const phaser_party_t *party);

/**
 * phaser_party_set_name - name a party in reports
 *
 * @name is copied, and is at most PHASER_MAX_NAME bytes long.
 *
 * Return: 0, PHASER_INVALID or PHASER_NO_MEMORY.
 */
PHASER_API int phaser_party_set_name(phaser_party_t *party, const char *name);

#endif
