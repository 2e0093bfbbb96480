/* The thread's cache names the waiter that last began a callback on it. That is only a lead: the
 * callback may since have been left by a longjmp() or a switch of fibers. The call stack decides.
 *
 * The callback_* words are RELAXED. Only the code that wrote them can find them on its stack. */
#include "park/callback.h"

#include "park/node.h"
#include "sys/frame.h"
#include "sys/sanitizer.h"

struct invocation {
    struct waiter *waiter;
    struct waiter *outer;
};

static NEVER_INLINE struct waiter *replace_lead(struct waiter *waiter)
{
    struct waiter *old = sys_local(thread_cache)->callback;
    sys_local(thread_cache)->callback = waiter;
    return old;
}

/* This may be another thread than the one that began. */
static NEVER_INLINE void end_invocation(const struct invocation *self)
{
    sys_store(&self->waiter->callback_frame, 0, RELAXED);
    sys_store(&self->waiter->thread_id, current_thread_id(), RELAXED);
    if (sys_local(thread_cache)->callback == self->waiter)
        sys_local(thread_cache)->callback = self->outer;
}

NEVER_INLINE bool callback_invoke(struct waiter *waiter, bool (*function)(void *), void *argument,
                                  bool defers)
{
    struct invocation self ON_EXIT(end_invocation) = {waiter, defers ? replace_lead(waiter) : NULL};
    sys_store(&self.waiter->callback_frame, SYS_THIS_FRAME.address, RELAXED);
    sys_store(&self.waiter->callback_return, SYS_THIS_FRAME.return_address, RELAXED);
    return function(argument);
}

bool callback_encloses(const struct waiter *waiter)
{
    return sys_frame_encloses((struct sys_frame){sys_load(&waiter->callback_frame, RELAXED),
                                                 sys_load(&waiter->callback_return, RELAXED)});
}

static bool clear_if_advancing(const struct waiter *waiter, struct callers *inside, void *context)
{
    (void)inside;
    const phaser_t **root = context;
    if (sys_load(&waiter->advancing, RELAXED) == *root && callback_encloses(waiter))
        *root = NULL;
    return *root != NULL;
}

bool callback_is_advancing(const phaser_t *root)
{
    const struct waiter *lead = sys_local(thread_cache)->callback;
    if (!lead || clear_if_advancing(lead, NULL, &root))
        waiters_for_each(UINT64_MAX, clear_if_advancing, &root);
    return !root;
}

/* A ring is taken out whole while it is changed, so that another call can adopt it at any time.
 * ACQUIRE and RELEASE hand it over. */
static node_t *take_ring(struct waiter *waiter)
{
    return sys_load(&waiter->deferred, RELAXED) ? sys_swap(&waiter->deferred, NULL, ACQUIRE) : NULL;
}

static void append_ring(struct waiter *waiter, node_t *newest)
{
    if (!newest)
        return;
    node_t *older = take_ring(waiter);
    if (older) {
        node_t *oldest = older->next;
        older->next = newest->next;
        newest->next = oldest;
    }
    sys_store(&waiter->deferred, newest, RELEASE);
}

static node_t *take_oldest(struct waiter *waiter)
{
    node_t *newest = take_ring(waiter);
    node_t *oldest = newest ? newest->next : NULL;
    if (oldest != newest) {
        newest->next = oldest->next;
        append_ring(waiter, newest);
    }
    return oldest;
}

void callback_defer(struct waiter *waiter, phaser_notice_t *notice)
{
    notice->next = notice;
    append_ring(waiter, notice);
}

static bool call_notice(void *argument)
{
    const node_t *node = argument;
    node->callback(node->result, node->context);
    return true;
}

struct run {
    struct waiter *waiter;
    node_t *node;
    bool returned;
};

/* NOLINTBEGIN(misc-no-recursion): one level for each callback that throws */
static void run_all(struct waiter *waiter);

static void end_run(const struct run *run)
{
    node_finish(run->node);
    if (!run->returned)
        run_all(run->waiter); /* an exception must not strand the other notices */
}

static void run_all(struct waiter *waiter)
{
    for (node_t *node; (node = take_oldest(waiter));) {
        struct run run ON_EXIT(end_run) = {waiter, node, false};
        if (node_start(node, waiter_thread(waiter)))
            callback_invoke(waiter, call_notice, node, true);
        run.returned = true;
    }
}
/* NOLINTEND(misc-no-recursion) */

void callback_run_deferred(struct waiter *waiter)
{
    struct waiter *outer = sys_local(thread_cache)->callback;
    if (outer && callback_encloses(outer)) {
        append_ring(outer, take_ring(waiter));
        return;
    }
    if (outer && sys_load(&outer->callback_frame, RELAXED))
        append_ring(waiter, take_ring(outer)); /* it may never come back for them */
    run_all(waiter);
}
