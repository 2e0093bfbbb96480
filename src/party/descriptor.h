/* What the contributors to one reduction must agree on, and the rules for when they do not. These
 * are pure functions, which the MPI bridge also applies between ranks. */
#ifndef PARTY_DESCRIPTOR_H
#define PARTY_DESCRIPTOR_H

#include <phaser/reduce.h>

enum { OP_USER = 31 /* a phaser_reducer_t */ };

#define MOST_ELEMENTS ((UINT64_C(1) << 39) - 1)

/* Describes a contribution, or the result of combining some. Zero if there is none. It is one word,
 * because a struct of narrow fields stalls the processor each time that it is copied. */
struct descriptor {
    uint64_t bits; /* count:40, size:16, type:3, op:5 */
};

static inline struct descriptor descriptor_of(int64_t count, size_t size, unsigned type,
                                              unsigned op)
{
    return (struct descriptor){(uint64_t)count << 24 | size << 8 | type << 5 | op};
}

/* Of elements, or the error that stands in place of the data. */
static inline int64_t descriptor_count(struct descriptor descriptor)
{
    return (int64_t)descriptor.bits >> 24;
}

/* Of one element, in bytes. */
static inline unsigned descriptor_size(struct descriptor descriptor)
{
    return (uint16_t)(descriptor.bits >> 8);
}

static inline unsigned descriptor_type(struct descriptor descriptor)
{
    return descriptor.bits >> 5 & 7;
}

static inline unsigned descriptor_op(struct descriptor descriptor)
{
    return descriptor.bits & 31;
}

static inline struct descriptor descriptor_of_error(int error)
{
    return descriptor_of(error, 1, 0, 0);
}

/* 0 if it is none. */
static inline int descriptor_error(struct descriptor descriptor)
{
    return descriptor_count(descriptor) < 0 ? (int)descriptor_count(descriptor) : 0;
}

static inline bool descriptor_is_none(struct descriptor descriptor)
{
    return descriptor_size(descriptor) == 0;
}

static inline bool descriptors_equal(struct descriptor a, struct descriptor b)
{
    return a.bits == b.bits;
}

static inline size_t descriptor_bytes(struct descriptor descriptor)
{
    return descriptor_count(descriptor) > 0
               ? (size_t)descriptor_count(descriptor) * descriptor_size(descriptor)
               : 0;
}

/* Describes the combination of two contributions. An error wins, and one that names a cause wins
 * over PHASER_MISMATCH, which may only be its effect. */
static inline struct descriptor descriptor_merge(struct descriptor a, struct descriptor b)
{
    if (descriptor_is_none(a))
        return b;
    if (descriptor_is_none(b) || descriptors_equal(a, b))
        return a;
    if (descriptor_count(a) < 0 && descriptor_count(a) != PHASER_MISMATCH)
        return a;
    return descriptor_count(b) < 0 ? b : descriptor_of_error(PHASER_MISMATCH);
}

/* The final word on a phase's reduction. It fails if it lacks a party that did not abstain. */
static inline struct descriptor descriptor_settle(struct descriptor total, bool lacks_a_party)
{
    bool has_result = !descriptor_is_none(total) && descriptor_count(total) >= 0;
    return has_result && lacks_a_party ? descriptor_of_error(PHASER_MISMATCH) : total;
}

#endif
