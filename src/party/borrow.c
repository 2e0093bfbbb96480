#include "party/borrow.h"

#include "core/await.h"

static bool has_terminated(const phaser_t *p)
{
    return state_terminated(block_load(p->root_block, SEQ_CST));
}

bool borrow_begin(phaser_t *p)
{
    sys_store(&table_of(p)->reads_borrowed, true, SEQ_CST);
    return !has_terminated(p);
}

void borrow_end(phaser_t *p)
{
    sanitizer_release(&table_of(p)->reads_borrowed);
    sys_store(&table_of(p)->reads_borrowed, false, RELEASE); /* after the last read of the fold */
}

static int poll_returned(struct wait *wait)
{
    const phaser_t *p = ((const struct tree_wait *)wait)->phaser;
    return has_terminated(p) && !sys_load(&table_of(p)->reads_borrowed, SEQ_CST) ? 0 : WAIT_PENDING;
}

void borrow_await_return(struct waiter *waiter, phaser_t *p)
{
    struct tree_wait self = {.wait = brief_wait(waiter, NULL), .phaser = p};
    wait_for(&self.wait, poll_returned);
    sanitizer_acquire(&table_of(p)->reads_borrowed);
}
