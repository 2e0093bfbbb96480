/* The calls that make, name and free a handle. */
#include "api/join.h"

#include "api/register.h"
#include "api/signal.h"
#include "party/handle.h"
#include "party/heap.h"
#include "party/pending.h"
#include "sys/memory.h"

#include <string.h>

/* Also runs if the progress hook throws while the registration waits. */
static void discard_party(phaser_party_t *const *party)
{
    if (*party && (*party)->slot)
        slot_release((*party)->phaser->root, (*party)->slot);
    sys_free(*party);
}

/* Everything that can fail comes before the registration, which cannot be taken back unseen. */
int phaser_join(phaser_t *p, phaser_mode_t mode, phaser_party_t **out)
{
    if (!p || !out || (unsigned)mode > PHASER_WAIT_ONLY)
        return PHASER_INVALID;
    CALL_ON(waiter, p);
    phaser_party_t *party ON_EXIT(discard_party) = sys_new(phaser_party_t);
    if (!party)
        return PHASER_NO_MEMORY;
    party->phaser = p;
    party->mode = mode;
    int phase = 0;
    if (p->attachment)
        phase = slots_take(waiter, party);
    else if (!(party->slot = heap_take_slot(p)))
        phase = PHASER_NO_MEMORY;
    if (phase < 0)
        return phase;

    CHANGE(change, p);
    struct registration registration = {.waiter = waiter, .phaser = p, .parties = 1};
    phase = mode == PHASER_WAIT_ONLY ? core_phase(p) : register_parties(&registration, &change);
    if (phase < 0)
        return phase;
    if (!p->attachment)
        heap_list_slot(p, party->slot, mode != PHASER_WAIT_ONLY);
    phase = handle_start(waiter, party, (uint32_t)phase);
    *out = party;
    party = NULL;
    return phase;
}

int leave_party(struct waiter *waiter, phaser_party_t *party, enum departure how)
{
    phaser_t *root = party->phaser->root;
    struct slot *slot = party->slot;
    bool ours = true;
    if (root->attachment) {
        int refusal = how == LEAVE_ALWAYS ? attachment_enrol(root, true) : 0;
        if (refusal < 0)
            return refusal;
        ours = (how == LEAVE_ALWAYS || slots_is_ours(party)) && slots_claim(party) == 0;
    }
    handle_free(waiter, party);
    CHANGE(change, root);
    if (!ours || !handle_stop_waiting(root, slot) || change_begin(&change, waiter) < 0)
        return 0;
    if (how == LEAVE_LATER)
        pending_leave_later(root, slot);
    else
        pending_leave(waiter, root, slot);
    return 0;
}

int phaser_leave(phaser_party_t *party)
{
    if (!party)
        return PHASER_INVALID;
    CALL_ON(waiter, party->phaser);
    return leave_party(waiter, party, LEAVE_ALWAYS);
}

int phaser_party_destroy(phaser_party_t *party)
{
    if (!party)
        return PHASER_INVALID;
    if (core_lock_is_lost(party->phaser))
        return 0;
    CALL_ON(waiter, party->phaser);
    DESTRUCTOR(waiter);
    return leave_party(waiter, party, LEAVE_IF_OURS);
}

int phaser_party_set_name(phaser_party_t *party, const char *name)
{
    size_t size = name ? strnlen(name, PHASER_MAX_NAME + 1) + 1 : 0;
    if (!party || size == 0 || size > PHASER_MAX_NAME + 1)
        return PHASER_INVALID;
    phaser_t *p = party->phaser;
    int result = use_handle(party);
    if (result < 0)
        return result;
    CALL_THROUGH(waiter, party, CALL_SITE, false);
    return p->attachment ? slots_set_name(waiter, party, name, size)
                         : heap_set_name(p, party->slot, name, size);
}

int phaser_party_phase(const phaser_party_t *party)
{
    return party ? (int)party->phase : PHASER_INVALID;
}
