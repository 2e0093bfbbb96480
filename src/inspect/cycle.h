/* Looks for a deadlock: a chain of waits that leads from a stalled tree back to it.
 *
 * A blocked thread needs the absentees of its tree, and each absentee needs its thread. Trees are
 * locked one at a time. A chain that leads elsewhere is for the waiters there to report. */
#ifndef INSPECT_CYCLE_H
#define INSPECT_CYCLE_H

#include "inspect/snapshot.h"
#include "inspect/text.h"

/* Adds lines for the shortest cycle through the calling thread's wait on `p`, if there is one. */
void cycle_describe(struct text *text, const struct snapshot *snapshot, phaser_t *p,
                    uint32_t phase);

#endif
