/* What diagnosis keeps about a tree. Only a root has one, and only while diagnosis is on. */
#ifndef INSPECT_OBSERVATION_H
#define INSPECT_OBSERVATION_H

#include "core/object.h"

struct observation {
    _Atomic(struct thread_table *) threads; /* the newest table */
    struct statistics *statistics;          /* NULL unless they are on */
    _Atomic uint32_t reported;              /* the mark of the last phase that was reported */
};

#endif
