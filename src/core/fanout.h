/* The release of a tree that many CPUs use.
 *
 * Spinners would take the root's line from its arrivers, and reads of one line are served in turn.
 * So the advancer writes the new phase, with any small result, to a *release word*. In each group
 * of CPUs one waiter, the *forwarder*, watches that word and copies it to one that the rest watch.
 *
 * A word shows only phases that have begun, so a match is proof. It may lag or go back, and knows
 * nothing of termination, so its watchers also look at the root from time to time. Each review of
 * the root rewrites every word, so that none gets old enough for its number to come round again. */
#ifndef CORE_FANOUT_H
#define CORE_FANOUT_H

#include "park/cpu_load.h"

#ifndef GROUP_CPUS    /* the schedule explorer sets a small one */
#define GROUP_CPUS 16 /* the square root of a large node's CPUs, so that both steps are as long */
#endif

struct release_word {
    /* Each is phase:32 and half of the result, so that no mix of two writes can pass for one. */
    _Alignas(CACHE_SPAN) _Atomic uint64_t halves[2];
    _Atomic uint32_t forwarder; /* RELAXED: a hint. Its CPU plus one; 0 invites everyone. */
};

struct fanout {
    _Atomic bool has_groups; /* RELAXED: a hint. If not, everyone watches the master. */
    struct release_word master;
    struct release_word groups[LOAD_CPUS / GROUP_CPUS];
};

static inline struct release_word *fanout_word(struct fanout *fanout, unsigned cpu)
{
    return sys_load(&fanout->has_groups, RELAXED) ? &fanout->groups[cpu % LOAD_CPUS / GROUP_CPUS]
                                                  : &fanout->master;
}

/* ACQUIRE pairs with release_word_write(), and so with the advance. */
static inline bool release_word_shows(const struct release_word *word, uint32_t phase)
{
    return sys_load(&word->halves[0], ACQUIRE) >> 32 == phase;
}

/* Gives the result that came with the start of `phase`, if the word has it. */
static inline bool release_word_read(const struct release_word *word, uint32_t phase,
                                     uint64_t *result)
{
    uint64_t low = sys_load(&word->halves[0], ACQUIRE); /* a forwarder passes the advance on */
    uint64_t high = sys_load(&word->halves[1], RELAXED);
    *result = high << 32 | (uint32_t)low;
    return low >> 32 == phase && high >> 32 == phase;
}

/* For the thread that has begun `phase`. */
void fanout_publish(struct fanout *fanout, uint32_t phase, uint64_t result);

/* The same, but it writes every word. */
void fanout_refresh(struct fanout *fanout, uint32_t phase, uint64_t result);

/* Whether `phase` has begun, as far as a waiter on `cpu` can tell. If that is the forwarder's CPU,
 * or `volunteers`, it also watches the master. Whoever forwards is the forwarder from then on. */
bool fanout_poll(struct fanout *fanout, unsigned cpu, uint32_t phase, bool volunteers);

#endif
