/* A tree's records of how late each party was. Every call needs the tree's lock.
 *
 * A waiter adds to the record of a party that may have left meanwhile, and takes no lock to do so.
 * So a record is used again, but not freed before its tree. */
#ifndef INSPECT_RECORDS_H
#define INSPECT_RECORDS_H

#include "party/slot.h"

#include <phaser/inspect.h>

/* The atomics are RELAXED: they are only figures. */
struct party_record {
    _Alignas(CACHE_LINE) _Atomic uint64_t times_last;
    _Atomic uint64_t cost_ns;
    _Atomic uint32_t arrived_at[2]; /* the marks of its latest even and odd phases */
    _Atomic int thread_id;
    phaser_party_kind_t kind;
    const struct slot *slot; /* of a handle that is still there */
    char *name;              /* of one that has gone */
    struct link link;
};

struct records {
    struct link present;
    struct link departed; /* oldest first */
    struct link spare;
    unsigned departed_count;
    struct party_record others;
};

/* A record for a handle's slot, or with NULL for a thread. NULL if there is no memory. */
struct party_record *records_open(struct records *records, const struct slot *slot, int thread_id);

/* Its party is going. */
void records_retire(struct records *records, struct party_record *record);

/* Calls `function` for each row, the costliest first. Returns their number or PHASER_NO_MEMORY. */
int records_rank(struct records *records,
                 void (*function)(const phaser_party_stats_t *row, void *context), void *context);

/* Starts every count again from zero. */
void records_clear(struct records *records);

void records_free(struct records *records);

#endif
