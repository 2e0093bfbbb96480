/* The barrier functions that this library hides, for the barriers that a phaser cannot serve. */
#ifndef PTHREAD_GLIBC_H
#define PTHREAD_GLIBC_H

#include <pthread.h>

struct glibc {
    int (*init)(pthread_barrier_t *, const pthread_barrierattr_t *, unsigned);
    int (*wait)(pthread_barrier_t *);
    int (*destroy)(pthread_barrier_t *);
};

const struct glibc *glibc(void);

/* Turns a barrier of ours, at which nobody has arrived, into one of glibc's. Other threads may be
 * reading its tag. */
void glibc_take_over(pthread_barrier_t *barrier, unsigned count);

#endif
