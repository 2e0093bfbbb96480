/* Every width of vector that this CPU has gives the bits of an element-by-element loop. */
#include "party/kernels.h"

#include "core/fixture.h"

#include <math.h>
#include <stdlib.h>

enum { LONGEST = 131 }; /* several of the widest vectors, and a remainder */

static void fill(unsigned char *array, phaser_type_t type, unsigned seed)
{
    static const double numbers[] = {0, -0.0, 1, -1.5, 1e-40, 3e38, -1e300, INFINITY, NAN, 7, 0};
    for (size_t i = 0; i < LONGEST; i++) {
        double number = numbers[(unsigned)rand_r(&seed) % COUNT_OF(numbers)];
        float single = fabs(number) < 1e39 || !isfinite(number) ? (float)number : -2;
        uint64_t bits = number == 0 ? 0 : (uint64_t)rand_r(&seed) * UINT64_C(0x9e3779b97f4a7c15);
        const void *value = type == PHASER_DOUBLE  ? (void *)&number
                            : type == PHASER_FLOAT ? (void *)&single
                                                   : &bits;
        memcpy(array + i * type_size(type), value, type_size(type));
    }
}

static void compare(unsigned width, phaser_type_t type, phaser_op_t op)
{
    _Alignas(double) unsigned char first[(LONGEST + 1) * sizeof(double)] = {0};
    _Alignas(double) unsigned char second[sizeof first];
    _Alignas(double) unsigned char expected[sizeof first];
    fill(second, type, 2);
    for (size_t count = 0; count <= LONGEST; count++) {
        fill(first, type, 1);
        memcpy(expected, first, sizeof first);
        for (size_t at = 0; at < count * type_size(type); at += type_size(type))
            kernels[0][type][op](expected + at, first + at, second + at, 1);
        kernels[width][type][op](first, first, second, count);
        if (memcmp(first, expected, sizeof first) != 0)
            ck_abort_msg("width %u, type %d, operation %d, %zu elements", width, type, op, count);
    }
}

START_TEST(each_width_agrees_with_a_scalar_loop)
{
    for (unsigned width = 0; width <= sys_vector_width(); width++)
        for (phaser_type_t type = 0; type <= PHASER_DOUBLE; type++)
            for (phaser_op_t op = 0; kernel_for(type, op, 0); op++)
                compare(width, type, op);
    ck_assert(kernel_for(PHASER_DOUBLE, PHASER_SUM, LONGEST) ==
              kernels[sys_vector_width()][PHASER_DOUBLE][PHASER_SUM]);
}
END_TEST

void add_tests(TCase *tests)
{
    tcase_add_test(tests, each_width_agrees_with_a_scalar_loop);
}
