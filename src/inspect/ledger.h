/* The table of statistics that PHASER_STATS prints at exit.
 *
 * A tree is listed when this process first uses it, and summarised when it is destroyed or at exit.
 * A forked child starts with an empty ledger, and never touches an inherited tree that it does not
 * use. The ledger's lock comes before any tree's, so callers hold none. */
#ifndef INSPECT_LEDGER_H
#define INSPECT_LEDGER_H

#include "inspect/statistics.h"

/* Once in a process. Without it, the other calls do nothing. */
void ledger_open(void);

/* Comes before anything is counted in `statistics`. */
void ledger_list(struct statistics *statistics);

/* The tree is going. */
void ledger_settle(struct statistics *statistics);

#endif
