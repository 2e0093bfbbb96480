/* One phase across all threads of all ranks in a communicator. Link with libphaser_mpi. */
#ifndef PHASER_MPI_H
#define PHASER_MPI_H

#include <phaser/reduce.h>

#include <mpi.h>

typedef struct phaser_mpi phaser_mpi_t;
typedef struct phaser_mpi_party phaser_mpi_party_t;

/**
 * phaser_mpi_create - make a phaser that spans a communicator
 *
 * Collective over @comm, an intracommunicator, which is duplicated. The phaser starts at phase 0
 * with no parties. A rank with no parties holds up the phase until one joins there, or until the
 * rank calls phaser_mpi_finish().
 *
 * @options may be NULL. Its name, progress, context, spin_ns, wait_policy, statistics and
 * undiagnosed apply to this rank's waits.
 *
 * At MPI_THREAD_SINGLE and MPI_THREAD_FUNNELED only the main thread calls MPI, and only it may
 * create, finish or destroy a phaser. Once the rank's parties have all signalled or left, the phase
 * needs that thread to wait on a phaser or to call phaser_mpi_progress(). If it does neither for 5
 * seconds, has no signal to wait for and has never called for progress, other threads get
 * PHASER_THREAD_LEVEL from joins and from waits without a limit.
 *
 * At MPI_THREAD_SERIALIZED the phaser's threads call MPI from the rank's last signal of a phase
 * until that phase completes, and from phaser_mpi_terminate_with() on that rank until the end.
 * During those times the program may call MPI, or create another phaser, only if no other thread is
 * in a call on the phaser. MPI_THREAD_MULTIPLE lifts that rule.
 *
 * @comm may come from an MPI-4 session. Without MPI_Init() its thread level cannot be asked, so the
 * phaser keeps to both those rules, with the caller as the main thread.
 *
 * Return: 0, or the same error on every rank: PHASER_INVALID, PHASER_NO_MEMORY, or
 * PHASER_UNSUPPORTED for a parent, an on_advance, a max_lead or ranks that differ in byte order.
 * PHASER_MPI_ERROR where an MPI call failed. PHASER_THREAD_LEVEL on a thread that may not call MPI,
 * whose call the other ranks never see.
 */
PHASER_API int phaser_mpi_create(phaser_mpi_t **out, MPI_Comm comm,
                                 const phaser_options_t *options);

/**
 * phaser_mpi_finish, phaser_mpi_destroy - stay until the other ranks are done
 *
 * Each rank calls phaser_mpi_destroy() before MPI_Finalize(), once its parties have left. The call
 * takes part in every further phase, contributing nothing, until the phaser ends: when no rank has
 * a party, or by termination. It then frees @p. phaser_mpi_finish() does all but the freeing, so
 * that phaser_mpi_termination() can be asked. No other call on @p may overlap either.
 *
 * phaser_mpi_destroy() is collective, as MPI_Comm_free() is: it may wait until every rank has
 * called it, and does if any has PHASER_WATCHDOG set.
 *
 * Return: 0, PHASER_INVALID, PHASER_THREAD_LEVEL on a thread that may not call MPI, or PHASER_BUSY
 * while a party of this rank has not left.
 */
PHASER_API int phaser_mpi_finish(phaser_mpi_t *p);
PHASER_API int phaser_mpi_destroy(phaser_mpi_t *p);

/**
 * phaser_mpi_join, phaser_mpi_leave - add and remove a party on this rank
 *
 * A party signals each phase and then waits for it, as a PHASER_SIGNAL_WAIT party does. Neither
 * call is collective. If all of the rank's parties have signalled, phaser_mpi_join() waits for that
 * phase and joins the next. To start a team in one phase, join all before any signals.
 *
 * phaser_mpi_leave() frees the handle and never blocks. A signal or a contribution that the party
 * has made still counts.
 *
 * Return: phaser_mpi_join() gives the phase joined, an error of phaser_join(), or
 * PHASER_THREAD_LEVEL as phaser_mpi_wait() does. phaser_mpi_leave() gives 0, even if the phaser has
 * ended, or PHASER_INVALID.
 */
PHASER_API int phaser_mpi_join(phaser_mpi_t *p, phaser_mpi_party_t **out);
PHASER_API int phaser_mpi_leave(phaser_mpi_party_t *party);

/**
 * phaser_mpi_set_name - name a party in reports
 *
 * As phaser_party_set_name(): @name is copied, and is at most PHASER_MAX_NAME bytes long.
 *
 * Return: 0, PHASER_INVALID or PHASER_NO_MEMORY.
 */
PHASER_API int phaser_mpi_set_name(phaser_mpi_party_t *party, const char *name);

/**
 * phaser_mpi_signal - signal the party's phase without waiting
 *
 * The rank's last signal starts its collective call, which can then overlap with work. If
 * that signal's thread may not call MPI, the main thread's next wait or phaser_mpi_progress() does.
 * A second signal before the wait is absorbed.
 *
 * Return: the phase signalled, PHASER_TERMINATED or PHASER_INVALID.
 */
PHASER_API int phaser_mpi_signal(phaser_mpi_party_t *party);

