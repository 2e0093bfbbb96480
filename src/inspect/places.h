/* The lines of a hang report that give call sites. Each starts with a newline. The caller holds the
 * tree's lock, and the tree has stalled in `phase`. */
#ifndef INSPECT_PLACES_H
#define INSPECT_PLACES_H

#include "inspect/describe.h"
#include "inspect/records.h"

/* Where an absentee last arrived, if that is known. */
void places_add_last_arrival(struct text *text, const struct records *records,
                             const struct absentee *absentee);

/* Where the parties that have arrived did so, or where they wait. */
void places_add_waiters(struct text *text, const struct records *records, uint32_t phase);

/* The phases since which parties have been out of step, and their sites at that time. */
void places_add_divergences(struct text *text, const struct records *records, uint32_t phase);

#endif
