/* Slots in a segment, and which process each belongs to.
 *
 * A slot belongs to the process that last used its handle. fork() copies handles, so each change of
 * owner makes a new *lease*, generation:32 and owner:32, and a copy with an old one is refused.
 *
 * A slot is given back without the lock, and stays in its lists until a join needs it. */
#ifndef SHARED_SLOTS_H
#define SHARED_SLOTS_H

#include "shared/attachment.h"

/* Besides a peer's index plus one. */
#define OWNER_NONE 0
#define OWNER_TO_COME UINT32_MAX /* a rank of a team */

static inline struct shared_slot *shared_slot_of(const struct slot *slot)
{
    return container_of(slot, struct shared_slot, slot);
}

/* ACQUIRE pairs with the first use of a slot. */
static inline struct shared_slot *slots_end(const struct segment *segment)
{
    return &segment_slots(segment)[sys_load(&segment->slots_used, ACQUIRE)];
}

static inline uint32_t owner_number(const struct segment *segment, const struct peer *peer)
{
    return (uint32_t)(peer - segment->peers) + 1;
}

/* Replaces `*lease` with a new one for `owner`, if it is still the slot's. */
bool slot_change_owner(struct shared_slot *slot, uint64_t *lease, uint32_t owner);

/* Whether the handle is this process's, as of its last use. */
ALWAYS_INLINE bool slots_is_ours(const phaser_party_t *party)
{
    /* RELAXED: only a call that uses the handle changes the lease of a live process. */
    const struct peer *self = attachment_self(party->phaser);
    return self && (uint32_t)party->lease == owner_number(segment_of(party->phaser), self) &&
           sys_load(&shared_slot_of(party->slot)->lease, RELAXED) == party->lease;
}

/* Gives the handle a new lease, for this process, so that all copies of it are stale. Returns 0, an
 * error of enrolment, or for a stale handle PHASER_INVALID or how the phaser ended. */
int slots_claim(phaser_party_t *party);

/* slots_claim() for a handle that is to be used, which it also brings up to date: its last owner
 * may have gone on since fork() copied it. */
int slots_take_over(phaser_party_t *party);

/* Gives a handle that has its phaser and mode a listed slot. Returns 0 or an error. */
int slots_take(struct waiter *waiter, phaser_party_t *party);

/* The same for any owner, under the lock. Returns 0, an error, or WAIT_PENDING if the only free
 * slots must wait for the advance of the phase `*closed` to end. */
int slots_take_locked(phaser_t *root, uint32_t owner, bool can_signal, struct shared_slot **out,
                      uint32_t *closed);

/* slot_allocator */
void slots_release(phaser_t *root, struct slot *slot);

/* Returns 0 or an error. `size` includes the null byte. */
int slots_set_name(struct waiter *waiter, const phaser_party_t *party, const char *name,
                   size_t size);

/* The id of the process that a slot belongs to, or 0. For reports. */
int slots_process_id(const phaser_t *root, const struct slot *slot);

/* Mends the lists, after their last writer died with the lock. */
void slots_repair(phaser_t *root);

#endif
