#include "sys/thread.h"

#include <unistd.h>

void sys_once(struct sys_once *once, void (*function)(void))
{
    pthread_once(&once->control, function);
}

int sys_thread_id(void)
{
    return gettid();
}

void sys_on_fork(void (*before)(void), void (*in_parent)(void), void (*in_child)(void))
{
    pthread_atfork(before, in_parent, in_child);
}
