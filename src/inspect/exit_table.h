/* The table of statistics that PHASER_STATS prints at exit.
 *
 * A tree is listed when this process first uses it, and summarised when it is destroyed or at exit.
 * A forked child starts with an empty table, and never touches an inherited tree that it does
 * not use. The table's lock comes before any tree's, so callers hold none. */
#ifndef INSPECT_EXIT_TABLE_H
#define INSPECT_EXIT_TABLE_H

#include "inspect/observation.h"

/* Once in a process, before the other calls. */
void exit_table_open(void);

/* Lists a tree, unless it is listed. Comes before anything is counted for it. */
void exit_table_add(struct observation *observation);

/* Keeps a summary of a tree that is going. */
void exit_table_remove(struct observation *observation);

#endif
