#include "core/fanout.h"

static void release_word_write(struct release_word *word, uint32_t phase, uint64_t result)
{
    sys_store(&word->halves[1], (uint64_t)phase << 32 | result >> 32, RELAXED);
    sys_store(&word->halves[0], (uint64_t)phase << 32 | (uint32_t)result, RELEASE);
}

void fanout_publish(struct fanout *fanout, uint32_t phase, uint64_t result)
{
    release_word_write(&fanout->master, phase, result);
    struct release_word *own = fanout_word(fanout, sys_cpu_current());
    if (own != &fanout->master)
        release_word_write(own, phase, result);
}

void fanout_refresh(struct fanout *fanout, uint32_t phase, uint64_t result)
{
    release_word_write(&fanout->master, phase, result);
    for (unsigned group = 0; group < LOAD_CPUS / GROUP_CPUS; group++)
        release_word_write(&fanout->groups[group], phase, result);
}

bool fanout_poll(struct fanout *fanout, unsigned cpu, uint32_t phase, bool volunteers)
{
    struct release_word *own = fanout_word(fanout, cpu);
    if (release_word_shows(own, phase))
        return true;
    uint32_t forwarder = sys_load(&own->forwarder, RELAXED);
    uint64_t result;
    if (own == &fanout->master || !(volunteers || forwarder == 0 || forwarder == cpu + 1) ||
        !release_word_read(&fanout->master, phase, &result))
        return false;
    if (!release_word_shows(own, phase)) { /* a second write would cost every watcher a miss */
        sys_store(&own->forwarder, cpu + 1, RELAXED);
        release_word_write(own, phase, result);
    }
    return true;
}
