#include "sum/round.h"

#include "sys/compiler.h"

/* An IEEE 754 binary format. */
struct format {
    int width;
    int precision;
    int least_position; /* in a sum, of its smallest subnormal */
};

static const struct format double_format = {64, 53, 0};
static const struct format float_format = {32, 24, 1074 - 149};

/* The magnitude of a sum, as far as rounding needs it. */
struct leading_bits {
    uint64_t bits; /* from the highest that is set; bit 0 is also set if any below it is */
    int position;  /* of bit 0 */
};

/* Writes the sum, or its negative, as count + 1 digits, of which only the last can be negative. */
ALWAYS_INLINE void normalise(const struct sum *sum, bool negates, int64_t *digits)
{
    int64_t sign = negates ? -1 : 1;
    int64_t carry = 0;
    for (unsigned i = 0; i < sum->count; i++) {
        carry += sum->digits[i] * sign;
        digits[i] = (int64_t)((uint64_t)carry & DIGIT_MASK);
        carry >>= DIGIT_BITS;
    }
    digits[sum->count] = carry;
}

/* Writes the magnitude of a sum. Returns the index of its highest digit that is not zero, or -1. */
ALWAYS_INLINE int magnitude_of(const struct sum *sum, int64_t *digits, bool *is_negative)
{
    int top = sum->count;
    *is_negative = top > 0 && sum->digits[top - 1] < 0; /* a guess */
    normalise(sum, *is_negative, digits);
    if (digits[top] < 0) {
        *is_negative = !*is_negative;
        normalise(sum, *is_negative, digits);
    }
    while (top >= 0 && digits[top] == 0)
        top--;
    return top;
}

static bool has_any(const int64_t *digits, int count)
{
    while (count > 0 && digits[count - 1] == 0)
        count--;
    return count > 0;
}

/* For digits that are not negative, and a `top` that is not zero. */
ALWAYS_INLINE struct leading_bits leading_bits_of(const int64_t *digits, int top, int first)
{
    int room = __builtin_clzll((uint64_t)digits[top]);
    struct leading_bits leading = {(uint64_t)digits[top] << room,
                                   (first + top) * DIGIT_BITS - room};
    for (; top > 0 && room > 0; room -= DIGIT_BITS) {
        uint64_t digit = (uint64_t)digits[--top] << (64 - DIGIT_BITS);
        leading.bits |= digit >> (64 - room) | (digit << room != 0);
    }
    leading.bits |= has_any(digits, top);
    return leading;
}

ALWAYS_INLINE uint64_t infinity_of(struct format format)
{
    return (UINT64_C(1) << (format.width - 1)) - (UINT64_C(1) << (format.precision - 1));
}

/* A significand's leading bit adds one to the exponent, so subnormals and a carry out of the
 * rounding need no care. */
ALWAYS_INLINE uint64_t encode(struct leading_bits leading, struct format format)
{
    int unit = leading.position + 64 - format.precision;
    if (unit < format.least_position)
        unit = format.least_position;
    int dropped = unit - leading.position;
    if (dropped > 64)
        return 0;
    uint64_t significand = leading.bits >> 1 >> (dropped - 1);
    uint64_t rest = leading.bits << (64 - dropped);
    significand += (rest | (significand & 1)) > UINT64_C(1) << 63;
    uint64_t bits =
        ((uint64_t)(unit - format.least_position) << (format.precision - 1)) + significand;
    return bits < infinity_of(format) ? bits : infinity_of(format);
}

ALWAYS_INLINE uint64_t round_to(const struct sum *sum, struct format format)
{
    uint64_t minus = UINT64_C(1) << (format.width - 1);
    uint64_t infinity = infinity_of(format);
    if (unlikely(!sum_is_valid(sum) || (sum->kinds & HAS_NAN) == HAS_NAN))
        return infinity | UINT64_C(1) << (format.precision - 2);
    if (unlikely(sum->kinds & HAS_NAN))
        return sum->kinds & HAS_MINUS_INFINITY ? minus | infinity : infinity;

    int64_t digits[SUM_DIGITS + 1];
    bool is_negative;
    int top = magnitude_of(sum, digits, &is_negative);
    if (top < 0)
        return sum->kinds == HAS_MINUS_ZERO ? minus : 0;
    return (is_negative ? minus : 0) | encode(leading_bits_of(digits, top, sum->first), format);
}

double sum_to_double(const struct sum *sum)
{
    return double_of(round_to(sum, double_format));
}

float sum_to_float(const struct sum *sum)
{
    uint32_t bits = (uint32_t)round_to(sum, float_format);
    float value;
    memcpy(&value, &bits, sizeof value);
    return value;
}
