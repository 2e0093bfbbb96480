#include "sys/thread.h"

#include "sys/atomic.h"
#include "sys/clock.h"
#include "sys/futex.h"

#include <sys/syscall.h>
#include <unistd.h>

#ifdef __GLIBC__
void sys_once(struct sys_once *once, void (*function)(void))
{
    pthread_once(&once->control, function);
}
#else
/* In a child, musl's pthread_once() would wait for ever for a thread of the parent. */
void sys_once(struct sys_once *once, void (*function)(void))
{
    enum { DONE = -1, NAP_NS = 50000 };
    int runner;
    while ((runner = sys_load(&once->runner, ACQUIRE)) != DONE) { /* pairs with the store below */
        int self = getpid();
        if (runner == self) {
            sys_nap(sys_now_ns() + NAP_NS);
        } else if (sys_cas(&once->runner, &runner, self, RELAXED, RELAXED)) {
            function();
            sys_store(&once->runner, DONE, RELEASE); /* publishes what it wrote */
        }
    }
}
#endif

int sys_thread_id(void)
{
    return (int)syscall(SYS_gettid); /* glibc has gettid() from 2.30 */
}

void sys_on_fork(void (*before)(void), void (*in_parent)(void), void (*in_child)(void))
{
    pthread_atfork(before, in_parent, in_child);
}
