/* Looks for deadlocks: a blocked thread needs the absentees of its tree, and each absentee needs
 * its thread, which may be blocked in turn.
 *
 * The absentees are read from the trees, after every thread was seen blocked. So a cycle is real,
 * unless a wait gives up during the search. Both calls need the watchdog's lock, and the RCU read
 * section that took the snapshot. They take linear time, and without memory they find nothing. */
#ifndef INSPECT_CYCLE_H
#define INSPECT_CYCLE_H

#include "inspect/snapshot.h"
#include "inspect/text.h"

/* Adds lines for a cycle through the calling thread's wait, if there is one. */
void cycle_describe_own(struct text *text, const struct snapshot *snapshot);

/* Adds a report for each cycle among phases that have been reported, and were in no cycle yet. */
void cycle_report_new(struct text *text, const struct snapshot *snapshot);

#endif
