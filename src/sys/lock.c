/* RELAXED: a thread only asks whether the holder is itself. */
#include "sys/lock.h"

#include "sys/atomic.h"

void sys_lock(struct sys_lock *lock)
{
    pthread_mutex_lock(&lock->mutex);
    sys_store(&lock->holder, pthread_self(), RELAXED);
}

bool sys_try_lock(struct sys_lock *lock)
{
    bool is_ours = pthread_mutex_trylock(&lock->mutex) == 0;
    if (is_ours)
        sys_store(&lock->holder, pthread_self(), RELAXED);
    return is_ours;
}

void sys_unlock(struct sys_lock *lock)
{
    sys_store(&lock->holder, 0, RELAXED);
    pthread_mutex_unlock(&lock->mutex);
}

bool sys_lock_is_free(struct sys_lock *lock)
{
    return pthread_mutex_trylock(&lock->mutex) == 0 && pthread_mutex_unlock(&lock->mutex) == 0;
}

bool sys_lock_is_held(const struct sys_lock *lock)
{
    return pthread_equal(sys_load(&lock->holder, RELAXED), pthread_self());
}
