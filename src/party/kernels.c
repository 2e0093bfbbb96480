#include "party/kernels.h"

#include "sum/accumulator.h"

#include <math.h>

/* NOLINTBEGIN(bugprone-macro-parentheses): `type` is a type */
#define KERNEL_OF_WIDTH(width, target, name, type, expression)                                     \
    target static void name##_##width(void *result, const void *first, const void *second,         \
                                      size_t count)                                                \
    {                                                                                              \
        _Pragma("omp simd") for (size_t i = 0; i < count; i++)                                     \
        {                                                                                          \
            type a = ((const type *)first)[i];                                                     \
            type b = ((const type *)second)[i];                                                    \
            ((type *)result)[i] = (type)(expression);                                              \
        }                                                                                          \
    }
/* NOLINTEND(bugprone-macro-parentheses) */

#define KERNEL(...) FOR_EACH_VECTOR_WIDTH(KERNEL_OF_WIDTH, __VA_ARGS__)

/* Signed integers share the unsigned kernels, which wrap, for all but comparison. */
#define INTEGER_KERNELS(bits)                                                                      \
    KERNEL(sum##bits, uint##bits##_t, a + b)                                                       \
    KERNEL(product##bits, uint##bits##_t, (a) * (b))                                               \
    KERNEL(min_u##bits, uint##bits##_t, b < a ? b : a)                                             \
    KERNEL(max_u##bits, uint##bits##_t, b > a ? b : a)                                             \
    KERNEL(min_i##bits, int##bits##_t, b < a ? b : a)                                              \
    KERNEL(max_i##bits, int##bits##_t, b > a ? b : a)                                              \
    KERNEL(both##bits, uint##bits##_t, (a != 0) & (b != 0))                                        \
    KERNEL(either##bits, uint##bits##_t, (a | b) != 0)                                             \
    KERNEL(differ##bits, uint##bits##_t, (a != 0) != (b != 0))                                     \
    KERNEL(bit_and##bits, uint##bits##_t, (a) & (b))                                               \
    KERNEL(bit_or##bits, uint##bits##_t, a | b)                                                    \
    KERNEL(bit_xor##bits, uint##bits##_t, a ^ b)

#define FLOAT_KERNELS(type)                                                                        \
    KERNEL(sum_##type, type, a + b)                                                                \
    KERNEL(product_##type, type, (a) * (b))                                                        \
    KERNEL(min_##type, type, (isless(b, a) | !!isnan(b)) ? b : a)                                  \
    KERNEL(max_##type, type, (isgreater(b, a) | !!isnan(b)) ? b : a)

INTEGER_KERNELS(32)
INTEGER_KERNELS(64)
FLOAT_KERNELS(float)
FLOAT_KERNELS(double)

/* Each row is in the order of phaser_op_t. */
#define INTEGER_ROW(sign, bits, width)                                                             \
    sum##bits##_##width, product##bits##_##width, min_##sign##bits##_##width,                      \
        max_##sign##bits##_##width, both##bits##_##width, either##bits##_##width,                  \
        differ##bits##_##width, bit_and##bits##_##width, bit_or##bits##_##width,                   \
        bit_xor##bits##_##width
#define FLOAT_ROW(type, width)                                                                     \
    sum_##type##_##width, product_##type##_##width, min_##type##_##width, max_##type##_##width

#define TABLE(width, ...)                                                                          \
    [width] =                                                                                      \
        {                                                                                          \
            [PHASER_INT32] = {INTEGER_ROW(i, 32, width)},                                          \
            [PHASER_UINT32] = {INTEGER_ROW(u, 32, width)},                                         \
            [PHASER_INT64] = {INTEGER_ROW(i, 64, width)},                                          \
            [PHASER_UINT64] = {INTEGER_ROW(u, 64, width)},                                         \
            [PHASER_FLOAT] = {FLOAT_ROW(float, width)},                                            \
            [PHASER_DOUBLE] = {FLOAT_ROW(double, width)},                                          \
            [PHASER_EXACT_SUM] = {sum_merge_arrays},                                               \
    },

const kernel_t kernels[VECTOR_WIDTHS][PHASER_EXACT_SUM + 1][PHASER_BIT_XOR + 1] = {
    FOR_EACH_VECTOR_WIDTH(TABLE, )};
