#include "sys/thread.h"

#include <sys/syscall.h>
#include <unistd.h>

void sys_once(struct sys_once *once, void (*function)(void))
{
    pthread_once(&once->control, function);
}

int sys_thread_id(void)
{
    return (int)syscall(SYS_gettid); /* glibc has gettid() from 2.30 */
}

void sys_on_fork(void (*before)(void), void (*in_parent)(void), void (*in_child)(void))
{
    pthread_atfork(before, in_parent, in_child);
}
