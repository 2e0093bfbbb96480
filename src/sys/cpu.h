/* The processor that a thread runs on, and how many it may use. */
#ifndef SYS_CPU_H
#define SYS_CPU_H

#include <sched.h>

/* A memory read on current glibc. The answer may be stale by the time it is used. */
static inline unsigned sys_cpu_current(void)
{
    return (unsigned)sched_getcpu();
}

static inline void sys_cpu_yield(void)
{
    sched_yield();
}

/* One short pause in a spin. */
static inline void sys_cpu_relax(void)
{
#if defined(__x86_64__)
    __builtin_ia32_pause();
#elif defined(__aarch64__)
    __asm__ volatile("isb"); /* most cores run `yield` as a no-op */
#endif
}

/* Start to fetch a line, to read or to write. Any address is safe. */
static inline void sys_cpu_prefetch(const void *address)
{
    __builtin_prefetch(address);
}

static inline void sys_cpu_prefetch_to_write(const void *address)
{
#if defined(__x86_64__)
    __asm__ volatile("prefetchw (%0)" : : "r"(address)); /* the builtin needs -mprfchw */
#else
    __builtin_prefetch(address, 1);
#endif
}

/* The number of CPUs in the affinity masks of all noted threads, since each may be pinned to one.
 */
void sys_cpu_note_thread(void);
unsigned sys_cpu_count(void);

/* The CPU time that the process's cgroups allow, in CPUs; infinity if they set no quota. One
 * thread at a time may ask. */
double sys_cpu_quota(void);

#endif
