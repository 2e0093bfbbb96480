/* Seeded sums of every kind of term, on every width of vector, against MPFR. */
#include "numbers.h"
#include "sum/arrays.h"
#include "sum/round.h"
#include "sys/vectors.h"

#include <math.h>
#include <mpfr.h>

enum { CASES = 3000, LONGEST = 6000, EXACT_BITS = 2200 };

struct terms {
    enum source source;
    int count;
    double x[LONGEST], y[LONGEST];
    float float_x[LONGEST], float_y[LONGEST];
};

/* The biased exponents, as a double's, that a shape may use. */
struct span {
    int least, most;
};

/* Each shape fills `x`, of which there are at least four. */

static void scattered(uint64_t *seed, double *x, int count, struct span span)
{
    for (int i = 0; i < count; i++)
        x[i] = random_double(seed, span.least, span.most);
}

/* All but at most three cancel. */
static void cancelling(uint64_t *seed, double *x, int count, struct span span)
{
    scattered(seed, x, count, span);
    for (int i = random_in(seed, 0, 2); i + 1 < count; i += 2)
        x[i + 1] = -x[i];
}

/* Half way between two doubles or two floats, or off that by a bit that may be far below. */
static void tied(uint64_t *seed, double *x, int count, struct span span)
{
    scattered(seed, x, count, span);
    x[count - 1] = 0;
    for (int i = 3; i + 1 < count; i += 2)
        x[i + 1] = -x[i];
    int precision = random_in(seed, 0, 1) ? 53 : 24;
    int exponent;
    double significand = trunc(ldexp(frexp(x[0], &exponent), precision));
    x[0] = ldexp(significand, exponent - precision);
    x[1] = ldexp(random_in(seed, 0, 1) ? 1 : -1, exponent - precision - 1);
    x[2] = ldexp(random_in(seed, -1, 1), exponent - precision - random_in(seed, 2, 300));
}

/* Full significands of one sign at the ends of the span, which fill slices and digits fastest. */
static void carrying(uint64_t *seed, double *x, int count, struct span span)
{
    double full = random_in(seed, 0, 1) ? 0x1.fffffffffffffp0 : -0x1.fffffep0;
    for (int i = 0; i < count; i++)
        x[i] = ldexp(full, (random_in(seed, 0, 99) ? span.most : span.least) - 1023);
}

/* The largest cancel, so that the last bit of the least decides. */
static void two_ended(uint64_t *seed, double *x, int count, struct span span)
{
    cancelling(seed, x, count, (struct span){span.most, span.most});
    x[0] = random_double(seed, span.least, span.least);
    x[1] = 0;
    for (int i = 2; i < count; i += 2)
        x[i] = i + 1 < count ? -x[i + 1] : 0;
}

/* Zeros, with a few other numbers that need not be finite. */
static void sparse(uint64_t *seed, double *x, int count, struct span span)
{
    int signs = random_in(seed, 0, 1);
    for (int i = 0; i < count; i++)
        x[i] = random_in(seed, 0, signs) ? 0.0 : -0.0;
    for (int others = random_in(seed, 0, 3); others > 0; others--) {
        double choices[] = {INFINITY, -INFINITY, NAN, 0, 0x1p-1074, -0x1p-149, 1};
        choices[6] = random_double(seed, span.least, span.most);
        x[random_in(seed, 0, count - 1)] = choices[random_in(seed, 0, 6)];
    }
}

static void (*const shapes[])(uint64_t *, double *, int, struct span) = {
    scattered, cancelling, tied, carrying, two_ended, sparse};

/* Of any width, and often at an end of the type's range. */
static struct span random_span(uint64_t *seed, bool of_floats)
{
    struct span all = of_floats ? (struct span){1023 - 150, 1023 + 127} : (struct span){0, 2046};
    int widths[] = {3, 60, 250, 900, 2046};
    int width = random_in(seed, 0, widths[random_in(seed, 0, 4)]);
    int least = random_in(seed, all.least - width, all.most);
    if (random_in(seed, 0, 3) == 0)
        least = random_in(seed, 0, 1) ? all.least : all.most - width - random_in(seed, 0, 4);
    return (struct span){least > all.least ? least : all.least,
                         least + width < all.least  ? all.least
                         : least + width < all.most ? least + width
                                                    : all.most};
}

