#include "sum/arrays.h"

#include "sys/float_mode.h"
#include "sys/vectors.h"

#include <float.h>

#if defined(__FAST_MATH__) || defined(__ASSOCIATIVE_MATH__)
#error "Slicing needs each addition to be made as it is written: compile with -fno-fast-math."
#endif

enum {
    BLOCK = 512,       /* terms: 4 KiB of stack, and a slice's total fits in 61 bits */
    LEAST_SLICED = 16, /* fewer terms do not repay the start of the loops */
    RUN = 64,          /* terms whose digit pairs are made at once */
    TABLES = 4,        /* take turns, so that additions to one digit need not wait for each other */
    TERM_DIGITS = SPECIAL_EXPONENT / DIGIT_BITS + 1, /* at which a term's pair can start */
    LARGEST_SLICED_EXPONENT = 2043 /* above it, a term plus its constant could overflow */
};
_Static_assert((int)BLOCK <= MOST_LOAD, "a block needs no carry");

/* The upper halves of two magnitudes. */
struct range {
    uint32_t largest;
    uint32_t below_least; /* of the double before the least that is not zero, or all ones */
};

static inline struct range widened(struct range range, uint64_t largest, uint64_t below_least)
{
    uint32_t upper = (uint32_t)(largest >> 32);
    uint32_t below = (uint32_t)(below_least >> 32);
    return (struct range){upper > range.largest ? upper : range.largest,
                          below < range.below_least ? below : range.below_least};
}

/* NOLINTBEGIN(bugprone-macro-parentheses): `type` is a type */
#define LOAD(width, target, name, type, term)                                                      \
    target static void name##_##width(double *terms, const void *xs, const void *ys, size_t count) \
    {                                                                                              \
        const type *x = xs;                                                                        \
        const type *y __attribute__((unused)) = ys;                                                \
        _Pragma("omp simd") for (size_t i = 0; i < count; i++) terms[i] = term;                    \
    }
/* NOLINTEND(bugprone-macro-parentheses) */

/* Has a loop over the lanes of a vector become one instruction for each operation. */
#ifdef __clang__
#define IN_EACH_LANE _Pragma("unroll")
#else
#define IN_EACH_LANE _Pragma("omp simd")
#endif

/* Few CPUs compare 64-bit lanes quickly, and to pack the upper halves takes longer than to compare
 * them. So both halves are compared where they lie, and the lower are ignored at the end. Zeros
 * follow the terms up to a whole vector. */
#define FIND_RANGE(width, target, name)                                                            \
    target static struct range name##_##width(const double *terms, size_t count)                   \
    {                                                                                              \
        enum { LANES = 2 << (width) };                                                             \
        typedef uint64_t words_t __attribute__((vector_size(8 * LANES)));                          \
        typedef uint32_t parts_t __attribute__((vector_size(8 * LANES)));                          \
        parts_t largest = {0};                                                                     \
        parts_t least = ~largest;                                                                  \
        for (size_t i = 0; i < count; i += LANES) {                                                \
            words_t magnitudes;                                                                    \
            memcpy(&magnitudes, terms + i, sizeof magnitudes);                                     \
            magnitudes &= ~SIGN_BIT;                                                               \
            parts_t own = (parts_t)magnitudes;                                                     \
            parts_t below = (parts_t)(magnitudes - 1);                                             \
            IN_EACH_LANE for (int j = 0; j < 2 * LANES; j++)                                       \
            {                                                                                      \
                largest[j] = own[j] > largest[j] ? own[j] : largest[j];                            \
                least[j] = below[j] < least[j] ? below[j] : least[j];                              \
            }                                                                                      \
        }                                                                                          \
        struct range range = {0, UINT32_MAX};                                                      \
        for (int j = 0; j < LANES; j++)                                                            \
            range = widened(range, ((words_t)largest)[j], ((words_t)least)[j]);                    \
        return range;                                                                              \
    }

/* Takes two slices off each term. `totals` gets the sums of their bits, constants included. */
#define SLICE(width, target, name, keeps_rest)                                                     \
    target static void name##_##width(double *terms, size_t count, const double constants[2],      \
                                      uint64_t totals[2])                                          \
    {                                                                                              \
        double upper_constant = constants[0];                                                      \
        double lower_constant = constants[1];                                                      \
        uint64_t upper_total = 0;                                                                  \
        uint64_t lower_total = 0;                                                                  \
        _Pragma("omp simd reduction(+:upper_total, lower_total)") for (size_t i = 0; i < count;    \
                                                                       i++)                        \
        {                                                                                          \
            double upper = terms[i] + upper_constant;                                              \
            double rest = terms[i] - (upper - upper_constant);                                     \
            double lower = rest + lower_constant;                                                  \
            upper_total += bits_of(upper);                                                         \
            lower_total += bits_of(lower);                                                         \
            if (keeps_rest)                                                                        \
                terms[i] = rest - (lower - lower_constant);                                        \
        }                                                                                          \
        totals[0] = upper_total;                                                                   \
        totals[1] = lower_total;                                                                   \
    }

