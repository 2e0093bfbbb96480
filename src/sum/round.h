/* Rounds a sum once, to nearest with ties to even, in integer arithmetic. */
#ifndef SUM_ROUND_H
#define SUM_ROUND_H

#include "sum/accumulator.h"

/* A sum that is not valid gives a NaN. */
double sum_to_double(const struct sum *sum);
float sum_to_float(const struct sum *sum);

#endif
