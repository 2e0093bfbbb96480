#include "field/spy.h"

#include "sys/cgroup.h"
#include "sys/clock.h"
#include "sys/cpu.h"
#include "sys/futex.h"
#include "sys/memory.h"

#include <errno.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>

enum { SIMULATED_CPUS = 64 };

static _Thread_local struct spy *self;
static _Atomic long live_blocks, bytes_requested; /* relaxed, so that they hide no race */
static const char *mock_cgroups = "/nonexistent";

/* NOLINTBEGIN(bugprone-reserved-identifier): the linker's names */
#define WRAPS(name) __typeof__(name) __real_##name, __wrap_##name
WRAPS(posix_memalign);
WRAPS(sys_free);
WRAPS(sys_futex_wait);
WRAPS(sys_futex_wake);
WRAPS(sys_nap);
WRAPS(sched_yield);
WRAPS(sched_getcpu);
WRAPS(sys_cpu_count);
WRAPS(sys_now_ns);
WRAPS(cgroup_cpu_quota);

int __wrap_posix_memalign(void **memory, size_t alignment, size_t size)
{
    int number = self ? ++self->allocations : 0;
    if (number && number >= self->first_failure && number <= self->last_failure)
        return ENOMEM;
    atomic_fetch_add_explicit(&live_blocks, 1, memory_order_relaxed);
    atomic_fetch_add_explicit(&bytes_requested, (long)size, memory_order_relaxed);
    return __real_posix_memalign(memory, alignment, size);
}

void __wrap_sys_free(void *memory)
{
    atomic_fetch_sub_explicit(&live_blocks, memory != NULL, memory_order_relaxed);
    __real_sys_free(memory);
}

static void pass(enum spy_hold point)
{
    while (self && self->hold == point) {
        self->held = true;
        __real_sched_yield();
    }
}

void __wrap_sys_futex_wait(_Atomic uint32_t *word, uint32_t expected, uint32_t groups,
                           int64_t deadline_ns, bool shared)
{
    if (self) {
        if (deadline_ns != NEVER && deadline_ns > self->latest_deadline_ns)
            self->latest_deadline_ns = deadline_ns;
        self->sleeps++;
    }
    pass(HOLD_BEFORE_SLEEP);
    __real_sys_futex_wait(word, expected, groups, deadline_ns, shared);
    pass(HOLD_AFTER_SLEEP);
}

void __wrap_sys_nap(int64_t deadline_ns)
{
    if (self)
        self->sleeps++;
    __real_sys_nap(deadline_ns);
}

int __wrap_sys_futex_wake(_Atomic uint32_t *word, uint32_t groups, int most, bool shared)
{
    if (self)
        self->wakes++;
    return __real_sys_futex_wake(word, groups, most, shared);
}

int __wrap_sched_yield(void)
{
    if (self)
        self->yields++;
    return __real_sched_yield();
}

int __wrap_sched_getcpu(void)
{
    return self && self->simulated ? (int)self->cpu : __real_sched_getcpu();
}

unsigned __wrap_sys_cpu_count(void)
{
    return self && self->simulated ? SIMULATED_CPUS : __real_sys_cpu_count();
}

int64_t __wrap_sys_now_ns(void)
{
    return self && self->simulated ? SECOND + ++self->awake_us * MICROSECOND : __real_sys_now_ns();
}

double __wrap_cgroup_cpu_quota(const char *membership, const char *mount)
{
    (void)membership, (void)mount;
    char path[PATH_MAX];
    (void)snprintf(path, sizeof path, "%s/membership", mock_cgroups);
    return __real_cgroup_cpu_quota(path, mock_cgroups);
}
/* NOLINTEND(bugprone-reserved-identifier) */

void spy_on(struct spy *spy)
{
    self = spy;
}

long spy_live_blocks(void)
{
    return atomic_load_explicit(&live_blocks, memory_order_relaxed);
}

long spy_bytes_requested(void)
{
    return atomic_load_explicit(&bytes_requested, memory_order_relaxed);
}

void spy_mock_cgroups(const char *folder)
{
    mock_cgroups = folder;
}
