/* Finding or making a segment, and putting a root on it. */
#ifndef SHARED_OPEN_H
#define SHARED_OPEN_H

#include "shared/segment.h"

/* What the caller asked for. */
struct open_request {
    const phaser_options_t *options;
    struct segment_config config; /* for a segment that it creates */
    unsigned parties;
    int64_t deadline_ns; /* for the segment's lock */
};

/* Neither a success nor an error: the name has changed hands, so start again with a new root. */
enum { OPEN_AGAIN = 1 };

/* Each takes a root that is new, and returns 0 or an error. Whatever it returns, the root can be
 * destroyed as any other. `name` has no slash, and `memory` is aligned. */
int shared_open(struct waiter *waiter, phaser_t *root, const char *name,
                const struct open_request *request);
int shared_place(struct waiter *waiter, phaser_t *root, void *memory,
                 const struct open_request *request);
int shared_attach(struct waiter *waiter, phaser_t *root, void *memory, size_t size,
                  const struct open_request *request);

/* Unlinks `name` if it is still this segment's. Under the lock, as is every removal by the library,
 * so that none takes the name of a successor. Returns false if that fails. */
bool shared_remove_name(const phaser_t *root, const char *name);

#endif
