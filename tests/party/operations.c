/* Every type and operation, against results worked out on paper. One thread drives all parties. */
#include "core/fixture.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

enum { PARTIES = 3, TYPES = PHASER_DOUBLE + 1 };

union value {
    int32_t i32;
    uint32_t u32;
    int64_t i64;
    uint64_t u64;
    float f;
    double d;
};

static size_t size_of(phaser_type_t type)
{
    return type == PHASER_INT32 || type == PHASER_UINT32 || type == PHASER_FLOAT ? 4 : 8;
}

static union value value_of(phaser_type_t type, int64_t number)
{
    if (type == PHASER_FLOAT)
        return (union value){.f = (float)number};
    if (type == PHASER_DOUBLE)
        return (union value){.d = (double)number};
    return size_of(type) == 4 ? (union value){.u32 = (uint32_t)number}
                              : (union value){.i64 = number};
}

/* Reduces arrays in which each element is the party's value, at lengths on both sides of what fits
 * beside the state word. */
static void expect(phaser_type_t type, phaser_op_t op, int parties, const union value *values,
                   union value expected)
{
    enum { LONGEST = 13 };
    size_t size = size_of(type);
    phaser_t *p;
    phaser_party_t *handles[PARTIES];
    REQUIRE(phaser_create_tree(&p, parties, handles, &(phaser_shape_t){.fan_in = 2}, NULL) == 0);
    for (int count = 1; count <= LONGEST; count++) {
        unsigned char data[PARTIES][(LONGEST + 1) * sizeof expected];
        memset(data, 0xa5, sizeof data);
        for (int i = 0; i < parties; i++) {
            for (size_t at = 0; at < (size_t)count * size; at += size)
                memcpy(data[i] + at, &values[i], size);
            REQUIRE(phaser_contribute(handles[i], data[i], data[i], count, type, op) == count - 1);
        }
        for (int i = 0; i < parties; i++) {
            REQUIRE(phaser_wait(handles[i]) == count && data[i][(size_t)count * size] == 0xa5);
            for (size_t at = 0; at < (size_t)count * size; at += size)
                if (memcmp(data[i] + at, &expected, size) != 0)
                    ck_abort_msg("type %d, operation %d, %d elements", type, op, count);
        }
    }
    destroy(p);
}

static void expect_numbers(phaser_type_t type, phaser_op_t op, const int64_t numbers[PARTIES],
                           int64_t expected)
{
    union value values[PARTIES];
    for (int i = 0; i < PARTIES; i++)
        values[i] = value_of(type, numbers[i]);
    expect(type, op, PARTIES, values, value_of(type, expected));
}

/* _i is the type, here and below. */
START_TEST(arithmetic_and_comparison_respect_the_sign_of_the_type)
{
    phaser_type_t type = (phaser_type_t)_i;
    bool is_unsigned = type == PHASER_UINT32 || type == PHASER_UINT64;
    const int64_t orders[][PARTIES] = {{5, -3, 7}, {-3, 7, 5}, {7, 5, -3}};
    for (int i = 0; i < COUNT_OF(orders); i++) {
        expect_numbers(type, PHASER_SUM, orders[i], 9);
        expect_numbers(type, PHASER_PRODUCT, orders[i], -105);
        expect_numbers(type, PHASER_MIN, orders[i], is_unsigned ? 5 : -3);
        expect_numbers(type, PHASER_MAX, orders[i], is_unsigned ? -3 : 7);
    }
}

START_TEST(integers_wrap_at_their_own_width)
{
    phaser_type_t type = (phaser_type_t)_i;
    int64_t most = size_of(type) == 4 ? INT32_MAX : INT64_MAX;
    expect_numbers(type, PHASER_SUM, (int64_t[]){most, 1, 1}, -most);
    expect_numbers(type, PHASER_PRODUCT, (int64_t[]){most, 2, 3}, -6);
}

START_TEST(logical_operations_give_0_or_1_and_bitwise_ones_keep_every_bit)
{
    phaser_type_t type = (phaser_type_t)_i;
    int64_t top = size_of(type) == 4 ? INT32_MIN : INT64_MIN;
    for (int truths = 0; truths < 8; truths++) {
        const int64_t numbers[] = {truths & 1 ? top : 0, truths & 2, truths & 4};
        expect_numbers(type, PHASER_LOGICAL_AND, numbers, truths == 7);
        expect_numbers(type, PHASER_LOGICAL_OR, numbers, truths != 0);
        expect_numbers(type, PHASER_LOGICAL_XOR, numbers, __builtin_parity((unsigned)truths));
    }
    const int64_t bits[] = {top | 0xf0, top | 0xcc, top | 0xaa};
    expect_numbers(type, PHASER_BIT_AND, bits, top | 0x80);
    expect_numbers(type, PHASER_BIT_OR, bits, top | 0xfe);
    expect_numbers(type, PHASER_BIT_XOR, bits, top | 0x96);
}

