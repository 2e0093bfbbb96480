/* Every atomic access goes through these, so that tests can take over the schedule and the memory
 * model. There are no stand-alone fences: each ordering sits on the access that needs it. */
#ifndef SYS_ATOMIC_H
#define SYS_ATOMIC_H

#include <stdatomic.h>
#include <stdint.h>

#define RELAXED memory_order_relaxed
#define ACQUIRE memory_order_acquire
#define RELEASE memory_order_release
#define ACQ_REL memory_order_acq_rel
#define SEQ_CST memory_order_seq_cst

#define sys_load(word, order) atomic_load_explicit(word, order)
#define sys_store(word, value, order) atomic_store_explicit(word, value, order)
#define sys_swap(word, value, order) atomic_exchange_explicit(word, value, order)
#define sys_add(word, value, order) atomic_fetch_add_explicit(word, value, order)
#define sys_sub(word, value, order) atomic_fetch_sub_explicit(word, value, order)
#define sys_or(word, value, order) atomic_fetch_or_explicit(word, value, order)
#define sys_and(word, value, order) atomic_fetch_and_explicit(word, value, order)
#define sys_cas(word, seen, value, success, failure)                                               \
    atomic_compare_exchange_strong_explicit(word, seen, value, success, failure)

/* An ACQUIRE load that takes the line for writing, so that it and the CAS after it move the line
 * once. It is a CAS that changes nothing, which measures steadier than a prefetch. */
static inline uint64_t sys_load_for_update(_Atomic uint64_t *word)
{
    uint64_t seen = UINT64_MAX;
    sys_cas(word, &seen, UINT64_MAX, ACQUIRE, ACQUIRE);
    return seen;
}

#endif
