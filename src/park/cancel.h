/* Cancellation tokens. A waiter polls the token while awake, and subscribes for each sleep. */
#ifndef PARK_CANCEL_H
#define PARK_CANCEL_H

#include "base/list.h"
#include "park/eventcount.h"

#include <phaser/wait.h>

struct subscription {
    struct link link;
    struct eventcount *event;
};

/* The token wakes the eventcount until cancel_unsubscribe() returns. No user's code may run in
 * between, as it might never return. The first gives whether cancelling has been requested. */
bool cancel_subscribe(phaser_cancel_t *cancel, struct subscription *subscription);
void cancel_unsubscribe(phaser_cancel_t *cancel, struct subscription *subscription);

#endif
