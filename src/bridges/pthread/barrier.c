/* pthread_barrier_init, _wait and _destroy on phasers.
 *
 * A barrier owns nothing: it stores its count (tag.h), and a wait finds a phaser by its address
 * (cache.h, table.h). So a barrier that is never destroyed leaves nothing behind. A thread never
 * touches the barrier after it has arrived, so destroy need not wait. */
#include "cache.h"
#include "glibc.h"
#include "tag.h"

#include <stdatomic.h>

/* Exports `ours` as `name`, under the versions from before and after libpthread joined libc. */
/* NOLINTBEGIN(bugprone-macro-parentheses): `ours` is a name being declared */
#define REPLACE(name, ours)                                                                        \
    __attribute__((visibility("default"))) __typeof__(name) ours;                                  \
    __attribute__((visibility("default"), alias(#ours))) __typeof__(name) ours##_base;             \
    __asm__(".symver " #ours "," #name "@@GLIBC_2.34");                                            \
    __asm__(".symver " #ours "_base," #name "@" GLIBC_BASE)
/* NOLINTEND(bugprone-macro-parentheses) */

REPLACE(pthread_barrier_init, barrier_init);
REPLACE(pthread_barrier_wait, barrier_wait);
REPLACE(pthread_barrier_destroy, barrier_destroy);

/* Between rounds all phasers of one count are alike, so a barrier that is initialised again carries
 * on with the old one, even while threads are still leaving it. Not so if a round was cut short. */
static void retire_unfinished_round(pthread_barrier_t *barrier, unsigned count)
{
    struct entry *entry = cache_get(barrier, count, TABLE_FIND);
    if (entry && (entry_is_abandoned(entry) || CORE(phaser_arrived_parties)(entry->phaser) != 0))
        table_retire(entry);
}

int barrier_init(pthread_barrier_t *restrict barrier,
                 const pthread_barrierattr_t *restrict attributes, unsigned count)
{
    int sharing = PTHREAD_PROCESS_PRIVATE;
    if (attributes)
        pthread_barrierattr_getpshared(attributes, &sharing);
    if (sharing != PTHREAD_PROCESS_PRIVATE || count == 0 || count > PHASER_MAX_PARTIES)
        return glibc()->init(barrier, attributes, count);
    retire_unfinished_round(barrier, count);
    tag_write(barrier, count);
    return 0;
}

/* Relaxed: every thread stores the same value, and it publishes nothing. */
static _Atomic enum { OFF, ON, NOT_ASKED } diagnosis = NOT_ASKED;

static void pass_on_site(const void *site)
{
    phaser_diagnosis_t asked;
    if (atomic_load_explicit(&diagnosis, memory_order_relaxed) == NOT_ASKED &&
        CORE(phaser_diagnosis)(&asked) == 0)
        atomic_store_explicit(&diagnosis, asked.is_on ? ON : OFF, memory_order_relaxed);
    CORE(phaser_set_call_site)(site);
}

int barrier_wait(pthread_barrier_t *barrier)
{
    unsigned count = tag_count(barrier);
    struct entry *entry = count ? cache_get(barrier, count, TABLE_CREATE) : NULL;
    if (!entry)
        return glibc()->wait(barrier);
    /* This cannot fail. Nothing terminates the phaser, and without a callback the last arrival
     * opens the next phase in the same write, so threads beyond the count always find a place. */
    bool elected;
    if (atomic_load_explicit(&diagnosis, memory_order_relaxed) != OFF)
        pass_on_site(__builtin_return_address(0));
    cache.waiting_in = entry;
    CORE(phaser_arrive_and_elect)(entry->phaser, &elected);
    cache.waiting_in = NULL;
    return elected ? PTHREAD_BARRIER_SERIAL_THREAD : 0;
}

int barrier_destroy(pthread_barrier_t *barrier)
{
    return tag_count(barrier) ? 0 : glibc()->destroy(barrier);
}
