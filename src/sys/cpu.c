#include "sys/cpu.h"

#include "sys/atomic.h"
#include "sys/cgroup.h"
#include "sys/sanitizer.h"

#include <errno.h>
#include <pthread.h>

enum {
    MASK_WORDS = 8192 / __CHAR_BIT__ / sizeof(long)
}; /* for the most CPUs that Linux supports */

static _Atomic unsigned cpus_seen; /* RELAXED, like the masks: a hint */

void sys_cpu_note_thread(void)
{
    static _Atomic unsigned long seen[MASK_WORDS];
    unsigned long mask[MASK_WORDS] = {0};
    pthread_getaffinity_np(pthread_self(), sizeof mask, (cpu_set_t *)mask);
    for (size_t i = 0; i < MASK_WORDS; i++) {
        if (mask[i] & ~sys_load(&seen[i], RELAXED)) {
            unsigned long added = mask[i] & ~sys_or(&seen[i], mask[i], RELAXED);
            sys_add(&cpus_seen, (unsigned)__builtin_popcountl(added), RELAXED);
        }
    }
}

unsigned sys_cpu_count(void)
{
    return sys_load(&cpus_seen, RELAXED);
}

double sys_cpu_quota(void)
{
    int saved = errno;
    int cancel_state;
    pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &cancel_state);
    sanitizer_look_away(); /* it sees the static buffers written, and not what orders readers */
    double quota = cgroup_cpu_quota("/proc/self/cgroup", "/sys/fs/cgroup");
    sanitizer_look_back();
    pthread_setcancelstate(cancel_state, NULL);
    errno = saved;
    return quota;
}
