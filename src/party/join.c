/* Joining and leaving. */
#include "core/arrive.h"
#include "core/lifetime.h"
#include "core/register.h"
#include "party/lead.h"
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
    seat->mode = party->mode;
    seat->joined = phase;
    sys_store(&seat->due, phase, RELAXED);
    sys_store(&seat->position, phase, RELAXED);
    sys_store(&seat->thread_id, visit_thread_id(), RELAXED);
    roster_list(party->phaser, seat);
    list_append(&party->phaser->company->handles, &party->link);
}

/* Everything that can fail comes before the registration, which cannot be taken back unseen. */
static int join(phaser_party_t *party)
{
    phaser_t *p = party->phaser;
    VISIT(visit, p);
    int phase = reserve_seat(p, &party->seat);
    if (phase < 0)
        return phase;
    if (party->mode != PHASER_WAIT_ONLY)
        phase = core_register(p, visit, 1, core_try_register);

    core_lock(p);
    if (party->mode == PHASER_WAIT_ONLY)
        phase = phaser_phase(p); /* under the lock, so that max_lead cannot overlook it */
    else if (phase >= 0)
        core_add_duty(p, HAD_HANDLES);
    if (phase >= 0)
        sit_down(party, (uint32_t)phase);
    else
        roster_discard(p, party->seat);
    core_unlock(p);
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

    core_lock(root);
    roster_free_handle(party);
    bool due_now = registered && seat_is_due(root, seat);
    if (due_now) {
        roster_discard(p, seat);
    } else if (registered) {
        seat->left = true;
        lead_enqueue(root, seat);
    }
    core_unlock(root);

    if (due_now) {
        core_arrive(p, 1, true, NULL);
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
    struct buffer *buffer = &party->seat->name;
    core_lock(party->phaser);
    int result = buffer_reserve(party->phaser, buffer, size);
    if (result == 0)
        memcpy(buffer_data(buffer), name, size);
    core_unlock(party->phaser);
    return result;
}

int phaser_party_phase(const phaser_party_t *party)
{
    return party ? (int)party->phase : PHASER_INVALID;
}
