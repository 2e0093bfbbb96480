/* The built-in operations, as loops over arrays. */
#ifndef PARTY_KERNELS_H
#define PARTY_KERNELS_H

#include <phaser/reduce.h>

/* Sets result[i] to first[i] combined with second[i]. `result` may be `first`. */
typedef void (*kernel_t)(void *result, const void *first, const void *second, size_t count);

extern const kernel_t kernels[PHASER_DOUBLE + 1][PHASER_BIT_XOR + 1];

/* NULL if the operation does not exist for the type. */
static inline kernel_t kernel_for(unsigned type, unsigned op)
{
    return type <= PHASER_DOUBLE && op <= PHASER_BIT_XOR ? kernels[type][op] : NULL;
}

static inline unsigned type_size(phaser_type_t type)
{
    return type == PHASER_INT32 || type == PHASER_UINT32 || type == PHASER_FLOAT ? 4 : 8;
}

#endif
