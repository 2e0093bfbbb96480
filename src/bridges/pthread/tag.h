/* The tag, which is all that a pthread_barrier_t of ours holds: a signature and the count.
 *
 * It lies over glibc's count and its futex flag, which is 0 or 128 and never changes. So no
 * barrier of glibc's carries the signature, and whoever initialises one wipes out an old tag. */
#ifndef PTHREAD_TAG_H
#define PTHREAD_TAG_H

#include <phaser/core.h>

#include <pthread.h>
#include <stdatomic.h>

#define TAG_SIGNATURE UINT64_C(0xb7e1516228ae0000) /* the low 16 bits are the count's */

enum { TAG_WORD = 1, BARRIER_WORDS = sizeof(pthread_barrier_t) / sizeof(uint64_t) };

_Static_assert(_Alignof(pthread_barrier_t) >= _Alignof(_Atomic uint64_t), "needs a 64-bit ABI");
_Static_assert(PHASER_MAX_PARTIES <= UINT16_MAX, "the count must fit beside the signature");

static inline _Atomic uint64_t *barrier_words(pthread_barrier_t *barrier)
{
    return (_Atomic uint64_t *)(void *)barrier;
}

static inline void tag_write(pthread_barrier_t *barrier, unsigned count)
{
    /* Relaxed: the program has yet to share the barrier. */
    atomic_store_explicit(&barrier_words(barrier)[TAG_WORD], TAG_SIGNATURE | count,
                          memory_order_relaxed);
}

/* The barrier's count, or 0 if it is glibc's. */
static inline unsigned tag_count(pthread_barrier_t *barrier)
{
    /* Pairs with the release in glibc_take_over(), and shows the barrier that it wrote. */
    uint64_t tag = atomic_load_explicit(&barrier_words(barrier)[TAG_WORD], memory_order_acquire);
    tag ^= TAG_SIGNATURE;
    return tag <= UINT16_MAX ? (unsigned)tag : 0;
}

#endif