START_TEST(a_lone_contribution_is_the_result_but_a_logical_one_becomes_1)
{
    phaser_type_t type = (phaser_type_t)_i;
    union value six = value_of(type, 6);
    for (phaser_op_t op = 0; op <= (type < PHASER_FLOAT ? PHASER_BIT_XOR : PHASER_MAX); op++) {
        bool logical = op >= PHASER_LOGICAL_AND && op <= PHASER_LOGICAL_XOR;
        expect(type, op, 1, &six, value_of(type, logical ? 1 : 6));
    }
}

START_TEST(a_nan_wins_min_and_max_wherever_it_stands)
{
    for (int at = 0; at < PARTIES; at++) {
        union value floats[PARTIES] = {{.f = 1}, {.f = -INFINITY}, {.f = INFINITY}};
        union value doubles[PARTIES] = {{.d = 1}, {.d = -INFINITY}, {.d = INFINITY}};
        floats[at].f = NAN;
        doubles[at].d = NAN;
        for (phaser_op_t op = PHASER_MIN; op <= PHASER_MAX; op++) {
            expect(PHASER_FLOAT, op, PARTIES, floats, floats[at]);
            expect(PHASER_DOUBLE, op, PARTIES, doubles, doubles[at]);
        }
    }
}

START_TEST(combine_applies_an_operation_without_a_phaser)
{
    int32_t total[] = {1, 9, 5};
    const int32_t next[] = {4, 2, 7};
    ck_assert_int_eq(phaser_combine(total, next, 2, PHASER_INT32, PHASER_MAX), 4);
    ck_assert_int_eq(phaser_combine(NULL, NULL, 0, PHASER_DOUBLE, PHASER_SUM), 8);
    ck_assert_int_eq(phaser_combine(total, next, 1, PHASER_FLOAT, PHASER_BIT_OR), PHASER_INVALID);
    ck_assert_int_eq(phaser_combine(total, next, -1, PHASER_INT32, PHASER_SUM), PHASER_INVALID);
    ck_assert_int_eq(phaser_combine(total, NULL, 1, PHASER_INT32, PHASER_SUM), PHASER_INVALID);
    ck_assert_int_eq(phaser_combine(NULL, next, 1, PHASER_INT32, PHASER_SUM), PHASER_INVALID);
    ck_assert(total[0] == 4 && total[1] == 9 && total[2] == 5);
}

enum { SHUFFLED = 9, LENGTH = 64 };

static void sum_in_random_order(int fan_in, unsigned seed, double *sums)
{
    phaser_t *p;
    phaser_party_t *handles[SHUFFLED];
    REQUIRE(phaser_create_tree(&p, SHUFFLED, handles, &(phaser_shape_t){.fan_in = fan_in}, NULL) ==
            0);
    int order[SHUFFLED] = {0};
    for (int i = 0; i < SHUFFLED; i++) {
        int other = rand_r(&seed) % (i + 1);
        order[i] = order[other];
        order[other] = i;
    }
    for (int i = 0; i < SHUFFLED; i++) {
        double terms[LENGTH]; /* inexact and of mixed signs, so that any other order shows */
        for (int j = 0; j < LENGTH; j++)
            terms[j] = (order[i] % 2 ? -1e3 : 1e3) / (order[i] * 7 + j + 3);
        REQUIRE(phaser_contribute(handles[order[i]], terms, sums, LENGTH, PHASER_DOUBLE,
                                  PHASER_SUM) == 0);
    }
    REQUIRE(phaser_wait(handles[order[0]]) == 1);
    destroy(p);
}

START_TEST(a_floating_point_sum_does_not_depend_on_the_order_of_arrival)
{
    const int fan_ins[] = {SHUFFLED, 2};
    double first[2][LENGTH];
    for (int shape = 0; shape < 2; shape++) {
        sum_in_random_order(fan_ins[shape], 0, first[shape]);
        for (unsigned seed = 1; seed < 50; seed++) {
            double again[LENGTH];
            sum_in_random_order(fan_ins[shape], seed, again);
            ck_assert_mem_eq(again, first[shape], sizeof again);
        }
    }
    ck_assert_mem_ne(first[0], first[1], sizeof first[0]); /* the data can tell orders apart */
}

void add_tests(TCase *tests)
{
    tcase_add_loop_test(tests, arithmetic_and_comparison_respect_the_sign_of_the_type, 0, TYPES);
    tcase_add_loop_test(tests, integers_wrap_at_their_own_width, 0, PHASER_FLOAT);
    tcase_add_loop_test(tests, logical_operations_give_0_or_1_and_bitwise_ones_keep_every_bit, 0,
                        PHASER_FLOAT);
    tcase_add_loop_test(tests, a_lone_contribution_is_the_result_but_a_logical_one_becomes_1, 0,
                        TYPES);
    tcase_add_test(tests, a_nan_wins_min_and_max_wherever_it_stands);
    tcase_add_test(tests, combine_applies_an_operation_without_a_phaser);
    tcase_add_test(tests, a_floating_point_sum_does_not_depend_on_the_order_of_arrival);
}
