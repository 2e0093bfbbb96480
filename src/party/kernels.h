/* The built-in operations, as loops over arrays. */
#ifndef PARTY_KERNELS_H
#define PARTY_KERNELS_H

#include "sys/vectors.h"

#include <phaser/sum.h>

#include <string.h>

/* Sets result[i] to first[i] combined with second[i]. `result` may be `first`. */
typedef void (*kernel_t)(void *result, const void *first, const void *second, size_t count);

/* By the width of their vectors. All give the same numbers. */
extern const kernel_t kernels[VECTOR_WIDTHS][PHASER_EXACT_SUM + 1][PHASER_BIT_XOR + 1];

/* Fewer elements than this do not repay the start of a wide loop. */
enum { WIDE_KERNEL_COUNT = 32 };

/* For arrays of `count` elements. NULL if the operation does not exist for the type. */
static inline kernel_t kernel_for(unsigned type, unsigned op, size_t count)
{
    if (type > PHASER_EXACT_SUM || op > PHASER_BIT_XOR)
        return NULL;
    return kernels[count < WIDE_KERNEL_COUNT ? 0 : sys_vector_width()][type][op];
}

/* A lone contribution is the result, but a logical one must still become 0 or 1. */
static inline void kernel_copy_lone(unsigned type, unsigned op, void *result, const void *lone,
                                    size_t count, size_t size)
{
    if (op >= PHASER_LOGICAL_AND && op <= PHASER_LOGICAL_XOR)
        kernel_for(type, PHASER_LOGICAL_OR, count)(result, lone, lone, count);
    else
        memcpy(result, lone, count * size);
}

static inline unsigned type_size(phaser_type_t type)
{
    if (type == PHASER_EXACT_SUM)
        return sizeof(phaser_sum_t);
    return type == PHASER_INT32 || type == PHASER_UINT32 || type == PHASER_FLOAT ? 4 : 8;
}

#endif
