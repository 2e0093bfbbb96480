/* The one wait loop. Every wait but that for a lock is made here.
 *
 * It polls a condition between the steps that pacing chooses, and sleeps on a gate. Whoever makes
 * the condition true wakes that gate; see gate.h for why no wake-up is lost. */
#ifndef WAIT_WAIT_H
#define WAIT_WAIT_H

#include "sys/clock.h"
#include "wait/pace.h"
#include "wait/stack.h"

#include <phaser/wait.h>

/* When a wait gives up. */
struct limits {
    int64_t deadline_ns; /* or NEVER */
    phaser_cancel_t *cancel;
};

#define NO_LIMITS ((struct limits){.deadline_ns = NEVER})

struct limits limits_after(int64_t timeout_ns, phaser_cancel_t *cancel);

/* False if `deadline` is malformed. */
bool limits_until(struct limits *out, const struct timespec *deadline, phaser_cancel_t *cancel);

/* Callers embed this in a struct that holds what their functions need. */
struct wait {
    /* The condition: the result, or WAIT_PENDING. Its loads must be SEQ_CST. */
    int (*poll)(struct wait *wait);
    /* Optional. Called as a wait grows long, and as it times out. Returns the length of wait at
     * which to call it again, or NEVER. It may make the condition true. */
    int64_t (*patrol)(struct wait *wait, int64_t waited_ns);
    const struct wait_style *style; /* NULL for one spin step, and then sleep */
    struct gate *gate;
    struct limits limits;
    bool holds_phase; /* the waiter has closed a phaser, so user code might wait for it */

    /* Optional: where a cancellable wait may put a node, so that cancelling wakes it alone. */
    struct stack *stack;
    struct oracle oracle;
    uint32_t phase;

    /* Hints for pacing, which poll() may update. */
    unsigned parties;
    unsigned unarrived;
    bool spinning; /* poll() may put off its result: it is called again after the spin */
    bool worked;   /* poll() did useful work, so more may come soon */

    enum step costliest; /* out: the costliest step taken */
};

enum {
    /* Pauses in one spin step: about a microsecond, which most phases never reach. */
    SPIN_PAUSES = 64,
    /* Each poll takes the state word's line from the arrivers. Polling less often while many are
     * still to come leaves it with them. Only a machine with many cores can show how much that
     * gains. */
    UNARRIVED_PER_PAUSE = 4,
    MOST_PAUSES = 256
};

/* One spin step, which reads no clock. Returns poll()'s result, or WAIT_PENDING. A hot caller may
 * take the first step itself, where the compiler can inline `poll`. It pauses first: the caller has
 * just looked or arrived, and a look now would only take the line from the next arriver. */
ALWAYS_INLINE int wait_spin(struct wait *wait, int (*poll)(struct wait *wait))
{
    for (unsigned pauses = 0; pauses < SPIN_PAUSES;) {
        sys_cpu_relax();
        unsigned more = wait->unarrived / UNARRIVED_PER_PAUSE;
        for (pauses++; unlikely(more > 0) && pauses < MOST_PAUSES; more--, pauses++)
            sys_cpu_relax();
        int result = poll(wait);
        if (result != WAIT_PENDING)
            return result;
    }
    return WAIT_PENDING;
}

/* Returns poll()'s result, PHASER_TIMED_OUT or PHASER_CANCELLED. */
int wait_until(struct wait *wait);

#endif
