/* Cancellation tokens. A waiter polls the token while awake, and subscribes its gate to sleep. */
#ifndef WAIT_CANCEL_H
#define WAIT_CANCEL_H

#include "base/list.h"
#include "wait/gate.h"

#include <phaser/wait.h>

struct subscription {
    struct link link;
    struct gate *gate;
    bool shared;
};

/* The token uses the gate until cancel_unsubscribe() returns. */
void cancel_subscribe(phaser_cancel_t *cancel, struct subscription *subscription);
void cancel_unsubscribe(phaser_cancel_t *cancel, struct subscription *subscription);

#endif
