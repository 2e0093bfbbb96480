/* Decides whether a waiter spins, yields or sleeps next.
 *
 * It gives way while a party is due on its CPU, spins while its budget lasts, and then sleeps. Each
 * thread's budget follows what its own waits have shown. Spins and yields are bounded, so every
 * wait ends in a sleep. Nothing here affects correctness. */
#ifndef WAIT_PACE_H
#define WAIT_PACE_H

#include "sys/clock.h"
#include "wait/crowd.h"
#include "wait/gate.h"

#include <phaser/core.h>

/* How the waiters of one phaser behave. */
struct wait_style {
    struct crowd crowd;
    phaser_wait_policy_t policy;
    bool shared; /* other processes wake these waiters */
    int64_t spin_ns;
    bool (*progress)(void *context);
    void *context;
};

/* In order of cost. */
enum step { STEP_NONE, STEP_SPIN, STEP_YIELD, STEP_SLEEP };

/* The state of one wait. Starts zeroed, but for the first three. */
struct pace {
    const struct wait_style *style;
    uint32_t phase;
    unsigned parties;
    unsigned cpu;
    unsigned yields;
    bool mixed;       /* other threads have lately waited on its CPU */
    bool others_here; /* it shares its CPU with parties that have arrived */
    bool gave_way;    /* it slept to make way for a party */
    bool ran_out;     /* it slept because its budget was spent */
    int64_t started_ns;
    int64_t slept_at_ns;
};

/* A root's style, or with `parent` a child's: the options over the parent's or the environment. */
struct wait_style wait_style_from(const phaser_options_t *options, const struct wait_style *parent);

/* The first step in the two plainest cases, which a hot caller may take ahead of the wait loop: a
 * spin for a party with a CPU of its own, or a yield to a party that is due. A yield is also taken.
 * STEP_NONE in any other case. */
ALWAYS_INLINE enum step pace_first_step(const struct wait_style *style, uint32_t phase)
{
    if (unlikely(style->policy == PHASER_POLICY_PASSIVE || style->progress))
        return STEP_NONE;
    unsigned cpu = sys_cpu_current();
    enum crowding here = crowd_on(&style->crowd, cpu, phase);
    if (likely(here == CROWD_ALONE && crowd_is_resident(&style->crowd, cpu)))
        return STEP_SPIN;
    if (here != CROWD_DUE)
        return STEP_NONE;
    crowd_note_wait(&style->crowd, cpu);
    return crowd_yield(&style->crowd, cpu, sys_now_ns()) ? STEP_YIELD : STEP_NONE;
}

/* True if the wait may open with a short spin, before it reads any clock. */
bool pace_opens_with_spin(struct pace *pace);

/* Chooses the next step. A yield is also taken. */
enum step pace_next(struct pace *pace, int64_t now_ns);

/* Starts the budget afresh, after the waiter did useful work. */
void pace_restart(struct pace *pace);

/* Learns from a wait that was satisfied. */
void pace_learn(const struct pace *pace, const struct gate *gate);

/* Counts a thread that starts or stops using phasers, to compare with the CPU quota. */
void pace_count_threads(int change);

#endif
