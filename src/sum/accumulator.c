#include "sum/accumulator.h"

#include "sys/compiler.h"

/* Makes the digits in use include those from `first` up to `end`. */
static void widen(struct sum *sum, unsigned first, unsigned end)
{
    if (sum->count == 0)
        sum->first = (uint16_t)first;
    if (first < sum->first) {
        unsigned added = sum->first - first;
        memmove(sum->digits + added, sum->digits, sum->count * sizeof *sum->digits);
        memset(sum->digits, 0, added * sizeof *sum->digits);
        sum->first = (uint16_t)first;
        sum->count = (uint16_t)(sum->count + added);
    }
    if (end > (unsigned)sum->first + sum->count)
        sum->count = (uint16_t)(end - sum->first);
}

/* Leaves each digit within 2^51 of zero. Digits of either sign keep a negative sum short. */
static void propagate_carries(struct sum *sum)
{
    int64_t carry = 0;
    for (unsigned i = 0; i < sum->count; i++) {
        int64_t digit = sum->digits[i] + carry;
        carry = (digit + (INT64_C(1) << (DIGIT_BITS - 1))) >> DIGIT_BITS;
        sum->digits[i] = digit - carry * (INT64_C(1) << DIGIT_BITS);
    }
    sum->load = 1;
    if (carry != 0 && sum->first + sum->count < SUM_DIGITS)
        sum->digits[sum->count++] = carry;
    else if (carry != 0)
        *sum = (struct sum){.kinds =
                                sum->kinds | (carry > 0 ? HAS_PLUS_INFINITY : HAS_MINUS_INFINITY)};
}

/* Follows additions that have changed no digit by more than `load` * 2^52. */
ALWAYS_INLINE void add_load(struct sum *sum, size_t load)
{
    sum->load = (uint16_t)(sum->load + load);
    if (unlikely(sum->load > MOST_LOAD))
        propagate_carries(sum);
}

/* Adds integer * 2^shift to a pair of digits. Below 2^53, it is a load of 1. */
ALWAYS_INLINE void add_to_pair(int64_t *pair, int64_t integer, unsigned shift)
{
    pair[0] += (int64_t)((uint64_t)integer << shift & DIGIT_MASK);
    pair[1] += integer >> (DIGIT_BITS - shift);
}

/* Only what is rare takes a branch, as signs, zeros and subnormals may come in any pattern. */
void sum_add_values(struct sum *sum, const double *values, size_t count)
{
    uint64_t others = 0;
    for (size_t i = 0; i < count; i++) {
        uint64_t bits = bits_of(values[i]);
        others |= bits ^ SIGN_BIT;
        unsigned exponent = (unsigned)(bits >> FRACTION_BITS) & SPECIAL_EXPONENT;
        if (unlikely(exponent == SPECIAL_EXPONENT)) {
            sum->kinds |= (uint16_t)special_kind(bits);
            continue;
        }
        unsigned position = exponent - (exponent != 0);
        int64_t magnitude = (int64_t)((bits & ~SIGN_BIT) - ((uint64_t)position << FRACTION_BITS));
        int64_t sign = (int64_t)bits >> 63;
        unsigned digit = position / DIGIT_BITS;
        size_t at = ((size_t)digit - sum->first) & -(size_t)(magnitude != 0); /* 0 fits anywhere */
        if (unlikely(at >= sum->count || at + 1 == sum->count)) {
            if (magnitude == 0)
                continue;
            widen(sum, digit, digit + 2);
            at = digit - sum->first;
        }
        add_to_pair(sum->digits + at, (magnitude ^ sign) - sign, position % DIGIT_BITS);
    }
    sum->kinds |= others ? HAS_OTHER_TERM : count ? HAS_MINUS_ZERO : 0;
    add_load(sum, count);
}

void sum_add_integer(struct sum *sum, int64_t integer, unsigned position)
{
    if (integer == 0)
        return;
    unsigned digit = position / DIGIT_BITS;
    widen(sum, digit, digit + 3);
    int64_t *digits = sum->digits + (digit - sum->first);
    add_to_pair(digits, (int64_t)((uint64_t)integer & DIGIT_MASK), position % DIGIT_BITS);
    add_to_pair(digits + 1, integer >> DIGIT_BITS, position % DIGIT_BITS);
    add_load(sum, 2);
}

void sum_merge(struct sum *sum, const struct sum *other)
{
    if (unlikely(!sum_is_valid(sum) || !sum_is_valid(other))) {
        *sum = (struct sum){.kinds = HAS_NAN};
        return;
    }
    sum->kinds |= other->kinds;
    if (other->count == 0)
        return;
    widen(sum, other->first, (unsigned)other->first + other->count);
    int64_t *digits = sum->digits + (other->first - sum->first);
    for (unsigned i = 0; i < other->count; i++)
        digits[i] += other->digits[i];
    add_load(sum, other->load);
}

void sum_merge_arrays(void *result, const void *first, const void *second, size_t count)
{
    if (result != first)
        memcpy(result, first, count * sizeof(struct sum));
    for (size_t i = 0; i < count; i++)
        sum_merge((struct sum *)result + i, (const struct sum *)second + i);
}
