/* The built-in operations, as loops over arrays. */
#ifndef PARTY_KERNELS_H
#define PARTY_KERNELS_H

#include <phaser/reduce.h>

/* Sets result[i] to first[i] combined with second[i]. `result` may be `first`. */
typedef void (*kernel_t)(void *result, const void *first, const void *second, size_t count);

/* NULL if the operation does not exist for the type. */
kernel_t kernel_for(unsigned type, unsigned op);

static inline unsigned type_size(phaser_type_t type)
{
    return type == PHASER_INT32 || type == PHASER_UINT32 || type == PHASER_FLOAT ? 4 : 8;
}

#endif
