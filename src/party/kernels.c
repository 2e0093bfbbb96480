#include "party/kernels.h"

#include <math.h>

/* NOLINTBEGIN(bugprone-macro-parentheses): `type` is a type */
#define KERNEL(name, type, expression)                                                             \
    static void name(void *result, const void *first, const void *second, size_t count)            \
    {                                                                                              \
        for (size_t i = 0; i < count; i++) {                                                       \
            type a = ((const type *)first)[i];                                                     \
            type b = ((const type *)second)[i];                                                    \
            ((type *)result)[i] = (type)(expression);                                              \
        }                                                                                          \
    }
/* NOLINTEND(bugprone-macro-parentheses) */

/* Signed integers share the unsigned kernels, which wrap, for all but comparison. */
#define INTEGER_KERNELS(bits)                                                                      \
    KERNEL(sum##bits, uint##bits##_t, a + b)                                                       \
    KERNEL(product##bits, uint##bits##_t, (a) * (b))                                               \
    KERNEL(min_u##bits, uint##bits##_t, b < a ? b : a)                                             \
    KERNEL(max_u##bits, uint##bits##_t, b > a ? b : a)                                             \
    KERNEL(min_i##bits, int##bits##_t, b < a ? b : a)                                              \
    KERNEL(max_i##bits, int##bits##_t, b > a ? b : a)                                              \
    KERNEL(both##bits, uint##bits##_t, a != 0 && b != 0)                                           \
    KERNEL(either##bits, uint##bits##_t, a != 0 || b != 0)                                         \
    KERNEL(differ##bits, uint##bits##_t, (a != 0) != (b != 0))                                     \
    KERNEL(bit_and##bits, uint##bits##_t, (a) & (b))                                               \
    KERNEL(bit_or##bits, uint##bits##_t, a | b)                                                    \
    KERNEL(bit_xor##bits, uint##bits##_t, a ^ b)

#define FLOAT_KERNELS(type)                                                                        \
    KERNEL(sum_##type, type, a + b)                                                                \
    KERNEL(product_##type, type, (a) * (b))                                                        \
    KERNEL(min_##type, type, b < a || isnan(b) ? b : a)                                            \
    KERNEL(max_##type, type, b > a || isnan(b) ? b : a)

INTEGER_KERNELS(32)
INTEGER_KERNELS(64)
FLOAT_KERNELS(float)
FLOAT_KERNELS(double)

/* Each row is in the order of phaser_op_t. */
#define INTEGER_ROW(sign, bits)                                                                    \
    sum##bits, product##bits, min_##sign##bits, max_##sign##bits, both##bits, either##bits,        \
        differ##bits, bit_and##bits, bit_or##bits, bit_xor##bits
#define FLOAT_ROW(type) sum_##type, product_##type, min_##type, max_##type

const kernel_t kernels[PHASER_DOUBLE + 1][PHASER_BIT_XOR + 1] = {
    [PHASER_INT32] = {INTEGER_ROW(i, 32)}, [PHASER_UINT32] = {INTEGER_ROW(u, 32)},
    [PHASER_INT64] = {INTEGER_ROW(i, 64)}, [PHASER_UINT64] = {INTEGER_ROW(u, 64)},
    [PHASER_FLOAT] = {FLOAT_ROW(float)},   [PHASER_DOUBLE] = {FLOAT_ROW(double)},
};
