/* The drop-in's functions, taken straight from the library. A sanitizer's own wrappers would add
 * synchronisation, and touch the barrier after a wait. */
#ifndef TESTS_PTHREAD_DROPIN_H
#define TESTS_PTHREAD_DROPIN_H

#include "support/test.h"

#include <stdatomic.h>
#include <stdbool.h>

struct barrier_calls {
    int (*init)(pthread_barrier_t *, const pthread_barrierattr_t *, unsigned);
    int (*wait)(pthread_barrier_t *);
    int (*destroy)(pthread_barrier_t *);
};

extern struct barrier_calls dropin;
extern struct barrier_calls libc;

/* What the drop-in has asked of libphaser. */
extern _Atomic int phasers_made;
extern _Atomic int phasers_alive;
extern _Atomic int creations_to_refuse; /* for lack of memory */
extern void (*before_creation)(void);

/* How many threads have arrived at the phaser that was made last. */
int arrived_at_latest_phaser(void);

/* Waits. Returns whether this was the serial thread, and aborts on any other result. */
bool wait_is_serial(pthread_barrier_t *barrier);

/* Runs `threads` threads through `rounds` rounds, checking order and the serial thread. */
void check_rounds(pthread_barrier_t *barrier, int threads, int rounds);

#endif
