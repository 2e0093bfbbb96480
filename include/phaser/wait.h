/* Waits that block a thread, and the tokens that cancel them. */
#ifndef PHASER_WAIT_H
#define PHASER_WAIT_H

#include <phaser/core.h>

#include <time.h>

struct timespec; /* strict C99 has none in <time.h> */

typedef struct phaser_cancel phaser_cancel_t;

/**
 * phaser_await, phaser_await_for, phaser_await_until - wait for a phase to complete
 *
 * Waits while @phase is the current phase. The caller need not be a party. A negative @phase is
 * returned as it is, so phaser_await(p, phaser_arrive(p)) passes errors through.
 *
 * A @timeout_ns of zero or less polls. @monotonic_deadline is on CLOCK_MONOTONIC, and NULL means
 * none. @cancel may be NULL. A wait that gave up may be repeated. Signals neither end a wait nor
 * change errno, and a wait is not a pthread cancellation point.
 *
 * Return: the current phase once it differs from @phase, even if the phaser ended after @phase
 * completed. Otherwise PHASER_TERMINATED, PHASER_TIMED_OUT, PHASER_CANCELLED, PHASER_INVALID, or
 * PHASER_DEADLOCK for a wait without a deadline inside on_advance.
 */
PHASER_API int phaser_await(phaser_t *p, int phase);
PHASER_API int phaser_await_for(phaser_t *p, int phase, int64_t timeout_ns,
                                phaser_cancel_t *cancel);
PHASER_API int phaser_await_until(phaser_t *p, int phase, const struct timespec *monotonic_deadline,
                                  phaser_cancel_t *cancel);

/**
 * phaser_cancel_create, phaser_cancel_destroy - make and free a cancellation token
 *
 * One token can serve any number of waits on any number of phasers. Destroy it once those waits
 * have returned.
 *
 * Return: 0, PHASER_INVALID, PHASER_NO_MEMORY from create, or PHASER_BUSY from destroy if a thread
 * sleeps on the token.
 */
PHASER_API int phaser_cancel_create(phaser_cancel_t **out);
PHASER_API int phaser_cancel_destroy(phaser_cancel_t *cancel);

/**
 * phaser_cancel_request, phaser_cancel_requested - cancel waits
 *
 * phaser_cancel_request() ends every present and future wait that uses @cancel with
 * PHASER_CANCELLED, unless its phase has completed. It takes a lock, so it is not for signal
 * handlers.
 *
 * Return: phaser_cancel_request() gives 0 or PHASER_INVALID. phaser_cancel_requested() gives
 * whether it has been called, and false for NULL.
 */
PHASER_API int phaser_cancel_request(phaser_cancel_t *cancel);
PHASER_API bool phaser_cancel_requested(const phaser_cancel_t *cancel);

#endif
