/* The thread's floating-point settings do not change a sum, and a sum changes neither them nor the
 * exception flags. */
#include "numbers.h"
#include "support/subnormals.h"

#include <fenv.h>
#include <math.h>

enum { COUNT = 600, SUMS = 6 };
enum setting { DEFAULT, UP, DOWN, TO_ZERO, TRAPS, FLUSHES, SETTINGS };

static void apply(int setting)
{
    static const int roundings[SETTINGS] = {FE_TONEAREST,  FE_UPWARD,    FE_DOWNWARD,
                                            FE_TOWARDZERO, FE_TONEAREST, FE_TONEAREST};
    fesetround(roundings[setting]);
    if (setting == TRAPS)
        feenableexcept(FE_ALL_EXCEPT & ~FE_UNDERFLOW);
    if (setting == FLUSHES)
        flush_subnormals();
}

struct data {
    double x[COUNT], y[COUNT];
    float float_x[COUNT], float_y[COUNT];
};

struct results {
    double values[SUMS];
    float float_values[SUMS];
};

/* It does no floating-point arithmetic of its own. */
static void compute(const struct data *data, phaser_party_t *party, struct results *out)
{
    phaser_sum_t sums[SUMS] = {0};
    phaser_sum_add(&sums[0], data->x, COUNT);
    phaser_sum_add_products(&sums[1], data->x, data->y, COUNT);
    phaser_sum_add_products(&sums[2], data->x, data->y, 3);
    phaser_sum_add_floats(&sums[3], data->float_x, COUNT);
    phaser_sum_add_float_products(&sums[4], data->float_x, data->float_y, COUNT);
    phaser_combine(&sums[5], &sums[0], 1, PHASER_EXACT_SUM, PHASER_SUM);
    for (int i = 0; i < SUMS; i++) {
        phaser_allreduce_sum(party, &sums[i], &out->values[i]);
        out->float_values[i] = phaser_sum_float_value(&sums[i]);
    }
}

START_TEST(a_sum_is_the_same_and_the_settings_and_flags_stay)
{
    /* Biased exponents: ordinary, subnormal, subnormal as floats, overflowing, and all. */
    static const int spans[][2] = {{1010, 1030}, {0, 3}, {875, 895}, {2035, 2042}, {0, 2047}};
    static struct data data;
    uint64_t seed = 1;
    phaser_t *p;
    phaser_party_t *party;
    ck_assert_int_eq(phaser_create_tree(&p, 1, &party, NULL, NULL), 0);
    for (int span = 0; span < COUNT_OF(spans); span++) {
        for (int i = 0; i < COUNT; i++) {
            data.x[i] = random_double(&seed, spans[span][0], spans[span][1]);
            data.y[i] = random_double(&seed, 1015, 1035);
            data.float_x[i] = (float)data.x[i];
            data.float_y[i] = (float)data.y[i];
        }
        struct results expected, actual;
        compute(&data, party, &expected);

        fesetenv(FE_DFL_ENV);
        feraiseexcept(FE_UNDERFLOW); /* on x86, glibc keeps this one in the x87 unit */
        int flags = fetestexcept(FE_ALL_EXCEPT);
        apply(_i);
        int rounding = fegetround();
        int traps = fegetexcept();
        compute(&data, party, &actual);
        bool stayed = fetestexcept(FE_ALL_EXCEPT) == flags && fegetround() == rounding &&
                      fegetexcept() == traps;
        volatile double tiny = 0x1p-1074;
        volatile double twice = tiny + tiny;
        fesetenv(FE_DFL_ENV);
        ck_assert(stayed);
#if defined(__x86_64__) || defined(__aarch64__)
        ck_assert((twice == 0) == (_i == FLUSHES));
#endif
        (void)twice;
        ck_assert_mem_eq(&actual, &expected, sizeof actual);
    }
    phaser_destroy(p);
}
END_TEST

void add_tests(TCase *tests)
{
    tcase_add_loop_test(tests, a_sum_is_the_same_and_the_settings_and_flags_stay, 0, SETTINGS);
}
