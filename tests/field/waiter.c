#include "field/waiter.h"

int call_await(struct waiter *self)
{
    return phaser_await_until(self->phaser, self->phase, NULL, self->cancel);
}

static void *run(void *argument)
{
    struct waiter *self = argument;
    spy_on(&self->spy);
    self->result = self->call ? self->call(self) : phaser_arrive_and_await(self->phaser);
    spy_on(NULL);
    self->returned = true;
    return NULL;
}

void start_waiter(struct waiter *waiter)
{
    waiter->thread = start_thread(run, waiter);
}

void start_sleeper(struct waiter *waiter)
{
    start_waiter(waiter);
    WAIT_UNTIL(waiter->spy.sleeps > 0 || waiter->returned);
    ck_assert_msg(!waiter->returned, "the call did not block, and gave %d", waiter->result);
}

int finish_waiter(struct waiter *waiter)
{
    join_thread(waiter->thread);
    return waiter->result;
}

phaser_t *new_phaser(int parties, phaser_options_t options)
{
    phaser_t *p = NULL;
    ck_assert_int_eq(phaser_create(&p, parties, &options), 0);
    return p;
}
