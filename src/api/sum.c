/* The calls on one exact sum. Its allreduce is in reduce.c. */
#include "sum/arrays.h"
#include "sum/round.h"
#include "sys/vectors.h"

static int add(phaser_sum_t *sum, enum source source, const void *x, const void *y, size_t count)
{
    if (!sum_is_valid((struct sum *)sum) || (count > 0 && (!x || !y)))
        return PHASER_INVALID;
    sum_add_array((struct sum *)sum, source, x, y, count, sys_vector_width());
    return 0;
}

int phaser_sum_add(phaser_sum_t *sum, const double *values, size_t count)
{
    return add(sum, DOUBLES, values, values, count);
}

int phaser_sum_add_floats(phaser_sum_t *sum, const float *values, size_t count)
{
    return add(sum, FLOATS, values, values, count);
}

int phaser_sum_add_products(phaser_sum_t *sum, const double *x, const double *y, size_t count)
{
    return add(sum, DOUBLE_PRODUCTS, x, y, count);
}

int phaser_sum_add_float_products(phaser_sum_t *sum, const float *x, const float *y, size_t count)
{
    return add(sum, FLOAT_PRODUCTS, x, y, count);
}

int phaser_sum_merge(phaser_sum_t *sum, const phaser_sum_t *other)
{
    if (!sum_is_valid((struct sum *)sum) || !sum_is_valid((const struct sum *)other))
        return PHASER_INVALID;
    sum_merge((struct sum *)sum, (const struct sum *)other);
    return 0;
}

double phaser_sum_value(const phaser_sum_t *sum)
{
    return sum_to_double((const struct sum *)sum);
}

float phaser_sum_float_value(const phaser_sum_t *sum)
{
    return sum_to_float((const struct sum *)sum);
}
