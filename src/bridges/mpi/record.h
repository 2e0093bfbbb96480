/* What the ranks tell each other, and how two such statements merge. Nothing here calls MPI.
 *
 * Every piece has a fixed size and describes itself. So all ranks make the same MPI call, whatever
 * their parties asked for, and a rank without parties needs to know nothing in advance. */
#ifndef MPI_BRIDGE_RECORD_H
#define MPI_BRIDGE_RECORD_H

#include <phaser/reduce.h>

enum {
    RECORD_BYTES = 32, /* four doubles, and the record still fits in a cache line */
    BLOCK_BYTES = 1024 /* the terms add under 1%, and padding to a whole block costs little */
};

/* The terms of a reduction. All zero if nobody has contributed. */
struct terms {
    int32_t count; /* of elements, or the error that every contributor gets */
    uint8_t given;
    uint8_t size; /* of one element, in bytes */
    uint8_t type;
    uint8_t op;
};

/* One rank's word on one phase, or that of several. */
struct record {
    struct terms terms;
    uint64_t data[RECORD_BYTES / sizeof(uint64_t)]; /* the elements, if they fit */
    uint32_t has_parties;
    uint32_t terminates;
    int32_t rank; /* the lowest that terminates */
    int32_t code; /* that rank's */
};

/* A piece of an array that does not fit in a record. */
struct block {
    struct terms terms;
    uint64_t data[BLOCK_BYTES / sizeof(uint64_t)];
};

static inline struct terms terms_of_error(int error)
{
    return (struct terms){.count = error, .given = true};
}

static inline size_t terms_bytes(struct terms terms)
{
    return terms.count > 0 ? (size_t)terms.count * terms.size : 0;
}

static inline bool terms_fit_record(struct terms terms)
{
    return terms_bytes(terms) <= RECORD_BYTES;
}

void record_merge(struct record *total, const struct record *next);
void block_merge(struct block *total, const struct block *next);

#endif
