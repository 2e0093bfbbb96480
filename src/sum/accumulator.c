#include "sum/accumulator.h"

#include "sys/compiler.h"

static void widen(struct sum *sum, unsigned first, unsigned count)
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
    if (first + count > (unsigned)sum->first + sum->count)
        sum->count = (uint16_t)(first + count - sum->first);
}

/* Puts `count` digits in use, from digit number `first`, and returns where they are. */
ALWAYS_INLINE int64_t *digits_at(struct sum *sum, unsigned first, unsigned count)
{
    if (first < sum->first || first + count > (unsigned)sum->first + sum->count)
        widen(sum, first, count);
    return sum->digits + (first - sum->first);
}

/* Leaves each digit within 2^51 of zero. Digits of either sign keep a negative sum short. */
void sum_carry(struct sum *sum)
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
        *sum = (struct sum){
            .kinds = (uint16_t)(sum->kinds | (carry > 0 ? HAS_PLUS_INFINITY : HAS_MINUS_INFINITY))};
}

/* Follows additions that have changed no digit by more than `load` * 2^52. */
ALWAYS_INLINE void add_load(struct sum *sum, size_t load)
{
    sum->load = (uint16_t)(sum->load + load);
    if (unlikely(sum->load > MOST_LOAD))
        sum_carry(sum);
}

void sum_add_values(struct sum *sum, const double *values, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        uint64_t bits = bits_of(values[i]);
        if (unlikely((bits & INFINITY_BITS) == INFINITY_BITS)) {
            sum->kinds |= (uint16_t)special_kind(bits);
            continue;
        }
        sum->kinds = (uint16_t)(sum->kinds | (bits == SIGN_BIT ? HAS_MINUS_ZERO : HAS_OTHER_TERM));
        if ((bits & ~SIGN_BIT) == 0)
            continue;
        struct digit_pair pair = digit_pair_of(bits);
        int64_t *digits = digits_at(sum, (unsigned)pair.digit, 2);
        digits[0] += pair.low;
        digits[1] += pair.high;
        add_load(sum, 1);
    }
}

void sum_add_integer(struct sum *sum, int64_t integer, unsigned position)
{
    if (integer == 0)
        return;
    int64_t *digits = digits_at(sum, position / DIGIT_BITS, 3);
    unsigned shift = position % DIGIT_BITS;
    int64_t upper = integer >> (DIGIT_BITS - shift);
    digits[0] += (int64_t)((uint64_t)integer << shift & DIGIT_MASK);
    digits[1] += (int64_t)((uint64_t)upper & DIGIT_MASK);
    digits[2] += upper >> DIGIT_BITS;
    add_load(sum, 1);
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
    size_t count = other->count;
    int64_t *digits = digits_at(sum, other->first, other->count);
#pragma omp simd
    for (size_t i = 0; i < count; i++)
        digits[i] += other->digits[i];
    add_load(sum, other->load);
}

void sum_replace(struct sum *sum, const struct sum *other)
{
    size_t count = sum->count > other->count ? sum->count : other->count;
    memcpy(sum, other,
           offsetof(struct sum, digits) +
               (count < SUM_DIGITS ? count : SUM_DIGITS) * sizeof *sum->digits);
}

void sum_merge_arrays(void *result, const void *first, const void *second, size_t count)
{
    struct sum *sums = result;
    if (result != first) /* a copy would fetch the lines that are not in use */
        memset(sums, 0, count * sizeof *sums);
    for (size_t i = 0; i < count; i++) {
        if (result != first)
            sum_merge(&sums[i], (const struct sum *)first + i);
        sum_merge(&sums[i], (const struct sum *)second + i);
    }
}
