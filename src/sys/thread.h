/* Thread-local storage, thread ids, and hooks on the life of the process. Nothing runs when a
 * thread exits, so threads may outlive a copy of the library that has been unloaded. */
#ifndef SYS_THREAD_H
#define SYS_THREAD_H

#include <pthread.h>
#include <stdbool.h>

/* Declare with SYS_THREAD_LOCAL and reach only through sys_local(). They start zeroed.
 *
 * The user's code may move a fiber to another thread, and a compiler may keep a thread-local
 * address across a call. So no function uses sys_local() both before and after such code. */
#ifdef __GLIBC__
#define SYS_THREAD_LOCAL _Thread_local __attribute__((tls_model("initial-exec")))
#else
#define SYS_THREAD_LOCAL _Thread_local /* musl cannot dlopen() a library with that model */
#endif
#define sys_local(variable) (&(variable))

/* A zeroed one has not run. If fork() interrupts the function, the child runs it again. */
struct sys_once {
#ifdef __GLIBC__
    pthread_once_t control;
#else
    _Atomic int runner; /* the id of the process that is running it, or -1 once it has run */
#endif
};

void sys_once(struct sys_once *once, void (*function)(void));

/* The kernel's id of the calling thread. */
int sys_thread_id(void);

/* Marks a function that runs as the library is loaded, the lowest `order` first. Fork hooks are
 * added then, so that the program's own run outside them: those may call the library, or wait for a
 * thread that does. */
#define SYS_AT_LOAD(order) __attribute__((constructor(101 + (order))))

void sys_on_fork(void (*before)(void), void (*in_parent)(void), void (*in_child)(void));

#endif
