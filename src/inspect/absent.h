/* Finds who holds up a tree, in one pass over it under its lock.
 *
 * Arrivals take no lock, so the answer is a series of glances and not a snapshot. It is exact once
 * the tree stands still, which is when it matters. */
#ifndef INSPECT_ABSENT_H
#define INSPECT_ABSENT_H

#include "party/slot.h"

struct absentee {
    enum {
        ABSENT_HANDLE,    /* has not signalled the phase */
        ABSENT_ANONYMOUS, /* `count` parties of one phaser */
        ABSENT_THREAD,    /* arrived anonymously at the phase before, and not at this one */
        ABSENT_LAGGARD    /* a waiter in an earlier phase, which max_lead makes signals wait for */
    } kind;
    const phaser_t *phaser;
    const char *name; /* never NULL */
    unsigned count;
    bool is_new;    /* a handle that has never arrived, whose thread is only the one that joined */
    int thread_id;  /* 0 if unknown */
    int process_id; /* 0 unless it is a handle of a shared phaser */
    uint32_t phase; /* the last that it arrived at; for a laggard, the next that it waits for */
};

/* Calls `function` for each absentee from `phase`. Needs the tree's lock. */
void absent_for_each(const phaser_t *root, uint32_t phase,
                     void (*function)(const struct absentee *absentee, void *context),
                     void *context);

#endif
