#include "sys/lock.h"

#include <errno.h>

void sys_lock_share(struct sys_lock *lock)
{
    pthread_mutexattr_t attributes;
    pthread_mutexattr_init(&attributes);
    pthread_mutexattr_setpshared(&attributes, PTHREAD_PROCESS_SHARED);
    pthread_mutexattr_setrobust(&attributes, PTHREAD_MUTEX_ROBUST);
    pthread_mutex_init(&lock->mutex, &attributes);
    pthread_mutexattr_destroy(&attributes);
}

bool sys_lock(struct sys_lock *lock)
{
    if (pthread_mutex_lock(&lock->mutex) != EOWNERDEAD)
        return false;
    pthread_mutex_consistent(&lock->mutex);
    return true;
}

void sys_unlock(struct sys_lock *lock)
{
    pthread_mutex_unlock(&lock->mutex);
}
