/* pthread_barrier_init, _wait and _destroy on phasers.
 *
 * A barrier owns nothing: it holds its count (mark.h), and a wait finds a phaser by its address
 * (held.h, table.h). Between rounds all phasers of one count are alike, so a barrier that is
 * initialised again carries on with the old one, and one that is never destroyed leaves nothing
 * behind. A thread never touches the barrier after it has arrived, so destroy need not wait. */
#include "glibc.h"
#include "held.h"
#include "mark.h"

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

int barrier_init(pthread_barrier_t *restrict barrier,
                 const pthread_barrierattr_t *restrict attributes, unsigned count)
{
    int sharing = PTHREAD_PROCESS_PRIVATE;
    if (attributes)
        pthread_barrierattr_getpshared(attributes, &sharing);
    if (sharing != PTHREAD_PROCESS_PRIVATE || count == 0 || count > PHASER_MAX_PARTIES)
        return glibc()->init(barrier, attributes, count);
    mark_as_ours(barrier, count);
    return 0;
}

int barrier_wait(pthread_barrier_t *barrier)
{
    unsigned count = marked_count(barrier);
    const struct entry *entry = count ? held_entry(barrier, count) : NULL;
    if (!entry)
        return glibc()->wait(barrier);
    /* This cannot fail. Nothing terminates the phaser, and without a callback the last arrival
     * opens the next phase in the same write, so threads beyond the count always find a place. */
    bool elected;
    phaser_arrive_and_elect(entry->phaser, &elected);
    return elected ? PTHREAD_BARRIER_SERIAL_THREAD : 0;
}

int barrier_destroy(pthread_barrier_t *barrier)
{
    return marked_count(barrier) ? 0 : glibc()->destroy(barrier);
}
