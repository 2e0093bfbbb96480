/* liburcu's "bulletproof" flavour is the one that registers threads by itself. call_rcu() is not
 * used, because it starts a thread.
 *
 * There are two times when a guest cannot use it, and readers then take a plain lock:
 * - It aborts if it cannot map memory to register a thread.
 * - Its state survives fork() only through handlers that must run exactly once, and the program or
 *   another copy of this library may be running them. */
#include "sys/rcu.h"

#include "sys/sanitizer.h"

#include <errno.h>
#include <pthread.h>
#include <sys/mman.h>
#include <urcu/urcu-bp.h>

enum { REGISTRY_BYTES = 1 << 20 }; /* as much as liburcu maps at once for 8,000 threads */

static pthread_rwlock_t other_readers = PTHREAD_RWLOCK_INITIALIZER;
static bool forked;

static bool can_register(void)
{
    int saved = errno;
    void *room =
        mmap(NULL, REGISTRY_BYTES, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    errno = saved;
    return room != MAP_FAILED && munmap(room, REGISTRY_BYTES) == 0;
}

bool sys_rcu_read_lock(void)
{
    bool uses_liburcu = !forked && can_register();
    if (uses_liburcu)
        urcu_bp_read_lock();
    else
        pthread_rwlock_rdlock(&other_readers);
    return uses_liburcu;
}

void sys_rcu_read_unlock(bool token)
{
#ifdef __SANITIZE_THREAD__
    __tsan_release(&forked); /* liburcu has no annotations before 0.15 */
#endif
    if (token)
        urcu_bp_read_unlock();
    else
        pthread_rwlock_unlock(&other_readers);
}

bool sys_rcu_synchronize(void)
{
    if (!forked) {
        if (!can_register() || urcu_bp_read_ongoing())
            return false;
        int saved = errno;
        int cancel_state;
        pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &cancel_state); /* it may call poll() */
        urcu_bp_synchronize_rcu();
        pthread_setcancelstate(cancel_state, NULL);
        errno = saved;
    }
    pthread_rwlock_wrlock(&other_readers);
    pthread_rwlock_unlock(&other_readers);
#ifdef __SANITIZE_THREAD__
    __tsan_acquire(&forked);
#endif
    return true;
}

void sys_rcu_after_fork(void)
{
    forked = true;
    other_readers = (pthread_rwlock_t)PTHREAD_RWLOCK_INITIALIZER;
}
