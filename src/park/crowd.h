/* When the waiters of a crowded team should sleep instead of yielding.
 *
 * A yield is the cheapest way to pass a CPU on. But the kernel moves a thread mostly as it wakes,
 * and to a CPU that is idle, so a team that only yields and spins keeps a bad placement. A yield
 * also gives a busy foreign task a whole time slice. So the team sleeps for a while after either of
 * those has cost it more than sleeping would. Every atomic here is a RELAXED hint. */
#ifndef PARK_CROWD_H
#define PARK_CROWD_H

#include "park/cpu_load.h"

struct policy;

enum crowd_advice {
    CROWD_YIELD, /* spin or yield, as the CPU's tally asks */
    CROWD_SPIN,  /* do not yield */
    CROWD_SLEEP,
    CROWD_SLEEP_FOR_PROXY /* and let the last to arrive on this CPU wake it */
};

/* For each turn of a wait that has been awake for `spent_ns`, and finds `here` on its CPU. */
enum crowd_advice crowd_advise(struct policy *policy, enum cpu_load here, int64_t now_ns,
                               int64_t spent_ns);

/* Follows a sleep that left its CPU idle until the phase ended on `waker_cpu`. */
void crowd_note_idle(const struct policy *policy, unsigned waker_cpu);

/* Follows a yield. */
void crowd_end_yield(const struct policy *policy);

#endif
