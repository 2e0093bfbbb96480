/* A list of the threads of this process that are blocked in a phaser, read from the live waiters.
 *
 * While the watchdog is on, phasers are retired and not freed. So those in a snapshot can be read
 * until the end of the RCU read section that took it. After that they are only addresses. */
#ifndef INSPECT_SNAPSHOT_H
#define INSPECT_SNAPSHOT_H

#include "core/object.h"

struct blocked {
    int thread_id;
    const phaser_t *phaser; /* that it called */
    const phaser_t *root;
    char name[PHASER_MAX_NAME + 1]; /* of `phaser` */
    uint32_t phase;
    bool held_back; /* by max_lead, and not waiting for the phase */
    size_t stall;   /* below `count`, and equal for threads that wait for the same thing */
};

struct snapshot {
    struct blocked *threads; /* by rising id */
    size_t count;
    size_t room;
};

/* Empty if there is no memory. The caller is in an RCU read section, and holds no tree's lock. */
struct snapshot snapshot_take(void);

/* NULL if that thread was not blocked. */
const struct blocked *snapshot_find(const struct snapshot *snapshot, int thread_id);

#endif
