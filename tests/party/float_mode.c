/* The bits of a result do not depend on the floating-point settings of the thread that folds it. */
#include "core/fixture.h"
#include "support/subnormals.h"

#include <fenv.h>
#include <math.h>
#include <stdlib.h>

enum setting { ROUNDS_UP, TRAPS, FLUSHES, SETTINGS };

static void apply(int setting)
{
    if (setting == ROUNDS_UP)
        fesetround(FE_UPWARD);
    if (setting == TRAPS)
        feenableexcept(FE_INVALID | FE_OVERFLOW);
    if (setting == FLUSHES)
        flush_subnormals();
}

/* Each pair would give another sum, or a trap, under one of the settings. */
static const double pairs[][2] = {{1, 0x1p-60}, {0x1p-1070, 0x1p-1070}, {0x1p1023, 0x1p1023}};
static const double sums[] = {1, 0x1p-1069, INFINITY};

static void add(void *total, const void *next, int count, void *context)
{
    (void)context;
    for (int i = 0; i < count; i++)
        ((double *)total)[i] += ((const double *)next)[i];
}

enum way { SMALL, IN_CHUNKS, BY_REDUCER, WAYS };

START_TEST(a_sum_is_the_same_and_the_settings_stay)
{
    static const phaser_reducer_t adder = {sizeof(double), add, NULL};
    int count = _i / SETTINGS == IN_CHUNKS ? 6000 : COUNT_OF(sums);
    double *data = malloc((size_t)count * sizeof *data);
    phaser_t *p;
    phaser_party_t *parties[2];
    ck_assert_int_eq(phaser_create_tree(&p, 2, parties, NULL, NULL), 0);
    apply(_i % SETTINGS);
    int rounding = fegetround();
    int traps = fegetexcept();
    for (int party = 0; party < 2; party++) {
        for (int i = 0; i < count; i++)
            data[i] = pairs[i % COUNT_OF(sums)][party];
        REQUIRE((_i / SETTINGS == BY_REDUCER
                     ? phaser_contribute_with(parties[party], data, data, count, &adder)
                     : phaser_contribute(parties[party], data, data, count, PHASER_DOUBLE,
                                         PHASER_SUM)) == 0);
    }
    REQUIRE(phaser_wait(parties[0]) == 1 && fegetround() == rounding && fegetexcept() == traps);
    fesetenv(FE_DFL_ENV);
    for (int i = 0; i < count; i++)
        REQUIRE(data[i] == sums[i % COUNT_OF(sums)]);
    free(data);
    destroy(p);
}

START_TEST(combine_is_the_same_and_a_nan_does_not_trap)
{
    double totals[COUNT_OF(sums)];
    double largest = 1;
    apply(_i);
    for (int i = 0; i < COUNT_OF(sums); i++) {
        totals[i] = pairs[i][0];
        phaser_combine(&totals[i], &pairs[i][1], 1, PHASER_DOUBLE, PHASER_SUM);
    }
    phaser_combine(&largest, &(double){NAN}, 1, PHASER_DOUBLE, PHASER_MAX);
    fesetenv(FE_DFL_ENV);
    for (int i = 0; i < COUNT_OF(sums); i++)
        REQUIRE(totals[i] == sums[i]);
    ck_assert(isnan(largest));
}

void add_tests(TCase *tests)
{
    tcase_add_loop_test(tests, a_sum_is_the_same_and_the_settings_stay, 0, SETTINGS * WAYS);
    tcase_add_loop_test(tests, combine_is_the_same_and_a_nan_does_not_trap, 0, SETTINGS);
}
