/* A mutex within one process, for bookkeeping off the path of a phase. A zeroed one is ready. */
#ifndef SYS_LOCK_H
#define SYS_LOCK_H

#include <pthread.h>
#include <stdbool.h>

struct sys_lock {
    pthread_mutex_t mutex;
    _Atomic pthread_t holder; /* for assertions */
};

void sys_lock(struct sys_lock *lock);
bool sys_try_lock(struct sys_lock *lock);
void sys_unlock(struct sys_lock *lock);

/* Whether nobody holds it. Takes it for a moment to find out. */
bool sys_lock_is_free(struct sys_lock *lock);

/* Whether the calling thread holds it. */
bool sys_lock_is_held(const struct sys_lock *lock);

#endif
