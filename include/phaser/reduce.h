/* Reductions in the same round trip as the barrier. */
#ifndef PHASER_REDUCE_H
#define PHASER_REDUCE_H

#include <phaser/party.h>

typedef enum phaser_type {
    PHASER_INT32,
    PHASER_UINT32,
    PHASER_INT64,
    PHASER_UINT64,
    PHASER_FLOAT,
    PHASER_DOUBLE,
    PHASER_EXACT_SUM = 7 /* a phaser_sum_t, for PHASER_SUM only */
} phaser_type_t;

typedef enum phaser_op {
    PHASER_SUM,         /* integers wrap */
    PHASER_PRODUCT,     /* integers wrap */
    PHASER_MIN,         /* a NaN wins */
    PHASER_MAX,         /* a NaN wins */
    PHASER_LOGICAL_AND, /* gives 0 or 1; this and the rest are for integers only */
    PHASER_LOGICAL_OR,
    PHASER_LOGICAL_XOR,
    PHASER_BIT_AND,
    PHASER_BIT_OR,
    PHASER_BIT_XOR
} phaser_op_t;

/**
 * phaser_reducer_t - a user's operation
 * @size: the bytes in one element, from 1 to 65,535; elements are aligned to at most 16
 * @combine: sets each of @count elements of @total to itself combined with that of @next. It must
 *   be associative and need not commute. Several threads may run it at once on parts of an array.
 *   It must not wait for the tree, or register on it.
 * @context: passed to @combine. One party's is used for all, so it must stay valid until the phase
 *   completes or the phaser is destroyed.
 */
typedef struct phaser_reducer {
    size_t size;
    void (*combine)(void *total, const void *next, int count, void *context);
    void *context;
} phaser_reducer_t;

/**
 * phaser_allreduce, phaser_allreduce_with - a phaser_next() that also reduces
 *
 * Combines the @count elements at @in, one by one, with those of the other parties in the tree, and
 * stores the result at @out, which may equal @in. Every signal-wait party must contribute to the
 * phase, abstain or leave. Anonymous and signal-only parties have no part in it. Other parties'
 * threads may read @in until the call returns.
 *
 * The order of combining depends on the tree and the order of joining alone: each phaser combines
 * its contributions in fours from the left, then those results in fours, and so on. The arithmetic,
 * a @reducer's too, rounds to nearest, keeps subnormals and never traps, whatever the settings of
 * the thread that does it. So floating-point results are the same in every run, on any CPUs.
 *
 * If on_advance ends the phaser at this phase, @out still receives the result, or the call gives
 * the reduction's error in place of PHASER_TERMINATED.
 *
 * Return: as phaser_next(). If the reduction fails, the phase still completes, @out is left alone,
 * and every signal-wait party gets the same error: PHASER_MISMATCH if the parties disagree on
 * count, type or operation, or one only signalled; PHASER_NO_MEMORY or PHASER_SEGMENT_FULL if there
 * was no room for a contribution or the result. These refuse the call without signalling:
 * PHASER_INVALID for bad arguments or a party that has signalled already, and PHASER_UNSUPPORTED
 * for a @reducer on a shared phaser.
 */
PHASER_API int phaser_allreduce(phaser_party_t *party, const void *in, void *out, int count,
                                phaser_type_t type, phaser_op_t op);
PHASER_API int phaser_allreduce_with(phaser_party_t *party, const void *in, void *out, int count,
                                     const phaser_reducer_t *reducer);

/**
 * phaser_contribute, phaser_contribute_with - a phaser_signal() that starts a reduction
 *
 * The first half of phaser_allreduce(). @in is copied at once. The party's wait for this phase
 * stores the result at @out, which must stay valid until then, or be NULL to drop the result.
 *
 * Return: the phase signalled, or an error with which phaser_allreduce() refuses a call. The wait
 * reports a reduction that failed.
 */
PHASER_API int phaser_contribute(phaser_party_t *party, const void *in, void *out, int count,
                                 phaser_type_t type, phaser_op_t op);
PHASER_API int phaser_contribute_with(phaser_party_t *party, const void *in, void *out, int count,
                                      const phaser_reducer_t *reducer);

/**
 * phaser_allreduce_large, phaser_contribute_large - reduce more elements than an int can count
 *
 * The same as phaser_allreduce() and phaser_contribute(), with a @count below 2^39.
 * The parties of one phase may use either form.
 *
 * Return: as those calls.
 */
PHASER_API int phaser_allreduce_large(phaser_party_t *party, const void *in, void *out,
                                      size_t count, phaser_type_t type, phaser_op_t op);
PHASER_API int phaser_contribute_large(phaser_party_t *party, const void *in, void *out,
                                       size_t count, phaser_type_t type, phaser_op_t op);

/**
 * phaser_abstain - a phaser_signal() that lets the others reduce without this party
 *
 * For a signal-wait party with nothing to contribute. Its wait stores no result, but reports a
 * reduction that failed.
 *
 * Return: the phase signalled, PHASER_TERMINATED, or PHASER_INVALID for another mode or a party
 * that has signalled already.
 */
PHASER_API int phaser_abstain(phaser_party_t *party);

/**
 * phaser_contributors - how many parties went into a result
 *
 * Return: the number that contributed to the last phase that this signal-wait party has waited for.
 * It is 0 if none did, or the reduction failed. PHASER_INVALID for NULL.
 */
PHASER_API int phaser_contributors(const phaser_party_t *party);

/**
 * phaser_reduction_info_t - what went into a phase's reduction
 * @count: the elements in the result
 * @contributors: the parties that contributed
 * @abstainers: those that abstained
 * @signallers: the signal-wait parties that only signalled
 * @size: the bytes in one element; 0 if there is no result
 * @type: the type of a built-in operation
 * @op: the operation, if it is built in
 * @by_reducer: 1 if it is the user's, and @type and @op mean nothing
 * @reserved: room for later figures
 */
typedef struct phaser_reduction_facts {
    size_t count;
    int contributors;
    int abstainers;
    int signallers;
    int size;
    phaser_type_t type;
    phaser_op_t op;
    int by_reducer;
    int reserved[7];
} phaser_reduction_info_t;

/**
 * phaser_reduction, phaser_reduction_info - read a phase's result from on_advance
 *
 * phaser_reduction() points @data at the result of the phase that is completing, until on_advance
 * returns. phaser_reduction_info() fills @info.
 *
 * Return: the number of elements or INT_MAX, whichever is less. 0 if nobody contributed, the error
 * that the contributors will get, or PHASER_INVALID outside the on_advance of @p's tree.
 */
PHASER_API int phaser_reduction(const phaser_t *p, const void **data);
PHASER_API int phaser_reduction_info(const phaser_t *p, phaser_reduction_info_t *info);

/**
 * phaser_combine - apply a built-in operation to two arrays
 *
 * Sets each of the @count elements at @total to itself combined with that at @next, as a reduction
 * does. It serves to carry a reduction on beyond one phaser. A @count of 0 only checks the rest.
 *
 * Return: the bytes in one element, or PHASER_INVALID.
 */
PHASER_API int phaser_combine(void *total, const void *next, int count, phaser_type_t type,
                              phaser_op_t op);

#endif
