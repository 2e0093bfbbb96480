/* Thread-local storage, and hooks on the life of threads and of the process. */
#ifndef SYS_THREAD_H
#define SYS_THREAD_H

#include <pthread.h>
#include <stdbool.h>

/* Declare with SYS_THREAD_LOCAL and reach only through sys_local(). They start zeroed. The fast TLS
 * model draws on a small reserve when the library is loaded by dlopen, so keep them few. */
#define SYS_THREAD_LOCAL _Thread_local __attribute__((tls_model("initial-exec")))
#define sys_local(variable) (&(variable))

/* A zeroed one has not run. */
struct sys_once {
    pthread_once_t control;
};

void sys_once(struct sys_once *once, void (*function)(void));

/* The kernel's id of the calling thread. */
int sys_thread_id(void);

/* Has the calling thread run `function` as it exits. A thread has one such hook. Returns false if
 * that cannot be arranged. */
bool sys_on_thread_exit(void (*function)(void));

void sys_on_fork(void (*before)(void), void (*in_parent)(void), void (*in_child)(void));

#endif
