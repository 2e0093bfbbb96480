/* A party that blocks for its result need not copy a large array: the fold borrows its own.
 *
 * The phase completes after the fold, so only termination can release the party too early. The
 * closer announces that it reads borrowed arrays, and then looks for termination. A party that has
 * found termination then looks for that announcement. All four accesses are SEQ_CST, so either the
 * closer leaves the arrays alone or the party waits until it is done. */
#ifndef PARTY_BORROW_H
#define PARTY_BORROW_H

#include "party/slot.h"

#ifndef LEAST_BORROWED_BYTES      /* the schedule explorer sets a small one */
#define LEAST_BORROWED_BYTES 2048 /* a shorter copy costs less than the announcement's miss */
#endif

/* For a call that waits. None of the user's code may run in that wait or in the fold, as it could
 * leave by an exception or a jump. */
static inline bool borrow_is_possible(const struct waiter *waiter, const phaser_t *p,
                                      struct descriptor descriptor, const void *array)
{
    return descriptor_bytes(descriptor) >= LEAST_BORROWED_BYTES &&
           descriptor_op(descriptor) != OP_USER &&
           ((uintptr_t)array & (descriptor_size(descriptor) - 1)) == 0 && !p->attachment &&
           !p->config.progress && !sys_load(&waiter->deferred, RELAXED);
}

/* These enclose a fold of `p` that has borrowed arrays. The first returns false if it must not
 * begin. */
bool borrow_begin(phaser_t *p);
void borrow_end(phaser_t *p);

/* Returns once nobody can be reading the arrays of the parties of `p`, which has terminated. */
void borrow_await_return(struct waiter *waiter, phaser_t *p);

#endif
