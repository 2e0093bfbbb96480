/* The segment's lock. It guards opening, the lists of slots, names, and dealing with deaths. No
 * signal, departure or wait needs it, and a join has done with it before it holds up a phase. It
 * comes before the tree's own lock, which stays within the process.
 *
 * The word holds its holder's liveness token, and is taken over only when that process has ended. A
 * robust mutex names its holder by a thread id, which means nothing in another PID namespace. */
#ifndef SHARED_LOCK_H
#define SHARED_LOCK_H

#include "shared/attachment.h"

/* Returns 0, PHASER_TIMED_OUT, or an error of attachment_show_life(). */
int segment_lock(struct waiter *waiter, phaser_t *root, int64_t deadline_ns);
void segment_unlock(const phaser_t *root);

/* For assertions: whether this process holds it. */
static inline bool segment_is_locked(const phaser_t *root)
{
    uint64_t token = sys_load(&root->attachment->token, RELAXED);
    return token && sys_load(&segment_of(root)->lock, RELAXED) == token;
}

#endif
