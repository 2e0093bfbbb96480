/* The threads of this process that are blocked in a phaser, and the cycles of waits among them.
 *
 * While the watchdog is on, phasers are retired and not freed. So those in a snapshot can be read
 * until the end of the RCU read section that took it. After that they are only addresses. */
#ifndef INSPECT_SNAPSHOT_H
#define INSPECT_SNAPSHOT_H

#include "inspect/text.h"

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

/* A blocked thread needs the absentees of its tree, and each absentee needs its thread. Absentees
 * are read after every thread was seen blocked, so a cycle is real unless a wait gives up
 * meanwhile.
 *
 * Both calls need the watchdog's lock, and the read section that took the snapshot. They take
 * linear time, and without memory they find nothing. The first adds lines for a cycle through the
 * calling thread's wait. The second adds a report for each cycle among the phases that have been
 * reported, and that were in no cycle yet. */
void snapshot_describe_own_cycle(struct text *text, const struct snapshot *snapshot);
void snapshot_report_new_cycles(struct text *text, const struct snapshot *snapshot);

#endif
