/* The one hook through which diagnosis hears what happens to a tree. A listener only watches: the
 * library takes the same steps with one as without. */
#ifndef CORE_EVENT_H
#define CORE_EVENT_H

#include "park/wait.h"

#include <phaser/party.h>

enum event_kind {
    EVENT_ARRIVED,     /* the call has arrived at `phase`, and has woken nobody yet */
    EVENT_ADVANCED,    /* it has completed `phase`, which its last arrival had only closed */
    EVENT_WAIT_BEGINS, /* a wait for a phase; answer with the time */
    EVENT_WAIT_ENDS,   /* that `wait` has given `result`; `time_ns` is the answer */
    EVENT_STALLED,     /* a wait in `phase` has taken `time_ns`; answer when to be told again */
    EVENT_HANDLE_FREED /* `party` is going; under the tree's lock */
};

struct event {
    enum event_kind kind;
    uint32_t phase;
    phaser_t *phaser;
    struct waiter *waiter;

    /* Of an arrival. */
    unsigned how;  /* with ARRIVE_INDIRECT it is told only if it is last */
    bool last;     /* it closed the root */
    bool advanced; /* and completed the phase */

    int result;
    union {
        phaser_party_t *party;
        const struct wait *wait;
    };
    int64_t time_ns;
};

/* Where no answer is asked for, it is ignored. */
typedef int64_t (*listener_t)(const struct event *event);

#endif
