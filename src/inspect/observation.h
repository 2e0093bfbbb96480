/* What diagnosis keeps about a tree. Only a root has one, and only while diagnosis is on. */
#ifndef INSPECT_OBSERVATION_H
#define INSPECT_OBSERVATION_H

#include "core/object.h"

struct observation {
    _Atomic(struct regulars *) regulars; /* the newest table of threads */
    struct statistics *statistics;       /* NULL unless they are on */
    _Atomic uint64_t serial;             /* given at the first long wait; addresses get reused */
    _Atomic uint32_t reported;           /* the mark of the last phase that was reported */
    _Atomic uint32_t readers;            /* reports on other trees that may look at this one */
};

/* A phase, in a word where zero means none. */
static inline uint32_t phase_mark(uint32_t phase)
{
    return phase + 1;
}

#endif
