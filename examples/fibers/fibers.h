/* The least that runs fibers on a few threads. Any fiber library will do in its place. */
#ifndef FIBERS_FIBERS_H
#define FIBERS_FIBERS_H

/* Runs body(0, context) ... body(fibers - 1, context) on `threads` threads, to the end. Returns how
 * often a fiber resumed on another thread than the one that it had left. */
long run_fibers(int fibers, int threads, void (*body)(int index, void *context), void *context);

/* Lets the other fibers run. It may return on another thread, so a fiber must not hold a mutex or
 * the address of a thread-local across it. */
void fiber_yield(void);

#endif
