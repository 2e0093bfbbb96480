/* Below MPI_THREAD_SERIALIZED only the main thread calls MPI, so the other threads' waits depend on
 * its calls. It serves all its phasers whenever it waits on one. A wait without a limit is refused
 * once the main thread has stayed away for long from an exchange that needs it, unless it has shown
 * that it will come. */
#ifndef MPI_BRIDGE_FUNNEL_H
#define MPI_BRIDGE_FUNNEL_H

#include <phaser/mpi.h>

#include <pthread.h>
#include <stdatomic.h>

/* Zeroed, it lets every thread call MPI. The atomics are relaxed: they only decide when a wait
 * gives up, and publish nothing. */
struct funnel {
    phaser_mpi_t *owner;
    pthread_t main_thread;
    struct funnel *next;     /* of the main thread's */
    _Atomic int64_t away_ns; /* for which the main thread has been needed since its last call */
    _Atomic int64_t counted_until_ns;
    _Atomic bool main_thread_will_wait; /* it has signalled this phase */
    _Atomic bool main_thread_polls;     /* it has called phaser_mpi_progress() */
};

/* The main thread calls these. Closing a zeroed funnel does nothing. */
void funnel_open(struct funnel *self, phaser_mpi_t *owner);
void funnel_close(struct funnel *self);

/* The first of the funnels whose main thread is the caller, or NULL. */
struct funnel *funnel_list(void);

static inline bool funnel_is_open(const struct funnel *self)
{
    return self->owner;
}

/* Whether the calling thread may call MPI. For the main thread, asking shows that it is there. */
static inline bool funnel_admits(struct funnel *self)
{
    if (!funnel_is_open(self))
        return true;
    if (!pthread_equal(pthread_self(), self->main_thread))
        return false;
    if (atomic_load_explicit(&self->away_ns, memory_order_relaxed) != 0)
        atomic_store_explicit(&self->away_ns, 0, memory_order_relaxed);
    return true;
}

/* Follows a party's signal, and with false its wait or its departure. */
static inline void funnel_note_signal(struct funnel *self, bool will_wait)
{
    if (funnel_is_open(self) && funnel_admits(self))
        atomic_store_explicit(&self->main_thread_will_wait, will_wait, memory_order_relaxed);
}

/* Another thread calls this all the time that it waits for an exchange. */
void funnel_note_need(struct funnel *self);

/* How much longer such a thread should wait. It may be zero or less. */
int64_t funnel_time_left_ns(const struct funnel *self);

#endif
