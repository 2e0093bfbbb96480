#include "funnel.h"

#include "clock.h"

/* Short enough to sit through, for a program whose main thread will never come. */
#define LONGEST_ABSENCE_NS (5000 * MILLISECOND)
/* A waiter looks about once a millisecond. After a longer gap, the whole process may have been
 * suspended, which says nothing about its main thread. */
#define LONGEST_GAP_NS (100 * MILLISECOND)

static _Thread_local struct funnel *first;

void funnel_open(struct funnel *self, phaser_mpi_t *owner)
{
    self->owner = owner;
    self->main_thread = pthread_self();
    self->next = first;
    first = self;
}

void funnel_close(struct funnel *self)
{
    struct funnel **link = &first;
    while (*link && *link != self)
        link = &(*link)->next;
    if (*link)
        *link = self->next;
}

struct funnel *funnel_list(void)
{
    return first;
}

void funnel_note_need(struct funnel *self)
{
    if (atomic_load_explicit(&self->main_thread_will_wait, memory_order_relaxed) ||
        atomic_load_explicit(&self->main_thread_polls, memory_order_relaxed))
        return;
    int64_t last = atomic_load_explicit(&self->counted_until_ns, memory_order_relaxed);
    int64_t gap = now_ns() - last;
    if (gap >= MILLISECOND &&
        atomic_compare_exchange_strong_explicit(&self->counted_until_ns, &last, last + gap,
                                                memory_order_relaxed, memory_order_relaxed))
        atomic_fetch_add_explicit(&self->away_ns, gap < LONGEST_GAP_NS ? gap : LONGEST_GAP_NS,
                                  memory_order_relaxed);
}

int64_t funnel_time_left_ns(const struct funnel *self)
{
    return LONGEST_ABSENCE_NS - atomic_load_explicit(&self->away_ns, memory_order_relaxed);
}