static void make_terms(struct terms *terms, uint64_t *seed, int shape)
{
    int longest[] = {20, 100, 1100, LONGEST};
    terms->source = (enum source)random_in(seed, 0, SOURCES - 1);
    terms->count = random_in(seed, 4, longest[random_in(seed, 0, 3)]);
    shapes[shape](seed, terms->x, terms->count, random_span(seed, terms->source >= FLOATS));
    /* One factor for all keeps the shape. */
    bool varies = random_in(seed, 0, 2) == 0;
    double factor = random_in(seed, 0, 1) ? 1 : random_double(seed, 1000, 1030);
    for (int i = terms->count - 1; i >= 0; i--) {
        int other = random_in(seed, 0, i);
        double chosen = terms->x[other];
        terms->x[other] = terms->x[i];
        terms->x[i] = chosen;
        terms->y[i] = varies ? random_double(seed, 1023 - 140, 1023 + 20) : factor;
        terms->float_x[i] = (float)terms->x[i];
        terms->float_y[i] = (float)terms->y[i];
    }
}

static double term_at(const struct terms *terms, int i)
{
    double x = terms->source >= FLOATS ? terms->float_x[i] : terms->x[i];
    double y = terms->source >= FLOATS ? terms->float_y[i] : terms->y[i];
    return terms->source == DOUBLES || terms->source == FLOATS ? x : x * y;
}

static void add_exactly(mpfr_t total, const struct terms *terms)
{
    mpfr_set_zero(total, -1);
    for (int i = 0; i < terms->count; i++)
        REQUIRE(mpfr_add_d(total, total, term_at(terms, i), MPFR_RNDN) == 0);
}

/* In pieces of up to `longest`, each of which goes to one of three sums. Those are then merged. */
static struct sum add_in_pieces(const struct terms *terms, uint64_t *seed, int longest,
                                unsigned width)
{
    struct sum sums[3] = {{0}};
    for (int at = 0, length; at < terms->count; at += length) {
        length = longest == LONGEST ? longest : random_in(seed, 0, longest);
        length = length < terms->count - at ? length : terms->count - at;
        bool of_floats = terms->source >= FLOATS;
        sum_add_array(&sums[random_in(seed, 0, 2)], terms->source,
                      of_floats ? (const void *)&terms->float_x[at] : &terms->x[at],
                      of_floats ? (const void *)&terms->float_y[at] : &terms->y[at], (size_t)length,
                      width);
    }
    sum_merge(&sums[1], &sums[2]);
    sum_merge(&sums[0], &sums[1]);
    return sums[0];
}

static bool agrees(double actual, double expected)
{
    return same_bits(actual, isnan(expected) ? NAN : expected);
}

/* Subtracting each rounded value in turn shows all the bits, and not just the leading ones. */
static bool equals(struct sum sum, const mpfr_t exact)
{
    MPFR_DECL_INIT(rest, EXACT_BITS);
    mpfr_set(rest, exact, MPFR_RNDN);
    for (;;) {
        double value = mpfr_get_d(rest, MPFR_RNDN);
        if (!agrees(sum_to_double(&sum), value) ||
            !agrees(sum_to_float(&sum), mpfr_get_flt(rest, MPFR_RNDN)))
            return false;
        if (value == 0 || !isfinite(value))
            return true;
        sum_add_values(&sum, &(double){-value}, 1);
        mpfr_sub_d(rest, rest, value, MPFR_RNDN);
    }
}

START_TEST(any_split_on_any_width_is_exact_and_rounds_correctly)
{
    static struct terms terms;
    MPFR_DECL_INIT(exact, EXACT_BITS);
    for (int number = 0; number < CASES; number++) {
        uint64_t seed = (uint64_t)_i << 32 | (uint64_t)number;
        make_terms(&terms, &seed, _i);
        add_exactly(exact, &terms);
        for (unsigned width = 0; width <= sys_vector_width(); width++) {
            int longest[] = {LONGEST, random_in(&seed, 0, 1) ? 30 : 1500};
            for (int i = 0; i < COUNT_OF(longest); i++)
                if (!equals(add_in_pieces(&terms, &seed, longest[i], width), exact))
                    ck_abort_msg("shape %d, case %d, width %u, pieces of %d", _i, number, width,
                                 longest[i]);
        }
    }
}
END_TEST

void add_tests(TCase *tests)
{
    tcase_add_loop_test(tests, any_split_on_any_width_is_exact_and_rounds_correctly, 0,
                        COUNT_OF(shapes));
}
