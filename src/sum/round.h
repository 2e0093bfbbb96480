/* Rounds a sum once, to nearest with ties to even, in integer arithmetic. */
#ifndef SUM_ROUND_H
#define SUM_ROUND_H

#include "sum/accumulator.h"

/* A sum that is not valid gives a NaN. */
double sum_to_double(const struct sum *sum);
float sum_to_float(const struct sum *sum);

/* The leading 115 bits of a sum. Two estimates decide how the total of their sums rounds, unless
 * those nearly cancel or the total is nearly a tie. A zeroed one is that of the empty sum. */
struct estimate {
    uint64_t high, low;
};

/* Returns false for an infinity, a NaN or -0, which have none. */
bool sum_estimate(const struct sum *sum, struct estimate *out);

/* Stores the bits of the total, rounded to a double, or returns false if they are in doubt. */
bool estimates_round(struct estimate a, struct estimate b, uint64_t *out);

#endif
