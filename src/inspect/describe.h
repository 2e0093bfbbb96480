/* Finds who holds up a tree, and writes the lines that phaser_describe() and the watchdog share.
 * Each line but the first starts with a newline, and none ends with one, so a caller can add to it.
 *
 * Arrivals take no lock, so parties are not all read at one instant. The answer is exact once the
 * tree stands still, which is when it matters. Nothing here waits for another process. */
#ifndef INSPECT_DESCRIBE_H
#define INSPECT_DESCRIBE_H

#include "inspect/text.h"

struct absentee {
    enum {
        ABSENT_HANDLE,    /* has not signalled the phase */
        ABSENT_ANONYMOUS, /* `count` parties of one phaser */
        ABSENT_THREAD,    /* arrived anonymously at the phase before, and not at this one */
        ABSENT_LAGGARD    /* a waiter in an earlier phase, which max_lead makes signals wait for */
    } kind;
    const phaser_t *phaser;
    const struct slot *slot; /* of a handle */
    char name[PHASER_MAX_NAME + 1];
    unsigned count;
    bool is_new;    /* a handle that has never arrived, whose thread is only the one that joined */
    bool is_remote; /* a handle of another process, whose thread ids may clash with ours */
    int thread_id;  /* 0 if unknown */
    int process_id; /* 0 unless it is a handle of a shared phaser */
    uint32_t phase; /* the last that it arrived at; for a laggard, the next that it waits for */
};

/* Calls `function` for each absentee from `phase`. Needs the tree's lock. */
void absent_for_each(const phaser_t *root, uint32_t phase,
                     void (*function)(const struct absentee *absentee, void *context),
                     void *context);

/* Whether the phase lacks only the signal of the remote party. Needs the tree's lock. */
bool only_remote_is_absent(const phaser_t *root);

/* The first line. Returns the phase that it shows. */
uint32_t describe_phaser(struct text *text, const phaser_t *p);

void describe_absentee(struct text *text, const struct absentee *absentee);

/* The caller is in no RCU read section. */
size_t pending_notices(const phaser_t *root);

/* Adds nothing if there are none. */
void describe_notices(struct text *text, size_t notices);

#endif
