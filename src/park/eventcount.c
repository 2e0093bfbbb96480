/* Waking many sleepers. The kernel takes a microsecond or more for each, on the caller's CPU. So on
 * a large machine the waker goes a few at a time, and those whom it has woken do the same until it
 * has finished. Nothing depends on them: the waker goes on until it finds nobody left. */
#include "park/eventcount.h"

#include "park/cpu_load.h"

#include <limits.h>

/* Returns whether some may be left. The rounds are bounded because sleepers of a later phase can
 * keep coming back. */
static bool wake_batches(struct eventcount *event, uint32_t groups, bool is_helper)
{
    int batch = few_cpus > 0 ? (int)few_cpus : 1;
    for (unsigned round = 0; round < sys_cpu_count(); round++) {
        if ((is_helper && !sys_load(&event->waking, RELAXED)) ||
            sys_futex_wake(&event->word, groups, batch, event->is_mapped) < batch)
            return false;
        if (!is_helper && round == 0)
            sys_store(&event->waking, groups, RELAXED);
    }
    return true;
}

void eventcount_wake_groups(struct eventcount *event, uint32_t groups)
{
    if (sys_cpu_count() <= few_cpus || wake_batches(event, groups, false))
        sys_futex_wake(&event->word, groups, INT_MAX, event->is_mapped);
    if (sys_load(&event->waking, RELAXED))
        sys_store(&event->waking, 0, RELAXED);
}

void eventcount_help_to_wake(struct eventcount *event, uint32_t groups)
{
    wake_batches(event, groups, true);
}
