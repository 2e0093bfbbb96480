#include "sys/thread.h"

#include <unistd.h>

static struct sys_once exit_key_once;
static pthread_key_t exit_key;
static bool have_exit_key;
static SYS_THREAD_LOCAL void (*exit_hook)(void);

void sys_once(struct sys_once *once, void (*function)(void))
{
    pthread_once(&once->control, function);
}

int sys_thread_id(void)
{
    return gettid();
}

static void run_exit_hook(void *unused)
{
    (void)unused;
    exit_hook();
}

static void make_exit_key(void)
{
    have_exit_key = pthread_key_create(&exit_key, run_exit_hook) == 0;
}

bool sys_on_thread_exit(void (*function)(void))
{
    sys_once(&exit_key_once, make_exit_key);
    exit_hook = function;
    return have_exit_key && pthread_setspecific(exit_key, &exit_key) == 0;
}

void sys_on_fork(void (*before)(void), void (*in_parent)(void), void (*in_child)(void))
{
    pthread_atfork(before, in_parent, in_child);
}
