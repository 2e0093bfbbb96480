/* Exact sums, which have the same bits however their terms are ordered or shared out. */
#ifndef PHASER_SUM_H
#define PHASER_SUM_H

#include <phaser/reduce.h>

/**
 * phaser_sum_t - a sum of floating-point numbers that has not been rounded
 *
 * It is 512 bytes of plain data, which the caller owns and may copy. Zeroed, it is the empty sum.
 * One thread at a time may change it. Equal sums need not have equal bytes.
 *
 * It holds any total below 2^2200 in magnitude, which is more than 2^1000 of the largest double,
 * from any number of calls and merges. A total that outgrows it becomes an infinity.
 *
 * No call on a sum depends on the thread's rounding mode or flush-to-zero settings. None traps, or
 * changes those settings or the exception flags.
 *
 * Sums are also the elements of type PHASER_EXACT_SUM, whose one operation is PHASER_SUM. So
 * phaser_allreduce(), phaser_contribute() and their MPI forms merge arrays of sums without
 * rounding.
 */
typedef struct phaser_sum {
    int64_t opaque[64];
} phaser_sum_t;

/**
 * phaser_sum_add, phaser_sum_add_floats - add numbers to a sum, without rounding
 *
 * Adds the @count numbers at @values to @sum. A call with hundreds of numbers takes much less time
 * for each than a call with one.
 *
 * Return: 0, or PHASER_INVALID for NULL or a @sum that is seen to be uninitialised. @values may be
 * NULL if @count is 0.
 */
PHASER_API int phaser_sum_add(phaser_sum_t *sum, const double *values, size_t count);
PHASER_API int phaser_sum_add_floats(phaser_sum_t *sum, const float *values, size_t count);

/**
 * phaser_sum_add_products, phaser_sum_add_float_products - add a dot product to a sum
 *
 * Adds @x[i] * @y[i] to @sum for each i below @count. Each product is first rounded to the nearest
 * double, so a product of floats is exact.
 *
 * Return: as phaser_sum_add().
 */
PHASER_API int phaser_sum_add_products(phaser_sum_t *sum, const double *x, const double *y,
                                       size_t count);
PHASER_API int phaser_sum_add_float_products(phaser_sum_t *sum, const float *x, const float *y,
                                             size_t count);

/**
 * phaser_sum_merge - add one sum to another, without rounding
 *
 * Adds the terms of @other, which may equal @sum, to @sum.
 *
 * Return: as phaser_sum_add().
 */
PHASER_API int phaser_sum_merge(phaser_sum_t *sum, const phaser_sum_t *other);

/**
 * phaser_sum_value, phaser_sum_float_value - round a sum
 *
 * Rounds the exact total once, to the nearest double or float, with ties to even. @sum does not
 * change, and can take more terms.
 *
 * Return: the total, or an infinity if that is too large. A total of zero is -0 if every term was
 * -0, and otherwise +0, as is the empty sum. An infinite term gives that infinity. A NaN, or
 * infinities of both signs, give a quiet NaN that always has the same bits. So does a @sum that
 * phaser_sum_add() would refuse.
 */
PHASER_API double phaser_sum_value(const phaser_sum_t *sum);
PHASER_API float phaser_sum_float_value(const phaser_sum_t *sum);

/**
 * phaser_allreduce_sum - a phaser_next() that also merges the parties' sums, and rounds the total
 *
 * Stores at @out the phaser_sum_value() of the terms of all parties, which depends neither on how
 * the terms are shared among them nor on the tree. @mine does not change. To the other parties and
 * to on_advance, the call is a phaser_allreduce() of one PHASER_EXACT_SUM.
 *
 * Return: as phaser_allreduce(), with PHASER_INVALID also for a sum that phaser_sum_add() would
 * refuse.
 */
PHASER_API int phaser_allreduce_sum(phaser_party_t *party, const phaser_sum_t *mine, double *out);

#endif
