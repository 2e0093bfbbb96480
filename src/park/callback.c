/* The thread's cache names the waiter that last began a callback on it. That is only a guess: the
 * callback may since have been left by a longjmp() or a switch of fibers, and one may have come
 * from another thread. The call stack decides.
 *
 * The callback_* words are RELAXED. Only the code that wrote them can find them on its stack. */
#include "park/callback.h"

#include "park/node.h"
#include "sys/frame.h"
#include "sys/sanitizer.h"

static _Atomic uint64_t advancing_groups; /* the pool's groups that have ever run on_advance */

struct invocation {
    struct waiter *waiter;
    struct waiter *outer;
};

/* This may be another thread than the one that began. */
static NEVER_INLINE void end_invocation(const struct invocation *self)
{
    struct thread_cache *cache = sys_local(thread_cache);
    sys_store(&self->waiter->callback_frame, 0, RELAXED);
    sys_store(&self->waiter->advancing, NULL, RELAXED);
    sys_store(&self->waiter->thread_id,
              likely(cache->thread_id) ? cache->thread_id : current_thread_id(), RELAXED);
    if (cache->callback == self->waiter)
        cache->callback = self->outer;
}

NEVER_INLINE bool callback_invoke(struct waiter *waiter, bool (*function)(void *), void *argument,
                                  bool defers)
{
    struct invocation self ON_EXIT(end_invocation) = {waiter, sys_local(thread_cache)->callback};
    if (defers)
        sys_local(thread_cache)->callback = waiter;
    sys_store(&self.waiter->callback_frame, SYS_THIS_FRAME.address, RELAXED);
    sys_store(&self.waiter->callback_return, SYS_THIS_FRAME.return_address, RELAXED);
    return function(argument);
}

bool callback_encloses(const struct waiter *waiter)
{
    return sys_frame_encloses((struct sys_frame){sys_load(&waiter->callback_frame, RELAXED),
                                                 sys_load(&waiter->callback_return, RELAXED)});
}

void callback_note_advance(struct waiter *waiter, const phaser_t *root, unsigned parties)
{
    if (unlikely(waiter->group & ~sys_load(&advancing_groups, RELAXED)))
        sys_or(&advancing_groups, waiter->group, RELAXED);
    sys_store(&waiter->advancing, root, RELAXED);
    sys_store(&waiter->advancing_parties, parties, RELAXED);
}

struct search {
    const phaser_t *root; /* NULL for any */
    struct waiter *found;
};

static bool examine(const struct waiter *waiter, struct callers *inside, void *context)
{
    (void)inside;
    struct search *search = context;
    const phaser_t *root = sys_load(&waiter->advancing, RELAXED);
    if (root && (!search->root || root == search->root) && callback_encloses(waiter))
        search->found = (struct waiter *)waiter;
    return !search->found;
}

/* The waiter whose on_advance the running code is inside, or NULL. */
static struct waiter *find_advancer(const phaser_t *root)
{
    struct search search = {.root = root};
    waiters_for_each(sys_load(&advancing_groups, RELAXED), examine, &search);
    return search.found;
}

bool callback_is_advancing(const phaser_t *root)
{
    const struct waiter *guess = callback_guess_advancer(root);
    return (guess && callback_encloses(guess)) || find_advancer(root);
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

/* If this thread has left that waiter's callback, it may never come back for them. */
static void adopt_deferred(struct waiter *waiter, struct waiter *left)
{
    if (left && sys_load(&left->callback_frame, RELAXED) &&
        waiter_thread(left) == waiter_thread(waiter))
        append_ring(waiter, take_ring(left));
}

void callback_adopt_stranded(struct waiter *waiter)
{
    struct waiter *guess = sys_local(thread_cache)->callback;
    if (!sys_frame_may_enclose(sys_load(&guess->callback_frame, RELAXED)))
        adopt_deferred(waiter, guess);
}

void callback_run_deferred(struct waiter *waiter)
{
    struct waiter *guess = sys_local(thread_cache)->callback;
    struct waiter *outer = guess && callback_encloses(guess) ? guess : find_advancer(NULL);
    if (outer) {
        append_ring(outer, take_ring(waiter));
    } else {
        adopt_deferred(waiter, guess);
        run_all(waiter);
    }
}
