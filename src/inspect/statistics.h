/* Counts the waits on a tree, and charges each to the party that arrived last at its phase. */
#ifndef INSPECT_STATISTICS_H
#define INSPECT_STATISTICS_H

#include "inspect/observation.h"

#include <phaser/inspect.h>

/* NULL if there is no memory. */
struct statistics *statistics_create(const phaser_t *root);
void statistics_free(struct statistics *statistics);

/* Counts an event, and answers EVENT_WAIT_BEGINS. */
int64_t statistics_listen(struct statistics *statistics, const struct event *event);

/* Gives the parties' rows, the costliest first, for the caller to sys_free(). Returns their number
 * or PHASER_NO_MEMORY. */
int statistics_rank(const struct statistics *statistics, phaser_party_stats_t **rows);

/* Starts every count again from zero. */
void statistics_clear(struct statistics *statistics);

#endif
