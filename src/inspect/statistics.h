/* Counts the waits on a tree, and charges them to the parties that arrived last. */
#ifndef INSPECT_STATISTICS_H
#define INSPECT_STATISTICS_H

#include "inspect/observation.h"

/* These take the record of the call's party. A remote party has none, and may complete a phase. */
void statistics_note_arrival(struct observation *observation, struct party_record *record,
                             const struct event *event);
void statistics_count_phase(struct observation *observation, struct party_record *record,
                            uint32_t phase);
void statistics_note_long_wait(struct party_record *record, const void *site, int64_t since_ns);
void statistics_count_wait(struct observation *observation, struct party_record *record,
                           const void *site, const struct event *event, int64_t now_ns);

/* The time from which waits in progress are for other processes alone, or NEVER. Needs the tree's
 * lock. */
int64_t statistics_remote_since(const struct observation *observation);

/* Gives the parties' rows, the costliest first, for the caller to sys_free(). Returns their number
 * or PHASER_NO_MEMORY. */
int statistics_rank(const struct observation *observation, phaser_party_stats_t **rows);

/* Starts every count again from zero. */
void statistics_clear(struct observation *observation);

#endif
