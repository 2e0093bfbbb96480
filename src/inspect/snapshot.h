/* A snapshot of the threads of this process that are blocked in a phaser.
 *
 * It reads the live waiters under RCU. While the watchdog is on, phasers are retired and not freed,
 * so one that a waiter has led to stays readable until the snapshot is released. */
#ifndef INSPECT_SNAPSHOT_H
#define INSPECT_SNAPSHOT_H

#include "inspect/observation.h"

struct blocked {
    int thread_id;
    const phaser_t *phaser; /* that it called */
    uint32_t phase;
    bool held_back; /* by max_lead, and not waiting for the phase */

    /* Left zeroed, for the search for a cycle. */
    struct blocked *next_to_search;
    struct blocked *needed_by;
    bool reached;
    bool guessed;
    char party[PHASER_MAX_NAME + 1];
};

struct snapshot {
    struct blocked *threads; /* by rising id */
    size_t count;
    size_t room;
    bool section; /* the RCU read section that it is in */
};

/* Empty if there is no memory. The watchdog is on, and the caller holds no tree's lock. */
struct snapshot snapshot_take(void);
void snapshot_release(struct snapshot *snapshot);

/* NULL if that thread was not blocked. */
struct blocked *snapshot_find(const struct snapshot *snapshot, int thread_id);

#endif
