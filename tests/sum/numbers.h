/* Seeded numbers, and comparison by bits. */
#ifndef SUM_NUMBERS_H
#define SUM_NUMBERS_H

#include "core/fixture.h"

#include <string.h>

#define ASSERT_SAME(actual, expected)                                                              \
    do {                                                                                           \
        double got = (actual);                                                                     \
        double wanted = (expected);                                                                \
        if (!same_bits(got, wanted))                                                               \
            ck_abort_msg("%s is %a, not %a", #actual, got, wanted);                                \
    } while (0)

static inline bool same_bits(double a, double b)
{
    uint64_t bits[2];
    memcpy(&bits[0], &a, sizeof a);
    memcpy(&bits[1], &b, sizeof b);
    return bits[0] == bits[1];
}

/* SplitMix64. */
static inline uint64_t random_bits(uint64_t *state)
{
    uint64_t bits = *state += UINT64_C(0x9e3779b97f4a7c15);
    bits = (bits ^ bits >> 30) * UINT64_C(0xbf58476d1ce4e5b9);
    bits = (bits ^ bits >> 27) * UINT64_C(0x94d049bb133111eb);
    return bits ^ bits >> 31;
}

static inline int random_in(uint64_t *state, int least, int most)
{
    return least + (int)(random_bits(state) % (uint64_t)(most - least + 1));
}

/* Of either sign, with a biased exponent from `least` to `most`. */
static inline double random_double(uint64_t *state, int least, int most)
{
    uint64_t bits = random_bits(state) & UINT64_C(0x800fffffffffffff);
    bits |= (uint64_t)random_in(state, least, most) << 52;
    double value;
    memcpy(&value, &bits, sizeof value);
    return value;
}

#endif
