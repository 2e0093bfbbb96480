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
    PHASER_DOUBLE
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
 * Combines the @count elements at @in, one by one, with those of every other party in the tree
 * that contributes to this phase, and stores the result at @out, which may equal @in. Parties that
 * only signal or arrive contribute nothing. The order of combining depends on the tree and the
 * order of joining alone, so floating-point results are the same in every run.
 *
 * If on_advance ends the phaser at this phase, @out still receives the result.
 *
 * Return: as phaser_next(). If the parties disagree on count, type or operation, the phase
 * completes, @out is left alone, and each contributor gets PHASER_MISMATCH; PHASER_NO_MEMORY for
 * the result is reported in the same way. These refuse the call without signalling: PHASER_INVALID
 * for bad arguments or a party that has signalled already, PHASER_NO_MEMORY for the copy of @in,
 * and on a shared phaser PHASER_SEGMENT_FULL, or PHASER_UNSUPPORTED for a @reducer.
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
 * Return: the phase signalled, or an error as phaser_allreduce().
 */
PHASER_API int phaser_contribute(phaser_party_t *party, const void *in, void *out, int count,
                                 phaser_type_t type, phaser_op_t op);
PHASER_API int phaser_contribute_with(phaser_party_t *party, const void *in, void *out, int count,
                                      const phaser_reducer_t *reducer);

/**
 * phaser_reduction - read a phase's result from on_advance
 *
 * Points @data at the result of the phase that is completing, until on_advance returns.
 *
 * Return: the number of elements, 0 if nobody contributed, the error that the contributors will
 * get, or PHASER_INVALID outside the on_advance of @p's tree.
 */
PHASER_API int phaser_reduction(const phaser_t *p, const void **data);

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
