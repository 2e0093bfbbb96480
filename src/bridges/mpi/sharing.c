#include "sharing.h"

#include <sys/resource.h>

enum {
    SAMPLE_NS = 1000 * 1000,
    /* The kernel's own threads come less often, and so do the turns of phases that are long enough
     * for a few microseconds of polling not to matter. */
    LONGEST_TURN_NS = 100 * 1000
};

bool cpu_is_shared(int64_t now_ns)
{
    static _Thread_local struct {
        int64_t at_ns;
        long switches; /* preemptions, and yields that ran another task */
        bool is_shared;
    } sample;
    struct rusage usage;
    if (now_ns - sample.at_ns >= SAMPLE_NS && getrusage(RUSAGE_THREAD, &usage) == 0) {
        sample.is_shared =
            (usage.ru_nivcsw - sample.switches) * LONGEST_TURN_NS > now_ns - sample.at_ns;
        sample.switches = usage.ru_nivcsw;
        sample.at_ns = now_ns;
    }
    return sample.is_shared;
}
