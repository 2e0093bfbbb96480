/* What diagnosis keeps about a tree. Only a root has one, and only while diagnosis is on. A thread
 * that is not in a call on the tree may reach it only under the tree's lock. */
#ifndef INSPECT_OBSERVATION_H
#define INSPECT_OBSERVATION_H

#include "core/object.h"

struct observation {
    _Atomic(struct thread_table *) threads; /* the newest table */
    struct statistics *statistics;          /* NULL unless they are on */

    /* Under the watchdog's lock. Phases are given as phase_mark() gives them. */
    uint32_t reported;   /* the last phase that was reported */
    int64_t reported_ns; /* when that was */
    uint32_t in_cycle;   /* the last phase that was printed as part of a cycle */
};

#endif