/**
 * phaser_mpi_wait, phaser_mpi_wait_for, phaser_mpi_wait_until - wait for all ranks' parties
 *
 * Timeouts, deadlines and tokens work as in phaser_await_for() and phaser_await_until(). They
 * concern this party alone: its signal still counts, and the wait may be repeated.
 *
 * Return: the party's next phase, or an error of phaser_wait_until(). All parties on all ranks
 * agree on whether a phase completed, unless MPI has failed. phaser_mpi_wait() gives
 * PHASER_THREAD_LEVEL if the main thread neglects the phase; see phaser_mpi_create(). That too may
 * be repeated. The other two calls wait for the main thread for as long as they are told to.
 */
PHASER_API int phaser_mpi_wait(phaser_mpi_party_t *party);
PHASER_API int phaser_mpi_wait_for(phaser_mpi_party_t *party, int64_t timeout_ns,
                                   phaser_cancel_t *cancel);
PHASER_API int phaser_mpi_wait_until(phaser_mpi_party_t *party,
                                     const struct timespec *monotonic_deadline,
                                     phaser_cancel_t *cancel);

/**
 * phaser_mpi_next - signal, then wait
 *
 * The barrier call.
 *
 * Return: as phaser_mpi_wait(), so PHASER_MISMATCH if another party reduces in this phase.
 */
PHASER_API int phaser_mpi_next(phaser_mpi_party_t *party);

/**
 * phaser_mpi_allreduce, phaser_mpi_contribute - reduce over the parties of all ranks
 *
 * As phaser_allreduce() and phaser_contribute(). Every party on every rank must contribute to the
 * phase, abstain or leave. Ranks without parties contribute nothing. All ranks get the same bits,
 * whichever of the two calls each party uses.
 *
 * Once a rank's parties have all contributed, abstained or left, and its collective call has
 * started, the other ranks can complete the phase while it blocks in MPI calls of its own. For
 * that, an array of more than 32 bytes goes from each rank to every other, unless each contributing
 * rank has a party in phaser_mpi_allreduce(), on a thread that may call MPI. So prefer that call
 * for large arrays on many ranks.
 *
 * Return: as phaser_allreduce() and phaser_contribute(). If the reduction fails, the phase still
 * completes and every party on every rank gets the same error: PHASER_MISMATCH if two parties
 * disagree on count, type or operation, or one only signalled; PHASER_NO_MEMORY if a rank had no
 * room.
 */
PHASER_API int phaser_mpi_allreduce(phaser_mpi_party_t *party, const void *in, void *out, int count,
                                    phaser_type_t type, phaser_op_t op);
PHASER_API int phaser_mpi_contribute(phaser_mpi_party_t *party, const void *in, void *out,
                                     int count, phaser_type_t type, phaser_op_t op);

/**
 * phaser_mpi_abstain - a phaser_mpi_signal() that lets the others reduce without this party
 *
 * As phaser_abstain(). The party's wait stores no result, but reports a reduction that failed.
 *
 * Return: the phase signalled, PHASER_TERMINATED, or PHASER_INVALID for a party that has signalled
 * already.
 */
PHASER_API int phaser_mpi_abstain(phaser_mpi_party_t *party);

/**
 * phaser_mpi_contributors - how many parties, on all ranks, went into a result
 *
 * Return: the number that contributed to the last phase that @party has waited for. It is 0 if none
 * did, or the reduction failed. PHASER_INVALID for NULL.
 */
PHASER_API int phaser_mpi_contributors(const phaser_mpi_party_t *party);

/**
 * phaser_mpi_progress - move the rank's collective call on, without waiting
 *
 * Many MPI libraries communicate only inside their calls, so call this now and then between a
 * signal and its wait. It also notices a termination by another rank. It calls MPI at any time,
 * unless the thread may not. On the main thread it serves all the phasers that need that thread.
 *
 * Return: the current phase, PHASER_TERMINATED or PHASER_INVALID.
 */
PHASER_API int phaser_mpi_progress(phaser_mpi_t *p);

/**
 * phaser_mpi_terminate_with - end the phaser on every rank
 *
 * Any thread of any rank may call it, and it never blocks. The final phase is the first that this
 * rank's parties have not all signalled. Waits for that phase return PHASER_TERMINATED once every
 * rank has heard. A rank hears when its parties have all signalled or left, when it calls
 * phaser_mpi_progress(), under MPI_THREAD_MULTIPLE whenever one of its threads waits, and below
 * MPI_THREAD_SERIALIZED whenever its main thread waits.
 *
 * Return: 0 or PHASER_INVALID.
 */
PHASER_API int phaser_mpi_terminate_with(phaser_mpi_t *p, int code);

/**
 * phaser_mpi_termination - ask whether and why the phaser ended
 *
 * Fills @out as phaser_termination() does, with the same values on every rank. The reason is
 * PHASER_REASON_REQUESTED with the code given to phaser_mpi_terminate_with(),
 * PHASER_REASON_NO_PARTIES, or PHASER_REASON_MPI_ERROR with MPI's error class, after which the
 * ranks' phases may differ.
 *
 * If @rank is not NULL, it receives the rank that ended the phaser, or -1 if none did. Of several
 * ranks that terminate in one phase, the lowest is reported.
 *
 * Return: 0 or PHASER_INVALID.
 */
PHASER_API int phaser_mpi_termination(const phaser_mpi_t *p, phaser_termination_t *out, int *rank);

#endif
