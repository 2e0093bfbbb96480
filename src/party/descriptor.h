/* What the contributors to one reduction must agree on, and the rules for when they do not. These
 * are pure functions, which the MPI bridge also applies between ranks. */
#ifndef PARTY_DESCRIPTOR_H
#define PARTY_DESCRIPTOR_H

#include <phaser/reduce.h>

enum { OP_USER = UINT8_MAX /* a phaser_reducer_t */ };

/* Describes a contribution, or the result of combining some. All zero if there is none. */
struct descriptor {
    int64_t count; /* of elements, or the error that stands in place of the data */
    uint32_t size; /* of one element, in bytes */
    uint16_t type;
    uint16_t op;
};

static inline struct descriptor descriptor_of_error(int error)
{
    return (struct descriptor){.count = error, .size = 1};
}

/* 0 if it is none. */
static inline int descriptor_error(struct descriptor descriptor)
{
    return descriptor.count < 0 ? (int)descriptor.count : 0;
}

static inline bool descriptor_is_none(struct descriptor descriptor)
{
    return descriptor.size == 0;
}

static inline bool descriptors_equal(struct descriptor a, struct descriptor b)
{
    return a.count == b.count && a.size == b.size && a.type == b.type && a.op == b.op;
}

static inline size_t descriptor_bytes(struct descriptor descriptor)
{
    return descriptor.count > 0 ? (size_t)descriptor.count * descriptor.size : 0;
}

/* Describes the combination of two contributions. An error wins, and one that names a cause wins
 * over PHASER_MISMATCH, which may only be its effect. */
static inline struct descriptor descriptor_merge(struct descriptor a, struct descriptor b)
{
    if (descriptor_is_none(a))
        return b;
    if (descriptor_is_none(b) || descriptors_equal(a, b))
        return a;
    if (a.count < 0 && a.count != PHASER_MISMATCH)
        return a;
    return b.count < 0 ? b : descriptor_of_error(PHASER_MISMATCH);
}

/* The final word on a phase's reduction. It fails if it lacks a party that did not abstain. */
static inline struct descriptor descriptor_settle(struct descriptor total, bool lacks_a_party)
{
    bool has_result = !descriptor_is_none(total) && total.count >= 0;
    return has_result && lacks_a_party ? descriptor_of_error(PHASER_MISMATCH) : total;
}

#endif
