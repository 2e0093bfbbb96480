/* What diagnosis keeps about each party of a tree: a handle, or a thread that acts without one.
 *
 * Other parties read a record and add to it in the course of a phase, where neither a lock nor an
 * RCU read section is cheap enough. So a record is used again, but not freed before its tree. */
#ifndef INSPECT_RECORDS_H
#define INSPECT_RECORDS_H

#include "inspect/history.h"
#include "inspect/tally.h"
#include "party/slot.h"

struct party_record {
    struct history history; /* first, so that its link to the older one is also the record's */
    struct tally tally;

    /* The party's own, for reports to read. RELAXED. */
    _Alignas(CACHE_LINE) _Atomic int thread_id;
    _Atomic bool has_arrived;
    _Atomic uint32_t stalled_in; /* the mark of the last phase for which it waited long */
    _Atomic(const void *) stalled_at;

    /* Under the tree's lock. */
    enum { RECORD_SPARE, RECORD_PRESENT, RECORD_DEPARTED } state;
    phaser_party_kind_t kind;
    const struct slot *slot;        /* of a handle that is present */
    struct link link;               /* among the spare or the departed */
    uint64_t owed_ns;               /* a reader's sum */
    char name[PHASER_MAX_NAME + 1]; /* of a handle that has gone */
};

/* Under the tree's lock, as are all the calls below. */
struct records {
    struct party_record *newest;
    struct party_record *others; /* the sum of the departed parties that lost their records */
    struct link departed;        /* oldest first */
    struct link spare;
    unsigned departed_count;
    size_t count;
};

static inline struct party_record *record_of_history(const struct history *history)
{
    return (struct party_record *)history;
}

/* Spare ones too, which are empty. */
#define records_for_each(record, records)                                                          \
    for (struct party_record * (record) = (records)->newest; (record);                             \
         (record) = record_of_history((record)->history.older))

/* For a handle's slot, or with NULL for the calling thread. NULL if there is no memory. */
struct party_record *records_open(struct records *records, const struct slot *slot, uint32_t phase);

/* Its party has gone. */
void records_close(struct records *records, struct party_record *record);

void records_free(const struct records *records);

/* Says who the party is, and leaves the figures 0. */
phaser_party_stats_t record_identity(const struct party_record *record);

/* Adds to the waiting that `culprit` has caused at `site`. It needs no lock. */
void record_charge(struct party_record *culprit, const void *site, uint64_t ns);

#endif
