/* What the OpenMP drop-in's team takes from the C library, on the model's heap and clock. */
#include "machine/machine.h"

#include <time.h>

void *model_calloc(size_t count, size_t size);
int model_clock_gettime(clockid_t clock, struct timespec *out);

void *model_calloc(size_t count, size_t size)
{
    return sys_alloc(count * size, 1);
}

int model_clock_gettime(clockid_t clock, struct timespec *out)
{
    (void)clock;
    int64_t now = sys_now_ns();
    *out = (struct timespec){now / SECOND, now % SECOND};
    return 0;
}
