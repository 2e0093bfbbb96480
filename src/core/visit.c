#include "core/visit.h"

enum { BUCKETS = 32 }; /* the bits of visitor_buckets */

static struct bucket {
    _Alignas(CACHE_LINE) struct sys_lock lock;
    struct link visits;
} buckets[BUCKETS];

static _Atomic uint32_t threads_seen;
static struct gate destroyers;
static struct sys_once fork_hooks_once;

SYS_THREAD_LOCAL struct visit standing_visit;

static struct bucket *bucket_of(const struct visit *visit)
{
    return &buckets[__builtin_ctz(visit->bucket_bit)];
}

static void enlist(struct visit *visit)
{
    struct bucket *bucket = bucket_of(visit);
    sys_lock(&bucket->lock);
    list_append(&bucket->visits, &visit->link);
    sys_unlock(&bucket->lock);
}

void visit_delist(struct visit *visit)
{
    struct bucket *bucket = bucket_of(visit);
    sys_lock(&bucket->lock);
    list_remove(&visit->link);
    sys_unlock(&bucket->lock);
}

/* Calls from later destructors of this thread find no vacant record, and use their stack. */
static void thread_exits(void)
{
    struct visit *standing = sys_local(standing_visit);
    standing->vacant = false;
    visit_delist(standing);
    pace_count_threads(-1);
}

static void lock_buckets(void)
{
    for (int i = 0; i < BUCKETS; i++)
        sys_lock(&buckets[i].lock);
}

static void unlock_buckets(void)
{
    for (int i = 0; i < BUCKETS; i++)
        sys_unlock(&buckets[i].lock);
}

/* Only the thread that forked lives on in the child, under a new id. */
static void forget_other_threads(void)
{
    struct visit *standing = sys_local(standing_visit);
    int old_id = standing->thread_id;
    standing->thread_id = old_id ? sys_thread_id() : 0;
    for (int i = 0; i < BUCKETS; i++) {
        list_for_each (link, &buckets[i].visits) {
            struct visit *visit = container_of(link, struct visit, link);
            if (visit == standing || visit->thread_id == old_id) {
                visit->thread_id = standing->thread_id;
            } else {
                list_remove(link);
                pace_count_threads(-1);
            }
        }
    }
    unlock_buckets();
}

static void add_fork_hooks(void)
{
    sys_on_fork(lock_buckets, unlock_buckets, forget_other_threads);
}

struct visit *visit_enlist(struct visit *spare)
{
    struct visit *standing = sys_local(standing_visit);
    if (!standing->bucket_bit) {
        sys_once(&fork_hooks_once, add_fork_hooks);
        standing->bucket_bit = 1U << sys_add(&threads_seen, 1, RELAXED) % BUCKETS;
        standing->thread_id = sys_thread_id();
        if (sys_on_thread_exit(thread_exits)) {
            pace_count_threads(1);
            enlist(standing);
            return standing;
        }
    }
    *spare = (struct visit){.bucket_bit = standing->bucket_bit, .thread_id = standing->thread_id};
    enlist(spare);
    return spare;
}

void visit_wake_destroyer(struct visit *visit)
{
    /* SEQ_CST: a destroyer whose request this wipes out had armed the gate before it asked. */
    sys_store(&visit->watched, false, SEQ_CST);
    gate_wake(&destroyers, false);
}

static void scan(uint32_t bucket_bits, bool (*function)(struct visit *, phaser_t *, void *),
                 void *context)
{
    for (bool more = true; bucket_bits && more; bucket_bits &= bucket_bits - 1) {
        struct bucket *bucket = &buckets[__builtin_ctz(bucket_bits)];
        sys_lock(&bucket->lock);
        list_for_each (link, &bucket->visits) {
            struct visit *visit = container_of(link, struct visit, link);
            /* Pairs with visit_end(): a thread that has left is done with the phaser. */
            phaser_t *inside = sys_load(&visit->inside, SEQ_CST);
            if (inside && more)
                more = function(visit, inside, context);
        }
        sys_unlock(&bucket->lock);
    }
}

void visits_for_each(bool (*function)(struct visit *visit, phaser_t *inside, void *context),
                     void *context)
{
    scan(UINT32_MAX, function, context);
}

struct drain {
    struct wait wait;
    phaser_t *phaser;
    int result;
};

static bool is_blocked(const phaser_t *p, uint32_t blocked_on)
{
    state_t root = core_state(p->root);
    return blocked_on == BLOCKED_ON_WAITERS
               ? !state_terminated(root)
               : state_holds(root, blocked_on) && !state_terminated(root);
}

static bool examine(struct visit *visit, phaser_t *inside, void *context)
{
    struct drain *drain = context;
    if (inside != drain->phaser)
        return true;
    if (visit->thread_id == visit_thread_id()) {
        drain->result = PHASER_DEADLOCK;
        return false;
    }
    /* Watching one straggler is enough: it will leave or block, and then we look again. */
    if (drain->result == 0)
        sys_store(&visit->watched, true, SEQ_CST);
    uint32_t blocked_on = sys_load(&visit->blocked_on, SEQ_CST);
    if (sys_load(&visit->inside, SEQ_CST) != inside)
        return true; /* it has left, and `blocked_on` may be about another phaser */
    drain->result = is_blocked(inside, blocked_on) ? PHASER_BUSY : WAIT_PENDING;
    return drain->result == WAIT_PENDING;
}

static int poll_visits(struct wait *wait)
{
    struct drain *drain = container_of(wait, struct drain, wait);
    drain->result = 0;
    scan(sys_load(&drain->phaser->visitor_buckets, RELAXED), examine, drain);
    return drain->result;
}

int visits_drain(phaser_t *p)
{
    struct drain drain = {
        .wait = {.poll = poll_visits, .gate = &destroyers, .limits = NO_LIMITS},
        .phaser = p,
    };
    return wait_until(&drain.wait);
}
