/* liburcu's "bulletproof" flavour is the one that registers threads by itself. call_rcu() is not
 * used, because it starts a thread.
 *
 * A guest cannot always call it. It aborts if it cannot map memory to register a thread. Its state
 * survives fork() only through handlers that must run exactly once, and the program or another copy
 * of this library may be running them. And a grace period also waits for the program's own readers.
 * So read sections are counted: with none there is nothing to wait for, and with one that liburcu
 * does not know of, the grace period is put off. */
#include "sys/rcu.h"

#include "sys/atomic.h"

#include <errno.h>
#include <pthread.h>
#include <sys/mman.h>
#include <urcu/urcu-bp.h>

#define KNOWN_READER UINT64_C(1)
#define UNKNOWN_READER (UINT64_C(1) << 32)

enum { REGISTRY_BYTES = 1 << 20 }; /* as much as liburcu maps at once for 8,000 threads */

/* Each access is an ACQ_REL update. So a section that begins later sees what has been unlinked, and
 * one that has ended is done with it. */
static _Atomic uint64_t readers;
static bool forked;

/* NULL in the pthread drop-in's copy of this file, unless the process has liburcu anyway. Volatile,
 * because the reference is made weak only after compilation. */
static void (*const volatile linked_liburcu)(void) = urcu_bp_read_lock;

static bool can_use_liburcu(void)
{
    if (forked || !linked_liburcu)
        return false;
    int saved = errno;
    void *room =
        mmap(NULL, REGISTRY_BYTES, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    errno = saved;
    return room != MAP_FAILED && munmap(room, REGISTRY_BYTES) == 0;
}

bool sys_rcu_read_lock(void)
{
    bool known = can_use_liburcu();
    if (known)
        urcu_bp_read_lock();
    sys_add(&readers, known ? KNOWN_READER : UNKNOWN_READER, ACQ_REL);
    return known;
}

void sys_rcu_read_unlock(bool token)
{
    sys_sub(&readers, token ? KNOWN_READER : UNKNOWN_READER, ACQ_REL);
    if (token)
        urcu_bp_read_unlock();
}

bool sys_rcu_synchronize(void)
{
    uint64_t now = sys_add(&readers, 0, ACQ_REL);
    if (now == 0)
        return true;
    if (now >= UNKNOWN_READER || !can_use_liburcu() || urcu_bp_read_ongoing())
        return false;
    int saved = errno;
    int cancel_state;
    pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &cancel_state); /* it may call poll() */
    urcu_bp_synchronize_rcu();
    pthread_setcancelstate(cancel_state, NULL);
    errno = saved;
    sys_add(&readers, 0,
            ACQ_REL); /* shows the order to ThreadSanitizer, as liburcu 0.13 does not */
    return true;
}

void sys_rcu_after_fork(void)
{
    forked = true;
    sys_store(&readers, 0, RELAXED); /* the child has one thread */
}
