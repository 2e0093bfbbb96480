#include "shared/reap.h"

#include "core/advance.h"
#include "core/counts.h"
#include "party/handle.h"
#include "party/pending.h"
#include "shared/change.h"
#include "shared/lock.h"
#include "shared/recount.h"
#include "shared/slots.h"
#include "sys/liveness.h"

#include <errno.h>

/* A recount that met a live process in mid-call tries again after about a time slice. */
#define RETRY_NS (2 * MILLISECOND)
/* The lock is held for microseconds, unless its holder has been stopped. */
#define LOCK_PATIENCE_NS MILLISECOND

static void remember(struct segment *segment, uint64_t token)
{
    uint32_t count = sys_load(&segment->death_count, RELAXED);
    for (uint32_t i = 0; i < count && i < DEATHS_REMEMBERED; i++)
        if (segment->deaths[i] == token)
            return;
    segment->deaths[count % DEATHS_REMEMBERED] = token;
    sys_store(&segment->death_count, count + 1, RELEASE); /* commits the entry */
}

void reap_end_phaser(struct waiter *waiter, phaser_t *root, uint64_t token)
{
    core_terminate(waiter, root,
                   (struct ending){.code = token_process_id(token),
                                   .reason = PHASER_REASON_PEER_DIED,
                                   .error = PHASER_PEER_DIED});
}

/* The slot's lease, if it is this peer's and has not left; else 0. RELAXED: the peer is dead. */
static uint64_t lease_of(const struct segment *segment, const struct shared_slot *slot,
                         const struct peer *dead)
{
    uint64_t lease = sys_load(&slot->lease, RELAXED);
    bool owns = (uint32_t)lease == owner_number(segment, dead);
    return owns && !(sys_load(&slot->slot.backlog, RELAXED) & BACKLOG_LEFT) ? lease : 0;
}

static bool held_parties(const struct segment *segment, const struct peer *dead)
{
    bool held = sys_load(&dead->changes, RELAXED) > 0 || sys_load(&dead->reserved, RELAXED) > 0;
    for (const struct shared_slot *slot = segment_slots(segment); slot < slots_end(segment); slot++)
        held |= lease_of(segment, slot, dead) && slot_can_signal(&slot->slot);
    return held;
}

/* Marks its slots as having left. The arrivals that this needs are the recount's. */
static void vacate_slots(phaser_t *root, const struct peer *dead)
{
    struct segment *segment = segment_of(root);
    for (struct shared_slot *slot = segment_slots(segment); slot < slots_end(segment); slot++) {
        uint64_t lease = lease_of(segment, slot, dead);
        /* A new lease first, since a child of the dead process may be claiming the slot. */
        if (lease && slot_change_owner(slot, &lease, (uint32_t)lease) &&
            handle_stop_waiting(root, &slot->slot))
            sys_or(&slot->slot.backlog, BACKLOG_LEFT, RELEASE); /* after its position has gone */
    }
}

static void reap(struct waiter *waiter, phaser_t *root, struct peer *dead, uint64_t token)
{
    struct segment *segment = segment_of(root);
    bool anonymous =
        sys_load(&dead->takes_part, RELAXED) && state_parties(core_anonymous_counts(root)) > 0;
    bool held = held_parties(segment, dead);
    if (anonymous || held)
        remember(segment, token);
    if (anonymous || (held && !root->attachment->survives_deaths)) {
        reap_end_phaser(waiter, root, token);
        return; /* its slots stay, for reports */
    }
    vacate_slots(root, dead);
    eventcount_dismiss_proxies(&segment->block.parity[0]);
    eventcount_dismiss_proxies(&segment->block.parity[1]);
    eventcount_dismiss_proxies(&segment->block.side);
    eventcount_dismiss_proxies(&segment->lock_released);
    sys_store(&segment->unsettled, true, RELAXED); /* under the lock */
    peer_free(segment, dead);
}

