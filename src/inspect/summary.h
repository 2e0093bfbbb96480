/* The statistics of one tree, or the sum of several, in a fixed size and as text. */
#ifndef INSPECT_SUMMARY_H
#define INSPECT_SUMMARY_H

#include "inspect/text.h"

#include <phaser/inspect.h>

enum { SUMMARY_ROWS = 16 }; /* the parties worth reading about; the others are summed */

struct summary {
    char name[PHASER_MAX_NAME + 1];
    const void *address;
    uint64_t trees;
    phaser_stats_t waits;
    int row_count;
    phaser_party_stats_t rows[SUMMARY_ROWS]; /* the costliest first */
    phaser_party_stats_t others;
};

void summary_add_waits(struct summary *summary, const phaser_stats_t *waits, uint64_t trees);

/* Joins the row to one of the same name, or without a name to one of the same thread. */
void summary_add_party(struct summary *summary, const phaser_party_stats_t *row);

/* The rest of a heading that the caller has begun, and the lines below it. */
void summary_write(struct text *text, const struct summary *summary);

#endif
