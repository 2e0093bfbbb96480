/* Running the user's code: on_advance, the progress hook, and the callbacks of notices.
 *
 * A notice that fires is deferred on the waiter of the call that fired it. That call runs it after
 * it has left the phaser, so that it may destroy the phaser, or before it blocks, since what it
 * waits for may depend on it. A call that is itself inside a callback runs none, and passes them to
 * the waiter outside. So callbacks never nest, and a chain of them does not grow the stack. */
#ifndef PARK_CALLBACK_H
#define PARK_CALLBACK_H

#include "park/waiter.h"

/* Calls `function`, and lets the calls that it makes find out that they are inside it. With
 * `defers`, the callbacks that those fire wait until it has returned. */
bool callback_invoke(struct waiter *waiter, bool (*function)(void *), void *argument, bool defers);

/* Whether the running code is inside the callback that `waiter` is running. */
bool callback_encloses(const struct waiter *waiter);

/* Whether the running code is inside this root's on_advance. Searches all calls in progress. */
bool callback_is_advancing(const phaser_t *root);

/* The same, but quick and unsure: it may be wrong if the callback has been left by a jump. */
static inline bool callback_seems_advancing(const phaser_t *root)
{
    const struct waiter *outer = sys_local(thread_cache)->callback;
    return outer && sys_load(&outer->advancing, RELAXED) == root;
}

void callback_defer(struct waiter *waiter, phaser_notice_t *notice);

/* Runs the deferred callbacks, and those that they cause, or passes them on. */
void callback_run_deferred(struct waiter *waiter);

#endif
