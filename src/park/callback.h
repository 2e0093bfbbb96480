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

/* Says that the waiter's next callback is this root's on_advance. */
void callback_note_advance(struct waiter *waiter, const phaser_t *root, unsigned parties);

/* Whether the running code is inside this root's on_advance. */
bool callback_is_advancing(const phaser_t *root);

/* The waiter that this thread last began that callback for, if it has not returned; or NULL. */
static inline const struct waiter *callback_guess_advancer(const phaser_t *root)
{
    const struct waiter *guess = sys_local(thread_cache)->callback;
    return guess && sys_load(&guess->advancing, RELAXED) == root ? guess : NULL;
}

void callback_defer(struct waiter *waiter, phaser_notice_t *notice);

/* Runs the deferred callbacks, and those that they cause, or passes them on. */
void callback_run_deferred(struct waiter *waiter);

#endif
