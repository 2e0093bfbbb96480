/* What a phaser_sum_t holds: an integer number of the smallest subnormal, 2^-1074. All arithmetic
 * here is on integers, so the thread's floating-point settings play no part.
 *
 * The integer has signed digits in base 2^52, each in a 64-bit word, so that carries can wait. Only
 * the digits in use are kept, from the front, so most sums lie in their first cache line.
 *
 * Invariant: no digit exceeds `load` * 2^52 in magnitude, those from `count` on are zero, and
 * between calls `load` is at most MOST_LOAD. */
#ifndef SUM_ACCUMULATOR_H
#define SUM_ACCUMULATOR_H

#include <phaser/sum.h>

#include <string.h>

enum {
    DIGIT_BITS = 52, /* the most with which a word has room for carries, and a double spans two */
    SUM_DIGITS = 63,
    MOST_LOAD = 1023 /* half of what a word holds, so that two sums can be merged */
};

#define DIGIT_MASK ((UINT64_C(1) << DIGIT_BITS) - 1)

/* The kinds of term that a sum has had. */
enum {
    HAS_MINUS_ZERO = 1,
    HAS_OTHER_TERM = 2, /* any but -0 */
    HAS_PLUS_INFINITY = 4,
    HAS_MINUS_INFINITY = 8,
    HAS_NAN = HAS_PLUS_INFINITY | HAS_MINUS_INFINITY
};

struct sum {
    uint16_t kinds;
    uint16_t load;
    uint16_t first; /* digits[i] counts units of 2^(52 * (first + i)) */
    uint16_t count;
    int64_t digits[SUM_DIGITS];
};

/* The MPI bridge cuts arrays at multiples of a power of two, which must not split an element. */
_Static_assert(sizeof(struct sum) == 512 && sizeof(phaser_sum_t) == 512, "a sum has 512 bytes");

/* The fields of a double. Bit 0 of its significand has position max(exponent, 1) - 1 in a sum. */
enum { FRACTION_BITS = 52, SPECIAL_EXPONENT = 2047 };
#define SIGN_BIT (UINT64_C(1) << 63)
#define INFINITY_BITS ((uint64_t)SPECIAL_EXPONENT << FRACTION_BITS)

static inline uint64_t bits_of(double value)
{
    uint64_t bits;
    memcpy(&bits, &value, sizeof bits);
    return bits;
}

static inline double double_of(uint64_t bits)
{
    double value;
    memcpy(&value, &bits, sizeof value);
    return value;
}

/* A finite double, as what it adds to a digit and to the next. That is a load of 1. */
struct digit_pair {
    uint64_t digit;
    int64_t low, high;
};

/* It has no branch, and no operation that vectors commonly lack. */
static inline struct digit_pair digit_pair_of(uint64_t bits)
{
    uint64_t magnitude = bits & ~SIGN_BIT;
    uint32_t exponent = (uint32_t)(magnitude >> FRACTION_BITS);
    uint32_t position = exponent - (exponent != 0);
    uint32_t digit = position * ((1 << 20) / DIGIT_BITS + 1) >> 20; /* divides, in this range */
    uint64_t shift = position - digit * DIGIT_BITS;
    uint64_t significand = magnitude - ((uint64_t)position << FRACTION_BITS);
    uint64_t sign = (~bits >> 63) - 1; /* all ones if negative; AVX2 has no arithmetic shift */
    return (struct digit_pair){digit,
                               (int64_t)(((significand << shift & DIGIT_MASK) ^ sign) - sign),
                               (int64_t)((significand >> (DIGIT_BITS - shift) ^ sign) - sign)};
}

/* 0 for a finite number. */
static inline unsigned special_kind(uint64_t bits)
{
    bool is_nan = (bits & ~SIGN_BIT) > INFINITY_BITS;
    return (unsigned)(is_nan | (bits == INFINITY_BITS)) * HAS_PLUS_INFINITY |
           (unsigned)(is_nan | (bits == (SIGN_BIT | INFINITY_BITS))) * HAS_MINUS_INFINITY;
}

/* Whether the functions below stay inside it. They need that, unless they say otherwise. */
static inline bool sum_is_valid(const struct sum *sum)
{
    return sum && sum->first + sum->count <= SUM_DIGITS && sum->load <= MOST_LOAD &&
           sum->kinds <= (HAS_NAN | HAS_OTHER_TERM | HAS_MINUS_ZERO);
}

/* Copies only as far as either has digits, which leaves the other cache lines with their readers.
 * Neither need be valid. */
void sum_replace(struct sum *sum, const struct sum *other);

/* Brings the load down to 1. */
void sum_carry(struct sum *sum);

/* Adds them one at a time, which suits a few. */
void sum_add_values(struct sum *sum, const double *values, size_t count);

/* Adds integer * 2^position, for a position that a double has. It leaves `kinds` alone. */
void sum_add_integer(struct sum *sum, int64_t integer, unsigned position);

/* `other` may be `sum`. If either is not valid, the result is a NaN. */
void sum_merge(struct sum *sum, const struct sum *other);

/* The kernel of PHASER_EXACT_SUM; see party/kernels.h. */
void sum_merge_arrays(void *result, const void *first, const void *second, size_t count);

#endif
