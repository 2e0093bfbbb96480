/* Joining and leaving. */
#include "core/arrive.h"
#include "core/lifetime.h"
#include "core/register.h"
#include "party/lead.h"
#include "party/signal.h"
#include "sys/memory.h"

#include <string.h>

static int reserve_seat(phaser_t *p, struct seat **out)
{
    core_lock(p);
    int result = company_establish(p);
    if (result == 0)
        result = p->company->venue->take_seat(p->root, out);
    if (result == 0) {
        struct seat *seat = *out;
        seat->member.offer = distance_to(&seat->member, &seat->offer);
        seat->member.is_seat = true;
        seat->child = p->parent ? p : NULL;
    }
    core_unlock(p);
    return result;
}

/* Under the lock, whose release publishes the seat. */
static void sit_down(phaser_party_t *party, uint32_t phase)
{
    struct seat *seat = party->seat;
    party->phase = phase;
    party->ticket = sys_load(&seat->ticket, RELAXED);
    seat->mode = party->mode;
    seat->joined = phase;
    sys_store(&seat->due, phase, RELAXED);
    sys_store(&seat->position, phase, RELAXED);
    sys_store(&seat->thread_id, visit_thread_id(), RELAXED);
    roster_list(party->phaser, seat);
    roster_keep_handle(party);
}

/* A registrar that, if it succeeds, leaves the lock held and a change begun. A shared phaser takes
 * the lock first, so that no recount waits for a joiner who waits for the lock. A tree must not:
 * giving back a stake may run the user's callback. */
static int register_and_lock(phaser_t *p, unsigned parties, uint32_t *closed)
{
    if (p->peers)
        core_lock(p);
    company_begin_change(p->company);
    int phase = core_try_register(p, parties, closed);
    if (phase < 0)
        company_end_change(p->company);
    if (p->peers && phase < 0)
        core_unlock(p);
    if (!p->peers && phase >= 0)
        core_lock(p);
    return phase;
}

static void abandon(phaser_party_t *const *party)
{
    if (!*party)
        return;
    core_lock((*party)->phaser);
    roster_discard((*party)->phaser, (*party)->seat);
    core_unlock((*party)->phaser);
    sys_free(*party);
}

/* Frees the party if the progress hook throws while the registration waits. */
static int register_party(phaser_party_t *party, struct visit *visit)
{
    phaser_party_t *unregistered ON_EXIT(abandon) = party;
    int phase = core_register(unregistered->phaser, visit, 1, register_and_lock);
    unregistered = NULL; /* NOLINT(clang-analyzer-deadcode.DeadStores): read on exit */
    return phase;
}

/* Everything that can fail comes before the registration, which cannot be taken back unseen. */
static int join(phaser_party_t *party)
{
    phaser_t *p = party->phaser;
    VISIT(visit, p);
    int phase = reserve_seat(p, &party->seat);
    if (phase < 0)
        return phase;
    bool registers = party->mode != PHASER_WAIT_ONLY;
    if (registers)
        phase = register_party(party, visit);
    if (!registers || phase < 0)
        core_lock(p);
    if (!registers)
        phase = phaser_phase(p); /* under the lock, so that max_lead cannot overlook it */

    if (phase >= 0)
        sit_down(party, (uint32_t)phase);
    else
        roster_discard(p, party->seat);
    if (registers && phase >= 0) {
        core_add_duty(p, HAD_HANDLES);
        company_end_change(p->company);
    }
    core_unlock(p);
    if (registers && phase >= 0)
        core_deliver(p->root);
    return phase;
}

int phaser_join(phaser_t *p, phaser_mode_t mode, phaser_party_t **out)
{
    if (!p || !out || (unsigned)mode > PHASER_WAIT_ONLY)
        return PHASER_INVALID;
    phaser_party_t *party = sys_new(phaser_party_t);
    if (!party)
        return PHASER_NO_MEMORY;
    party->phaser = p;
    party->mode = mode;
    int phase = join(party);
    if (phase >= 0)
        *out = party;
    else
        sys_free(party);
    return phase;
}

int phaser_leave(phaser_party_t *party)
{
    if (!party)
        return PHASER_INVALID;
    phaser_t *p = party->phaser;
    phaser_t *root = p->root;
    struct seat *seat = party->seat;
    bool registered = party->mode != PHASER_WAIT_ONLY;
    VISIT(visit, p);

    int refusal = party_take_up(party);
    bool stale =
        refusal == PHASER_INVALID || refusal == PHASER_TERMINATED || refusal == PHASER_PEER_DIED;
    if (refusal < 0 && !stale)
        return refusal;
    core_lock(root);
    if (stale) { /* the seat has gone to another process, or has left already */
        roster_drop_handle(party);
        core_unlock(root);
        return 0;
    }
    roster_free_handle(party);
    bool due_now = registered && seat_is_due(root, seat);
    if (due_now) {
        company_begin_change(root->company);
        roster_discard(p, seat);
    } else if (registered) {
        seat->left = true;
        lead_enqueue(root, seat);
    }
    core_unlock(root);

    if (due_now) {
        core_arrive(p, 1, true, NULL);
        company_end_change(root->company);
        core_lock(root);
        core_unpin(p);
        core_unlock(root);
    } else if (registered) {
        lead_deliver(root);
    }
    return 0;
}

int phaser_party_set_name(phaser_party_t *party, const char *name)
{
    size_t size = name ? strnlen(name, PHASER_MAX_NAME + 1) + 1 : 0;
    if (!party || size == 0 || size > PHASER_MAX_NAME + 1)
        return PHASER_INVALID;
    int result = party_take_up(party);
    if (result < 0)
        return result;
    struct buffer *buffer = &party->seat->name;
    core_lock(party->phaser);
    result = buffer_reserve(party->phaser, buffer, size);
    if (result == 0)
        memcpy(buffer_data(buffer), name, size);
    core_unlock(party->phaser);
    return result;
}

int phaser_party_phase(const phaser_party_t *party)
{
    return party ? (int)party->phase : PHASER_INVALID;
}
