/* A mutex, for bookkeeping off the path of a phase. A zeroed one is ready for use in one process.
 */
#ifndef SYS_LOCK_H
#define SYS_LOCK_H

#include <pthread.h>
#include <stdbool.h>

struct sys_lock {
    pthread_mutex_t mutex;
};

/* Makes the lock work between processes, and survive the death of its holder. */
void sys_lock_share(struct sys_lock *lock);

/* Returns true if the last holder died with it, so that what it guards may be half changed. */
bool sys_lock(struct sys_lock *lock);
void sys_unlock(struct sys_lock *lock);

#endif
