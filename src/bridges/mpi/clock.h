#ifndef MPI_BRIDGE_CLOCK_H
#define MPI_BRIDGE_CLOCK_H

#include <stdint.h>
#include <time.h>

#define MICROSECOND INT64_C(1000)
#define MILLISECOND (1000 * MICROSECOND)
#define SECOND (1000 * MILLISECOND)

static inline int64_t read_clock_ns(clockid_t clock)
{
    struct timespec now;
    clock_gettime(clock, &now);
    return now.tv_sec * SECOND + now.tv_nsec;
}

static inline int64_t now_ns(void)
{
    return read_clock_ns(CLOCK_MONOTONIC);
}

#endif
