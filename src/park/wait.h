/* The one wait loop. Every wait but that for a mutex is made here.
 *
 * Each turn but the first does the wait's work. It takes the step that the policy chooses, and
 * polls the condition. Whoever makes the condition true wakes the eventcount; see there for why no
 * wake-up is lost. */
#ifndef PARK_WAIT_H
#define PARK_WAIT_H

#include "park/node_stack.h"
#include "park/policy.h"

#include <phaser/wait.h>

/* When a wait gives up. */
struct limits {
    int64_t deadline_ns; /* NEVER, or 0 to poll */
    phaser_cancel_t *cancel;
};

#define NO_LIMITS ((struct limits){.deadline_ns = NEVER})

struct limits limits_after(int64_t timeout_ns, phaser_cancel_t *cancel);

/* False if `deadline` is malformed. */
bool limits_until(struct limits *out, const struct timespec *deadline, phaser_cancel_t *cancel);

struct wait;

/* The condition: gives the result, or WAIT_PENDING. Unless `spinning`, it must make a SEQ_CST look
 * before it gives WAIT_PENDING. */
typedef int (*poll_t)(struct wait *wait);

/* Something that a waiter does meanwhile: deferred callbacks, the progress hook, a share of a
 * reduction, a periodic check. It is called once in a turn, and returns the time by which it needs
 * another, or NEVER. It may make the condition true. */
typedef int64_t (*work_t)(struct wait *wait);

/* Callers embed this in a struct that holds what their functions need, and zero what they omit. */
struct wait {
    struct waiter *waiter;
    struct policy policy;
    struct eventcount *event; /* NULL if nobody wakes it, so that it has to poll */
    struct limits limits;
    const work_t *work; /* ends with NULL */
    bool expects_work;  /* so its spin steps are short */

    /* Optional: where a cancellable wait may put a node, so that cancelling wakes it alone. */
    struct node_stack *stack;
    struct predicate predicate;

    /* For poll() and the work. */
    unsigned unarrived;  /* a hint that slows the polling */
    int refusal;         /* an error that ends the wait, unless one more poll finds it over */
    bool spinning;       /* poll() may put off its result: it is called again after the spin */
    bool worked;         /* the work was useful, so more may come soon */
    enum step costliest; /* of the steps taken */
    int64_t started_ns;  /* at the first reading of the clock */

    /* The loop's own. */
    int64_t now_ns; /* 0 until the clock is read in this turn */
    int64_t wake_at_ns;
    node_t *node;
    uint32_t key;
    uint32_t proxy; /* not zero while it is the wake proxy of `proxy_group` */
    uint32_t proxy_group;
};

/* For waits that are no party's, and that are normally over within a microsecond. */
extern const struct wait_config brief_waits;

static inline struct wait brief_wait(struct waiter *waiter, struct eventcount *event)
{
    return (struct wait){.waiter = waiter,
                         .policy = {.config = &brief_waits, .is_blind = true},
                         .event = event,
                         .limits = NO_LIMITS};
}

/* The time, which is read once in a turn. */
int64_t wait_now(struct wait *wait);

/* The work that runs the user's code. No wait that holds up others may do it. */
int64_t wait_run_callbacks(struct wait *wait);
int64_t wait_run_progress(struct wait *wait);

/* The loop's parts. */
void wait_do_work(struct wait *wait);
bool wait_prepare_step(struct wait *wait, enum step step); /* false: leave the step out */
void wait_sleep(struct wait *wait);
void wait_conclude(struct wait *wait, bool satisfied);

enum {
    /* Pauses in one spin step: about a microsecond, which most phases never reach. */
    SPIN_PAUSES = 64,
    /* Each poll takes the state word's line from the arrivers. Polling less often while many are
     * still to come leaves it with them. Only a machine with many cores can show how much that
     * gains. */
    UNARRIVED_PER_PAUSE = 4,
    MOST_PAUSES = 256
};

/* One spin step. It pauses first: the caller has just looked or arrived, and a look now would only
 * take the line from the next arriver. */
ALWAYS_INLINE int wait_spin(struct wait *wait, poll_t poll)
{
    int result = WAIT_PENDING;
    wait->spinning = true;
    unsigned length = wait->expects_work ? 1 : SPIN_PAUSES;
    for (unsigned pauses = 0; pauses < length && result == WAIT_PENDING;) {
        sys_cpu_relax();
        unsigned more = wait->unarrived / UNARRIVED_PER_PAUSE;
        for (pauses++; unlikely(more > 0) && pauses < MOST_PAUSES; more--, pauses++)
            sys_cpu_relax();
        result = poll(wait);
    }
    wait->spinning = false;
    return result;
}

ALWAYS_INLINE int wait_take_step(struct wait *wait, poll_t poll)
{
    enum step step = policy_next_step(&wait->policy, wait->waiter, wait->now_ns);
    wait->costliest = step > wait->costliest ? step : wait->costliest;
    if (unlikely(step == STEP_SLEEP || wait->policy.others_here || wait->proxy) &&
        !wait_prepare_step(wait, step))
        return poll(wait);
    if (likely(step == STEP_SPIN))
        return wait_spin(wait, poll);
    if (step == STEP_YIELD) {
        policy_yield(&wait->policy);
    } else {
        int result = poll(wait); /* after the eventcount was prepared, and before the sleep */
        if (result != WAIT_PENDING)
            return result;
        wait_sleep(wait);
    }
    return poll(wait);
}

static inline void wait_abandon(struct wait *const *wait)
{
    if (unlikely(*wait))
        wait_conclude(*wait, false);
}

/* Returns poll()'s result, PHASER_TIMED_OUT, PHASER_CANCELLED or the work's refusal. The caller has
 * just found the condition false. Inline, so that a hot caller's poll() is too. */
ALWAYS_INLINE int wait_until(struct wait *wait, poll_t poll)
{
    struct wait *unfinished ON_EXIT(wait_abandon) = wait; /* the work may throw */
    /* Most waits are over within their first step, so that one comes before any work if it can. */
    bool works = wait->limits.deadline_ns == 0 || wait->policy.config->progress;
    int result = WAIT_PENDING;
    for (; result == WAIT_PENDING; works = true) {
        if (unlikely(works)) {
            wait_do_work(wait);
            result = poll(wait);
            if (result != WAIT_PENDING)
                break;
            if (wait->refusal)
                return wait->refusal;
        }
        result = wait_take_step(wait, poll);
    }
    if (unlikely(wait->started_ns || wait->proxy))
        wait_conclude(wait, true);
    unfinished = NULL; /* NOLINT(clang-analyzer-deadcode.DeadStores): read on exit */
    return result;
}

/* Polls, and then waits if it must. For waits off the path of a phase. */
int wait_for(struct wait *wait, poll_t poll);

#endif