/* The token of a peer whose process has ended; 0 if it lives or the record is free. */
static uint64_t token_if_dead(const struct peer *peer)
{
    /* ACQUIRE: it had its liveness lock before the record. A peer that detaches frees the record
     * before the lock goes, so it must still be there afterwards. */
    uint64_t token = sys_load(&peer->token, ACQUIRE);
    return token && sys_liveness_has_ended(token) && sys_load(&peer->token, ACQUIRE) == token
               ? token
               : 0;
}

void reap_the_dead(struct waiter *waiter, phaser_t *root)
{
    sys_assert(segment_is_locked(root));
    struct segment *segment = segment_of(root);
    for (struct peer *peer = segment->peers; peer < peers_end(segment) && core_phase(root) >= 0;
         peer++) {
        uint64_t token = token_if_dead(peer);
        if (token)
            reap(waiter, root, peer, token);
    }
}

bool reap_finds_anyone_alive(const phaser_t *root)
{
    struct segment *segment = segment_of(root);
    for (const struct peer *peer = segment->peers; peer < peers_end(segment); peer++)
        if (sys_load(&peer->token, RELAXED) && !token_if_dead(peer))
            return true;
    return false;
}

/* What is due and not delivered was left by a process that has detached, or has been stopped. */
static void deliver_leftovers(struct waiter *waiter, phaser_t *root)
{
    CHANGE(change, root);
    if (pending_is_due(root) && change_try_begin(&change))
        pending_deliver(waiter, root);
}

void reap_and_recount(struct waiter *waiter, phaser_t *root, int64_t deadline_ns)
{
    if (segment_lock(waiter, root, deadline_ns) < 0)
        return;
    reap_the_dead(waiter, root);
    recount_and_unlock(waiter, root);
    deliver_leftovers(waiter, root);
}

/* A search costs a system call for each peer, so a process skips its turn if another has just begun
 * one. A time from another time namespace seldom looks recent. RELAXED: hints. */
static bool search_is_due(struct attachment *attachment, int64_t now)
{
    int64_t last = sys_load(&attachment->searched_ns, RELAXED);
    if (now - last < SEARCH_INTERVAL_NS ||
        !sys_cas(&attachment->searched_ns, &last, now, RELAXED, RELAXED))
        return false;
    _Atomic int64_t *search_ns = &attachment->mapping.segment->search_ns;
    int64_t began = sys_load(search_ns, RELAXED);
    bool recent = began > now - SEARCH_INTERVAL_NS && began < now + SEARCH_INTERVAL_NS;
    return !recent && sys_cas(search_ns, &began, now, RELAXED, RELAXED);
}

static bool search_finds_dead(struct segment *segment)
{
    for (const struct peer *peer = segment->peers; peer < peers_end(segment); peer++)
        if (token_if_dead(peer))
            return true;
    return false;
}

int64_t reap_periodically(struct waiter *waiter, phaser_t *root)
{
    struct attachment *attachment = root->attachment;
    struct segment *segment = segment_of(root);
    if (core_ending(root).reason) { /* whoever set it may have died before it changed the state */
        core_terminate(waiter, root, core_ending(root));
        return SEARCH_INTERVAL_NS;
    }
    int saved = errno;
    int result = attachment_enrol(root, false);
    errno = saved;
    if (result < 0)
        return SEARCH_INTERVAL_NS;

    /* RELAXED: hints to take the lock. The next search sees what this one misses. */
    int64_t now = sys_now_ns();
    if (search_is_due(attachment, now) && search_finds_dead(segment))
        sys_store(&segment->unsettled, true, RELAXED);
    if (sys_load(&segment->unsettled, RELAXED))
        reap_and_recount(waiter, root, now + LOCK_PATIENCE_NS);
    deliver_leftovers(waiter, root);
    int64_t rest = sys_load(&attachment->searched_ns, RELAXED) + SEARCH_INTERVAL_NS - now;
    return rest > 0 && !sys_load(&segment->unsettled, RELAXED) ? rest : RETRY_NS;
}
