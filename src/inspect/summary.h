/* The statistics of many trees, in bounded memory. Trees of one name are summed, and so are their
 * parties of one name. Those with the most waiting are kept apart, and the rest are summed. */
#ifndef INSPECT_SUMMARY_H
#define INSPECT_SUMMARY_H

#include "inspect/observation.h"

enum { MOST_SUMMARIES = 32, MOST_ROWS = 16, MOST_SITES = 32, MOST_CAUSES = 3 };

struct site_summary {
    const void *site;
    uint64_t waits;
    uint64_t waited_ns;
    int cause_count;
    phaser_party_stats_t causes[MOST_CAUSES]; /* the costliest first */
};

/* About 40 kB. */
struct summary {
    char name[PHASER_MAX_NAME + 1];
    const void *address;
    uint64_t trees;
    phaser_stats_t waits;
    int row_count;
    phaser_party_stats_t rows[MOST_ROWS]; /* the costliest first */
    phaser_party_stats_t others;
    int site_count;
    struct site_summary sites[MOST_SITES]; /* the waits of other sites are only in the total */
};

struct summaries {
    int count;
    struct summary *named[MOST_SUMMARIES];
    uint64_t other_trees;
    phaser_stats_t other_waits;
};

static inline uint64_t waits_in(const phaser_stats_t *waits)
{
    return waits->spun + waits->yielded + waits->slept + waits->gave_up;
}

/* Takes the tree's lock. Without memory, some detail is lost. */
void summaries_add(struct summaries *summaries, const struct observation *observation);

/* Fills a zeroed `copy`, which is then for summaries_free(). */
void summaries_copy(struct summaries *copy, const struct summaries *summaries);
void summaries_free(const struct summaries *summaries);

/* Puts the phasers, and the sites of each, in order of their waiting. */
void summaries_sort(struct summaries *summaries);

#endif
