/* A census of the threads of this process that are blocked in a phaser.
 *
 * The visits can be read only under locks that must not be held while a tree is locked. So the
 * census copies them, and counts as a reader of each tree that it found, whose root then stays
 * allocated. Whoever frees a root first waits for its readers, with the tree unlocked. */
#ifndef INSPECT_CENSUS_H
#define INSPECT_CENSUS_H

#include "inspect/observation.h"

struct blocked {
    int thread_id;
    phaser_t *root;
    uint32_t phase;
    bool held_back;      /* by max_lead, and not waiting for the phase */
    const void *address; /* of the phaser that it called, which may have gone since */
    char name[PHASER_MAX_NAME + 1];

    /* Left zeroed, for the search for a cycle. */
    struct blocked *next_to_search;
    struct blocked *needed_by;
    bool reached;
    bool guessed;
    char party[PHASER_MAX_NAME + 1];
};

struct census {
    struct blocked *threads; /* by rising id */
    size_t count;
    size_t room;
};

/* Empty if there is no memory. The caller holds no tree's lock. */
struct census census_take(void);
void census_release(struct census *census);

/* NULL if that thread was not blocked. */
struct blocked *census_find(const struct census *census, int thread_id);

/* Nobody is inside the tree any more, and its lock is not held. */
void census_await_readers(struct observation *observation);

#endif
