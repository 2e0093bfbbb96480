/* The one hook through which diagnosis hears what happens to a tree. A listener only watches: the
 * library takes the same steps with one as without. */
#ifndef CORE_EVENT_H
#define CORE_EVENT_H

#include "park/wait.h"

#include <phaser/party.h>

enum event_kind {
    EVENT_ARRIVING,    /* the thread is about to arrive, for `party` or (NULL) without a handle */
    EVENT_ARRIVED,     /* it has arrived at `phase` for anonymous parties, which may be `leaving` */
    EVENT_COMPLETED,   /* its arrival has completed `phase` */
    EVENT_WAIT_BEGINS, /* a wait for a phase; the listener may answer with the time */
    EVENT_WAIT_ENDS,   /* that `wait` has given `result`; `time_ns` is the answer */
    EVENT_STALLED,     /* a wait in `phase` has taken `time_ns`; answer when to be told again */
    EVENT_HANDLE_FREED /* `party` is going; under the tree's lock */
};

struct event {
    enum event_kind kind;
    phaser_t *phaser;
    phaser_party_t *party;
    uint32_t phase;
    bool leaving;
    int result;
    const struct wait *wait;
    int64_t time_ns;
};

/* Where no answer is asked for, it is ignored. */
typedef int64_t (*listener_t)(const struct event *event);

#endif
