/* The statistics of all trees of the process: PHASER_STATS prints them at exit, and
 * PHASER_STATS_DIR keeps them in a file.
 *
 * A tree is listed when this process first uses it, and summarised when it is destroyed. A forked
 * child starts with an empty table, and never touches an inherited tree that it does not use. The
 * table's lock comes before any tree's, so callers hold none. */
#ifndef INSPECT_PROCESS_TABLE_H
#define INSPECT_PROCESS_TABLE_H

#include "inspect/observation.h"

/* Counts the forks that led to this process, from 1. It changes only where no other thread can be
 * counting. */
extern uint32_t process_generation;

/* Once in a process, before the other calls. */
void process_table_open(void);

static inline bool process_table_has(const struct observation *observation)
{
    /* ACQUIRE pairs with process_table_add(): nobody counts before the figures are cleared. */
    return sys_load(&observation->listed_in, ACQUIRE) == process_generation;
}

/* Lists a tree, unless it is listed. Comes before anything is counted for it. */
void process_table_add(struct observation *observation);

/* Keeps a summary of a tree that is going. */
void process_table_remove(struct observation *observation);

/* For a waiter, which has time to spare. Writes the file if that is due, and returns when it next
 * is. */
int64_t process_table_refresh(int64_t now_ns);

#endif