/* The two halves of a digit_pair, which one instruction adds. */
typedef int64_t halves_t __attribute__((vector_size(2 * sizeof(int64_t))));

#define MAKE_PAIRS(width, target, name)                                                            \
    target static void name##_##width(const double *terms, size_t count, uint32_t *digits,         \
                                      int64_t *halves)                                             \
    {                                                                                              \
        _Pragma("omp simd") for (size_t i = 0; i < count; i++)                                     \
        {                                                                                          \
            digits[i] = (uint32_t)digit_pair_of(bits_of(terms[i])).digit;                          \
            halves[2 * i] = digit_pair_of(bits_of(terms[i])).low;                                  \
            halves[2 * i + 1] = digit_pair_of(bits_of(terms[i])).high;                             \
        }                                                                                          \
    }

FOR_EACH_VECTOR_WIDTH(LOAD, load_doubles, double, x[i])
FOR_EACH_VECTOR_WIDTH(LOAD, load_double_products, double, x[i] * y[i])
FOR_EACH_VECTOR_WIDTH(LOAD, load_floats, float, (double)x[i])
FOR_EACH_VECTOR_WIDTH(LOAD, load_float_products, float, (double)x[i] * (double)y[i])
FOR_EACH_VECTOR_WIDTH(FIND_RANGE, find_range)
FOR_EACH_VECTOR_WIDTH(SLICE, slice, true)
FOR_EACH_VECTOR_WIDTH(SLICE, slice_last, false)
FOR_EACH_VECTOR_WIDTH(MAKE_PAIRS, make_pairs)

struct loops {
    void (*load[SOURCES])(double *terms, const void *x, const void *y, size_t count);
    struct range (*find_range)(const double *terms, size_t count);
    void (*slice[2])(double *terms, size_t count, const double constants[2], uint64_t totals[2]);
    void (*make_pairs)(const double *terms, size_t count, uint32_t *digits, int64_t *halves);
    int most_passes; /* of two slices: more take longer than digit pairs */
};

