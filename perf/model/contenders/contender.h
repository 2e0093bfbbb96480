/* The barriers that race. The same source runs on the virtual machine and on real threads. */
#ifndef MODEL_CONTENDER_H
#define MODEL_CONTENDER_H

#include "sys/atomic.h"
#include "sys/compiler.h"
#include "sys/cpu.h"

#include <stdbool.h>

enum { MOST_PARTIES = 256 };

/* Private to one thread. */
struct member {
    int index;
    int parties;
    uint32_t epoch; /* 1 in the first phase after create() */
};

/* Each keeps one barrier in static variables. The functions return whether all went well. */
struct contender {
    const char *name;
    const char *summary;
    const char *setting[2]; /* an environment variable that it needs: name and value */
    bool (*create)(int parties);
    bool (*meet)(const struct member *self);
    bool (*destroy)(void); /* may be NULL */
};

extern const struct contender default_contender, next_contender, allreduce_contender,
    split_contender, tree_contender, tree_allreduce_contender, flat_contender,
    flat_allreduce_contender, passive_contender, flat_passive_contender, fork_join_contender,
    central_contender, hypercube_contender, distributed_contender, dissemination_contender;

/* The peers signal with epochs, so no flag is ever reset. Each has its lines to itself. */
struct flag {
    _Alignas(CACHE_SPAN) _Atomic uint32_t epoch;
};

/* Publishes all that the caller has done or seen to flag_await(). */
static inline void flag_set(struct flag *flag, uint32_t epoch)
{
    sys_store(&flag->epoch, epoch, RELEASE);
}

static inline void flag_await(struct flag *flag, uint32_t epoch)
{
    while (sys_load(&flag->epoch, ACQUIRE) < epoch)
        sys_cpu_relax();
}

static inline void flags_clear(struct flag *flags, int count)
{
    for (int i = 0; i < count; i++)
        sys_store(&flags[i].epoch, 0, RELAXED);
}

#endif
