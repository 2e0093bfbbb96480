/* The monotonic clock. */
#ifndef SYS_CLOCK_H
#define SYS_CLOCK_H

#include <stdint.h>

#define MICROSECOND INT64_C(1000)
#define MILLISECOND INT64_C(1000000)
#define SECOND INT64_C(1000000000)
#define NEVER INT64_MAX

int64_t sys_now_ns(void);

static inline int64_t earlier_of(int64_t a, int64_t b)
{
    return a < b ? a : b;
}

/* Saturates at NEVER. */
static inline int64_t time_after(int64_t time, int64_t duration)
{
    return duration > NEVER - time ? NEVER : time + duration;
}

#endif