#define LOOPS(width, ...)                                                                          \
    [width] = {{load_doubles_##width, load_double_products_##width, load_floats_##width,           \
                load_float_products_##width},                                                      \
               find_range_##width,                                                                 \
               {slice_##width, slice_last_##width},                                                \
               make_pairs_##width,                                                                 \
               2 << (width)},

static const struct loops loops_by_width[VECTOR_WIDTHS] = {FOR_EACH_VECTOR_WIDTH(LOOPS, )};

static const struct {
    size_t size;   /* of an element */
    int precision; /* of a term: the bits after these are zero */
} sources[SOURCES] = {
    [DOUBLES] = {sizeof(double), DBL_MANT_DIG},
    [DOUBLE_PRODUCTS] = {sizeof(double), DBL_MANT_DIG},
    [FLOATS] = {sizeof(float), FLT_MANT_DIG},
    [FLOAT_PRODUCTS] = {sizeof(float), 2 * FLT_MANT_DIG},
};

/* 1.5 * 2^52 units of `position`. With up to 2^51 units more or less, its bits still count them. */
static double constant_for(unsigned position)
{
    return double_of((uint64_t)(position + 1) << FRACTION_BITS | UINT64_C(1)
                                                                     << (FRACTION_BITS - 1));
}

/* No term exceeds 2^51 units of `position`, and `passes` take all their bits. */
static void add_slices(struct sum *sum, const struct loops *loops, double *terms, size_t count,
                       int position, int passes)
{
    while (passes-- > 0) {
        unsigned positions[2];
        double constants[2];
        uint64_t totals[2];
        for (int i = 0; i < 2; i++, position -= FRACTION_BITS) {
            positions[i] = position > 0 ? (unsigned)position : 0;
            constants[i] = constant_for(positions[i]);
        }
        loops->slice[passes == 0](terms, count, constants, totals);
        for (int i = 0; i < 2; i++)
            sum_add_integer(sum, (int64_t)(totals[i] - count * bits_of(constants[i])),
                            positions[i]);
    }
    sum->kinds |= HAS_OTHER_TERM;
}

/* For terms whose pairs start at digits `first` to `last`, unless they are zero. */
static void add_pairs(struct sum *sum, const struct loops *loops, double *terms, size_t count,
                      unsigned first, unsigned last)
{
    halves_t tables[TERM_DIGITS][TABLES] = {0};
    while (count % TABLES != 0)
        terms[count++] = 0;
    for (size_t done = 0; done < count; done += RUN) {
        size_t length = count - done < RUN ? count - done : RUN;
        _Alignas(CACHE_LINE) uint32_t digits[RUN];
        _Alignas(CACHE_LINE) halves_t halves[RUN];
        loops->make_pairs(terms + done, length, digits, (int64_t *)halves);
        for (size_t i = 0; i < length; i += TABLES) {
            /* All are read before any store, which a CPU may otherwise make each load wait for. */
            const uint32_t at[TABLES] = {digits[i], digits[i + 1], digits[i + 2], digits[i + 3]};
            tables[at[0]][0] += halves[i];
            tables[at[1]][1] += halves[i + 1];
            tables[at[2]][2] += halves[i + 2];
            tables[at[3]][3] += halves[i + 3];
        }
    }
    struct sum part = {
        .kinds = HAS_OTHER_TERM, .first = (uint16_t)first, .count = (uint16_t)(last + 2 - first)};
    for (unsigned digit = first; digit <= last; digit++) {
        halves_t total = tables[digit][0] + tables[digit][1] + tables[digit][2] + tables[digit][3];
        part.digits[digit - first] += total[0];
        part.digits[digit - first + 1] = total[1];
    }
    sum_carry(&part);
    sum_merge(sum, &part);
}

/* Beside an infinity or a NaN, the finite terms no longer matter. */
static void add_specials(struct sum *sum, const double *terms, size_t count)
{
    unsigned kinds = 0;
    for (size_t i = 0; i < count; i++)
        kinds |= special_kind(bits_of(terms[i]));
    sum->kinds |= (uint16_t)kinds;
}

static void add_block(struct sum *sum, const struct loops *loops, double *terms, size_t count,
                      struct range range, int precision)
{
    int largest = (int)(range.largest >> (FRACTION_BITS - 32));
    int least = (int)(range.below_least >> (FRACTION_BITS - 32));
    int first_position = largest + 1;
    int last_position = least - 1 + DBL_MANT_DIG - precision; /* no term has a bit below it */
    int passes = (first_position - last_position + FRACTION_BITS - 1) / (2 * FRACTION_BITS) + 1;
    if (largest == SPECIAL_EXPONENT)
        add_specials(sum, terms, count);
    else if (range.below_least == UINT32_MAX) /* all are zeros, whose signs may still matter */
        sum_add_values(sum, terms, sum->kinds & HAS_OTHER_TERM ? 0 : count);
    else if (count < LEAST_SLICED)
        sum_add_values(sum, terms, count);
    else if (passes > loops->most_passes || largest > LARGEST_SLICED_EXPONENT ||
             FLT_EVAL_METHOD == 2 /* x87 arithmetic cannot slice */)
        add_pairs(sum, loops, terms, count, least > 0 ? (unsigned)(least - 1) / DIGIT_BITS : 0,
                  (unsigned)largest / DIGIT_BITS);
    else
        add_slices(sum, loops, terms, count, first_position, passes);
}

NEVER_INLINE static void add_blocks(struct sum *sum, enum source source, const char *x,
                                    const char *y, size_t count, unsigned width)
{
    const struct loops *loops = &loops_by_width[width];
    SYS_PRIVATE_FLOAT_STATE;
    _Alignas(CACHE_LINE) double terms[BLOCK];
    for (size_t done = 0; done < count; done += BLOCK) {
        size_t length = count - done < BLOCK ? count - done : BLOCK;
        size_t offset = done * sources[source].size;
        loops->load[source](terms, x + offset, y + offset, length);
        for (size_t end = length; end % (2U << width) != 0; end++)
            terms[end] = 0;
        struct range range = loops->find_range(terms, length);
        add_block(sum, loops, terms, length, range, sources[source].precision);
    }
}

void sum_add_array(struct sum *sum, enum source source, const void *x, const void *y, size_t count,
                   unsigned width)
{
    if (source == DOUBLES && count < LEAST_SLICED)
        sum_add_values(sum, x, count);
    else
        add_blocks(sum, source, x, y, count, count < LEAST_SLICED ? 0 : width);
}
