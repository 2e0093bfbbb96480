/* A thread that makes one call on a phaser, under a spy. */
#ifndef FIELD_WAITER_H
#define FIELD_WAITER_H

#include "field/spy.h"
#include "support/test.h"

#include <phaser.h>

struct waiter {
    phaser_t *phaser;
    int (*call)(struct waiter *self); /* NULL for phaser_arrive_and_await() */
    int phase;                        /* these two are for call_await() */
    phaser_cancel_t *cancel;
    struct spy spy;

    pthread_t thread;
    int result;
    _Atomic bool returned;
};

int call_await(struct waiter *self);

void start_waiter(struct waiter *waiter);
/* Also waits until it has begun to sleep. */
void start_sleeper(struct waiter *waiter);
/* Returns the result of its call. */
int finish_waiter(struct waiter *waiter);

phaser_t *new_phaser(int parties, phaser_options_t options);

#define DEFAULTS ((phaser_options_t){0})
#define PASSIVE ((phaser_options_t){.wait_policy = PHASER_POLICY_PASSIVE})
#define LENGTH(array) ((int)(sizeof(array) / sizeof *(array)))

#endif
