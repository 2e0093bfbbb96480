/* The table of statistics that PHASER_STATS prints at exit.
 *
 * A tree is listed when this process first uses it, and summarised when it is destroyed or at exit.
 * A forked child starts with an empty exit table, and never touches an inherited tree that it does
 * not use. The exit table's lock comes before any tree's, so callers hold none. */
#ifndef INSPECT_EXIT_TABLE_H
#define INSPECT_EXIT_TABLE_H

#include "inspect/statistics.h"

/* Once in a process. Without it, the other calls do nothing. */
void exit_table_open(void);

/* Comes before anything is counted in `statistics`. */
void exit_table_list(struct statistics *statistics);

/* The tree is going. */
void exit_table_settle(struct statistics *statistics);

#endif
