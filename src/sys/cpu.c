#include "sys/cpu.h"

#include "sys/atomic.h"
#include "sys/cgroup.h"

#include <errno.h>
#include <pthread.h>

enum {
    MASK_WORDS = 8192 / __CHAR_BIT__ / sizeof(long)
}; /* for the most CPUs that Linux supports */

unsigned sys_cpu_count(void)
{
    static _Atomic unsigned long seen[MASK_WORDS];
    unsigned long mask[MASK_WORDS] = {0};
    pthread_getaffinity_np(pthread_self(), sizeof mask, (cpu_set_t *)mask);
    int count = 0;
    for (size_t i = 0; i < MASK_WORDS; i++) {
        if (mask[i])
            sys_or(&seen[i], mask[i], RELAXED);
        count += __builtin_popcountl(sys_load(&seen[i], RELAXED));
    }
    return (unsigned)count;
}

double sys_cpu_quota(void)
{
    int saved = errno;
    int cancel_state;
    pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &cancel_state);
    double quota = cgroup_cpu_quota("/proc/self/cgroup", "/sys/fs/cgroup");
    pthread_setcancelstate(cancel_state, NULL);
    errno = saved;
    return quota;
}
