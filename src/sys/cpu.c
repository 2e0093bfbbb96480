#include "sys/cpu.h"

#include "sys/cgroup.h"

#include <errno.h>
#include <pthread.h>

enum { MOST_CPUS = 8192 }; /* the largest NR_CPUS that Linux can be built with */

unsigned sys_cpu_count(void)
{
    cpu_set_t mask[MOST_CPUS / CPU_SETSIZE];
    if (pthread_getaffinity_np(pthread_self(), sizeof mask, mask) != 0)
        return 1;
    return (unsigned)CPU_COUNT_S(sizeof mask, mask);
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
