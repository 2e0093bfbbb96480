/* Adds arrays to a sum with vector instructions, a block at a time.
 *
 * One loop makes a block's terms as doubles, and one finds their range. Adding a large constant to
 * a term then rounds it to a multiple of the constant's last place, and leaves that multiple in the
 * low bits of the result, where it can be summed as an integer. What was rounded off is exact, and
 * goes on to a constant that is 2^52 times smaller. Two such *slices* cover a range of 2^50.
 *
 * A block that would take too many slices is added as one pair of digits for each term, at a cost
 * that does not grow with the range. */
#ifndef SUM_ARRAYS_H
#define SUM_ARRAYS_H

#include "sum/accumulator.h"

enum source { DOUBLES, DOUBLE_PRODUCTS, FLOATS, FLOAT_PRODUCTS, SOURCES };

/* Adds x[i], for which `y` equals `x`, or x[i] * y[i]. All widths of vector give the same sum; see
 * sys/vectors.h. */
void sum_add_array(struct sum *sum, enum source source, const void *x, const void *y, size_t count,
                   unsigned width);

#endif
