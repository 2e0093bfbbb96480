/* The calls on one sum, with results that are known without a reference. */
#include "numbers.h"

#include <float.h>
#include <math.h>

enum { PADDED = 700 }; /* more than a block */

#define TINY 0x1p-1074

static const struct example {
    int count;
    double terms[4];
    double value;
    float float_value;
} examples[] = {
    {1, {-0.0}, -0.0, -0.0F},
    {2, {-0.0, 0.0}, 0, 0},
    {3, {-1, 1, -0.0}, 0, 0},
    {3, {1e300, 1, -1e300}, 1, 1},
    {2, {1, 0x1p-53}, 1, 1},
    {3, {1, 0x1p-53, TINY}, 1 + 0x1p-52, 1},
    {2, {-1 - 0x1p-52, -0x1p-53}, -1 - 0x1p-51, -1},
    {3, {1 + 0x1p-52, 0x1p-53, -TINY}, 1 + 0x1p-52, 1},
    {3, {1, 0x1p-24, 0x1p-80}, 1 + 0x1p-24, 1 + 0x1p-23F}, /* rounding twice would give 1 */
    {2, {DBL_MIN, -TINY}, DBL_MIN - TINY, 0},
    {2, {-TINY, -TINY}, -2 * TINY, -0.0F},
    {1, {0x1p-150}, 0x1p-150, 0},
    {2, {0x1p-150, TINY}, 0x1p-150, 0x1p-149F},
    {3, {DBL_MAX, DBL_MAX, -DBL_MAX}, DBL_MAX, INFINITY},
    {2, {-DBL_MAX, -0x1p970}, -INFINITY, -INFINITY},
    {3, {DBL_MAX, 0x1p970, -TINY}, DBL_MAX, INFINITY},
    {3, {FLT_MAX, 0x1p103, -TINY}, FLT_MAX + 0x1p103, FLT_MAX},
    {3, {INFINITY, -DBL_MAX, -DBL_MAX}, INFINITY, INFINITY},
    {2, {1, -INFINITY}, -INFINITY, -INFINITY},
    {2, {INFINITY, -INFINITY}, NAN, NAN},
    {2, {-NAN, INFINITY}, NAN, NAN},
};

static void assert_gives(const phaser_sum_t *sum, const struct example *example)
{
    ASSERT_SAME(phaser_sum_value(sum), example->value);
    ASSERT_SAME(phaser_sum_float_value(sum), example->float_value);
}

START_TEST(edge_cases_follow_ieee_754_by_every_route)
{
    const struct example *example = &examples[_i];
    phaser_sum_t direct = {0}, merged = {0}, padded = {0}, multiplied = {0};
    double terms[PADDED], ones[PADDED];
    for (int i = 0; i < PADDED; i++) {
        terms[i] = -0.0;
        ones[i] = 1;
    }
    for (size_t i = 0; i < (size_t)example->count; i++) {
        phaser_sum_t one = {0};
        ck_assert_int_eq(phaser_sum_add(&one, &example->terms[i], 1), 0);
        ck_assert_int_eq(phaser_sum_merge(&merged, &one), 0);
        terms[i * 300] = example->terms[i];
    }
    ck_assert_int_eq(phaser_sum_add(&direct, example->terms, (size_t)example->count), 0);
    ck_assert_int_eq(phaser_sum_add(&padded, terms, PADDED), 0);
    ck_assert_int_eq(phaser_sum_add_products(&multiplied, terms, ones, PADDED), 0);
    assert_gives(&direct, example);
    assert_gives(&merged, example);
    assert_gives(&padded, example);
    assert_gives(&multiplied, example);
}
END_TEST

START_TEST(the_empty_sum_is_plus_zero_and_adds_nothing)
{
    phaser_sum_t empty = {0}, sum = {0};
    ck_assert_int_eq(phaser_sum_add(&empty, NULL, 0), 0);
    ck_assert_int_eq(phaser_sum_add_float_products(&empty, NULL, NULL, 0), 0);
    ASSERT_SAME(phaser_sum_value(&empty), 0);
    phaser_sum_add_floats(&sum, &(float){-0.0F}, 1);
    phaser_sum_merge(&sum, &empty);
    ASSERT_SAME(phaser_sum_value(&sum), -0.0);
}
END_TEST

