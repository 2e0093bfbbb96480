/* Waits that hold no thread: a callback or an eventfd that fires once. */
#ifndef PHASER_NOTIFY_H
#define PHASER_NOTIFY_H

#include <phaser/core.h>

typedef struct phaser_notice phaser_notice_t;

/**
 * phaser_notify, phaser_notify_fd - be told when a phase completes
 *
 * Fires once, when phaser_await() on @phase would return: it calls @callback with that result, or
 * adds 1 to @eventfd. If that is so already, it fires before this call returns.
 *
 * @callback runs on a thread that is leaving a call on the tree, usually the last arriver. It may
 * make any call, even phaser_destroy(), unless the thread is in a progress hook, whose limits then
 * apply. Callbacks never run inside one another or inside on_advance: those that come due there run
 * when it has returned, so it must not wait for them. An @eventfd is always posted at once.
 *
 * If @out is not NULL it receives a handle, before the notice can fire. The caller must pass that
 * to phaser_notice_withdraw() in the end, whether or not it has fired.
 *
 * Return: 0, or with nothing to fire: a negative @phase as it is, PHASER_INVALID,
 * PHASER_NO_MEMORY, or PHASER_UNSUPPORTED on a shared phaser.
 */
PHASER_API int phaser_notify(phaser_t *p, int phase, void (*callback)(int result, void *context),
                             void *context, phaser_notice_t **out);
PHASER_API int phaser_notify_fd(phaser_t *p, int phase, int eventfd, phaser_notice_t **out);

/**
 * phaser_notice_withdraw - stop a notice and free its handle
 *
 * If another thread is running the callback, this waits for it to finish. Afterwards the context
 * or the descriptor is the caller's again. It may be called from the callback, and after the
 * phaser is destroyed.
 *
 * Return: 1 if the notice fired, 0 if it did not and never will, or PHASER_INVALID.
 */
PHASER_API int phaser_notice_withdraw(phaser_notice_t *notice);

#endif
