/* Stands between the library's own object files and the platform, by the linker's --wrap. It counts
 * what a thread asks for, and can fail an allocation, hold a thread or feign a machine. */
#ifndef FIELD_SPY_H
#define FIELD_SPY_H

#include <stdatomic.h>
#include <stdbool.h>
#include <stdint.h>

enum spy_hold { HOLD_NOWHERE, HOLD_BEFORE_SLEEP, HOLD_AFTER_SLEEP };

/* One thread's record. Starts zeroed. */
struct spy {
    _Atomic int sleeps, wakes, yields, allocations;
    _Atomic int64_t latest_deadline_ns; /* of any sleep that had one */

    /* The thread stops at this point for as long as it is set, and says so in `held`. */
    _Atomic(enum spy_hold) hold;
    _Atomic bool held;

    /* Allocations with these numbers fail, counting from 1. */
    int first_failure, last_failure;

    /* If set, the thread has a CPU to itself, and its clock moves one microsecond at each reading.
     * The library reads it once for each spin step, so load cannot change the time spent awake. */
    bool simulated;
    unsigned cpu;
    _Atomic int awake_us;
};

/* Records the calling thread in `spy` from now on, or with NULL stops. */
void spy_on(struct spy *spy);

/* What the library holds, over all threads. */
long spy_live_blocks(void);
long spy_bytes_requested(void);

/* Has the library read `folder`/membership and `folder` in place of the machine's cgroups. Without
 * this, the library finds no quota. */
void spy_mock_cgroups(const char *folder);

#endif
