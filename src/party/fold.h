/* The arithmetic of a reduction, in the default floating-point mode. A closed phaser's
 * contributions are taken in the order of joining, and folded from the left in groups of FAN_IN.
 * So are the results of those groups, until one is left. Hidden tiers group their terms in the same
 * way, so the bits depend neither on who folds nor on whether the phaser has tiers. */
#ifndef PARTY_FOLD_H
#define PARTY_FOLD_H

#include "party/slot.h"

#include <string.h>

/* Large arrays are folded in chunks that waiters share out. A chunk of the result stays in the
 * first-level cache, and takes far longer to fold than to claim. */
enum { CHUNK_BYTES = 16384 };

static inline bool descriptor_has_chunks(struct descriptor descriptor)
{
    return descriptor_bytes(descriptor) > CHUNK_BYTES;
}

static inline bool descriptor_is_small(struct descriptor descriptor)
{
    return descriptor_bytes(descriptor) <= sizeof((struct contribution *)NULL)->small;
}

/* NULL if it cannot be reached. */
static inline unsigned char *member_room(const phaser_t *p, const struct member *member,
                                         struct descriptor descriptor)
{
    return descriptor_is_small(descriptor)
               ? member_contribution(member)->small
               : buffer_data(p, &member->large, descriptor_bytes(descriptor));
}

static inline const unsigned char *member_data(const phaser_t *p, const struct member *member,
                                               struct descriptor descriptor)
{
    return member->borrowed ? member->borrowed : member_room(p, member, descriptor);
}

/* Most reductions are of one number, which is not worth a call. */
static inline void copy_elements(void *to, const void *from, size_t bytes)
{
    if (bytes == sizeof(double))
        memcpy(to, from, sizeof(double));
    else
        memcpy(to, from, bytes);
}

/* The bytes that the buffer for a result needs. Huge elements keep partial results behind it. */
size_t fold_room(const phaser_t *p, struct descriptor total);

/* Folds elements [start, start + count) into the same of `result`. Returns false if some member's
 * data cannot be reached. */
bool fold_range(struct waiter *waiter, phaser_t *p, struct descriptor total, unsigned char *result,
                size_t start, size_t count);

/* Folds all elements into the block, or if they are not small into `buffer`, which it grows.
 * Returns 0 or an error. */
int fold_all(struct waiter *waiter, phaser_t *p, struct descriptor total, struct buffer *buffer);

#endif