START_TEST(a_product_is_rounded_to_a_double)
{
    for (size_t count = 1; count <= 64; count *= 64) {
        double x[64];
        float float_x[64];
        for (size_t i = 0; i < count; i++) {
            x[i] = 1 + 0x1p-30;
            float_x[i] = 1 + 0x1p-23F;
        }
        phaser_sum_t sum = {0}, float_sum = {0};
        phaser_sum_add_products(&sum, x, x, count);
        phaser_sum_add_float_products(&float_sum, float_x, float_x, count);
        phaser_sum_add(&sum, &(double){-(double)count}, 1);
        ASSERT_SAME(phaser_sum_value(&sum), (double)count * 0x1p-29);
        ASSERT_SAME(phaser_sum_value(&float_sum), (double)count * (1 + 0x1p-22 + 0x1p-46));
    }
    phaser_sum_t sum = {0};
    phaser_sum_add_products(&sum, &(double){1e200}, &(double){-1e200}, 1);
    ASSERT_SAME(phaser_sum_value(&sum), -INFINITY);
    phaser_sum_add_products(&sum, &(double){0}, &(double){INFINITY}, 1);
    ASSERT_SAME(phaser_sum_value(&sum), NAN);
}
END_TEST

START_TEST(many_calls_carry_at_every_shift)
{
    enum { CALLS = 1 << 13 }; /* four times what a digit holds without a carry */
    for (int shift = 0; shift < 2 * 52; shift++) {
        double term = ldexp(shift < 52 ? 2 - 0x1p-52 : -2 + 0x1p-52, shift);
        phaser_sum_t added = {0}, merged = {0}, one = {0};
        phaser_sum_add(&one, &term, 1);
        for (int i = 0; i < CALLS; i++) {
            phaser_sum_add(&added, &term, 1);
            phaser_sum_merge(&merged, &one);
        }
        ASSERT_SAME(phaser_sum_value(&added), term * CALLS);
        ASSERT_SAME(phaser_sum_value(&merged), term * CALLS);
    }
}
END_TEST

/* 2^doublings copies of `term`. */
static phaser_sum_t doubled(double term, int doublings)
{
    phaser_sum_t sum = {0};
    phaser_sum_add(&sum, &term, 1);
    for (int i = 0; i < doublings; i++)
        REQUIRE(phaser_sum_merge(&sum, &sum) == 0);
    return sum;
}

START_TEST(a_sum_is_exact_below_two_to_the_2200_and_then_infinite)
{
    phaser_sum_t sum = doubled(DBL_MAX, 2200 - 1024);
    phaser_sum_t opposite = doubled(-DBL_MAX / 2, 2200 - 1023);
    ASSERT_SAME(phaser_sum_value(&sum), INFINITY);
    phaser_sum_add(&sum, &(double){TINY}, 1);
    phaser_sum_merge(&sum, &opposite);
    ASSERT_SAME(phaser_sum_value(&sum), TINY);

    sum = doubled(DBL_MAX, 1300);
    opposite = doubled(-DBL_MAX, 1300);
    ASSERT_SAME(phaser_sum_value(&sum), INFINITY);
    ASSERT_SAME(phaser_sum_value(&opposite), -INFINITY);
}
END_TEST

START_TEST(bad_arguments_are_refused_and_change_nothing)
{
    phaser_sum_t sum = {0}, garbage;
    memset(&garbage, 0xa5, sizeof garbage);
    double x = 1;
    float y = 1;
    const int results[] = {
        phaser_sum_add(NULL, &x, 1),
        phaser_sum_add(&sum, NULL, 1),
        phaser_sum_add(&garbage, &x, 1),
        phaser_sum_add_floats(&sum, NULL, 1),
        phaser_sum_add_products(&sum, &x, NULL, 1),
        phaser_sum_add_float_products(&sum, NULL, &y, 1),
        phaser_sum_merge(&sum, NULL),
        phaser_sum_merge(NULL, &sum),
        phaser_sum_merge(&sum, &garbage),
        phaser_combine(&sum, &sum, 1, PHASER_EXACT_SUM, PHASER_MAX),
    };
    for (int i = 0; i < COUNT_OF(results); i++)
        ck_assert_msg(results[i] == PHASER_INVALID, "call %d gave %d", i, results[i]);
    ck_assert_mem_eq(&sum, &(phaser_sum_t){0}, sizeof sum);
    ASSERT_SAME(phaser_sum_value(NULL), NAN);
    ASSERT_SAME(phaser_sum_float_value(&garbage), NAN);
    ck_assert_int_eq(phaser_combine(&sum, &garbage, 1, PHASER_EXACT_SUM, PHASER_SUM), sizeof sum);
    ASSERT_SAME(phaser_sum_value(&sum), NAN);
}
END_TEST

void add_tests(TCase *tests)
{
    tcase_add_loop_test(tests, edge_cases_follow_ieee_754_by_every_route, 0, COUNT_OF(examples));
    tcase_add_test(tests, the_empty_sum_is_plus_zero_and_adds_nothing);
    tcase_add_test(tests, a_product_is_rounded_to_a_double);
    tcase_add_test(tests, many_calls_carry_at_every_shift);
    tcase_add_test(tests, a_sum_is_exact_below_two_to_the_2200_and_then_infinite);
    tcase_add_test(tests, bad_arguments_are_refused_and_change_nothing);
}
