/* liburcu's "bulletproof" flavour is the one that registers threads by itself. call_rcu() is not
 * used, because it starts a thread. */
#include "sys/rcu.h"

#include "sys/sanitizer.h"

#include <errno.h>
#include <pthread.h>
#include <urcu/urcu-bp.h>

static pthread_once_t fork_hooks_once = PTHREAD_ONCE_INIT;

static void add_fork_hooks(void)
{
    pthread_atfork(urcu_bp_before_fork, urcu_bp_after_fork_parent, urcu_bp_after_fork_child);
}

void sys_rcu_read_lock(void)
{
    pthread_once(&fork_hooks_once, add_fork_hooks);
    urcu_bp_read_lock();
}

void sys_rcu_read_unlock(void)
{
#ifdef __SANITIZE_THREAD__
    __tsan_release(&fork_hooks_once); /* liburcu has no annotations before 0.15 */
#endif
    urcu_bp_read_unlock();
}

void sys_rcu_synchronize(void)
{
    int saved = errno;
    int cancel_state;
    pthread_once(&fork_hooks_once, add_fork_hooks);
    pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &cancel_state); /* it may call poll() */
    urcu_bp_synchronize_rcu();
    pthread_setcancelstate(cancel_state, NULL);
#ifdef __SANITIZE_THREAD__
    __tsan_acquire(&fork_hooks_once);
#endif
    errno = saved;
}
