/* The terms of a small reduction, in the cache line of the count at which their parties arrive.
 * Whoever makes the last arrival there has them all, and needs no other line to fold them.
 *
 * Terms are a shortcut, which a phaser takes while it has FLAG_TERMS. Each member with a place
 * writes it before every arrival. Whoever cannot, or finds tags that differ, sets FLAG_COMBINE, and
 * the phase is combined from the slots as if there were no terms. See party/terms.h. */
#ifndef CORE_TERMS_H
#define CORE_TERMS_H

#include <stdint.h>

/* The terms that fit in a line. Counters and trees have the same fan-in. */
enum { FAN_IN = 4 };

struct terms {
    uint64_t result; /* first, where any inline result begins */
    uint64_t values[FAN_IN];
    uint8_t tags[FAN_IN]; /* each value's count, type and operation; 0 for a plain signal */
    uint8_t result_tag;
    uint8_t width; /* the places in use */
    uint8_t place; /* of the result, among the terms of the next level */
};

static inline void terms_put(struct terms *terms, unsigned place, uint8_t tag, uint64_t value)
{
    terms->values[place] = value;
    terms->tags[place] = tag;
}

#endif
