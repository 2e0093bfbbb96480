/* The life of a handle: what follows its registration, and what ends it. */
#ifndef PARTY_HANDLE_H
#define PARTY_HANDLE_H

#include "party/slot.h"

/* Starts a handle that has its phaser, mode and listed slot. One that can signal has been
 * registered for `phase`; a wait-only one starts there or later. Returns the phase. */
int handle_start(struct waiter *waiter, phaser_party_t *party, uint32_t phase);

/* Adds a handle whose slot is active to those that its phaser frees. */
void handle_keep(struct waiter *waiter, phaser_party_t *party);

/* Frees a handle, and leaves its slot alone. */
void handle_free(struct waiter *waiter, phaser_party_t *party);

/* Any of the handles that go when `p` is destroyed, or NULL. Needs the tree's lock. */
phaser_party_t *handle_of(const phaser_t *p);

/* The slot's party waits no more. Returns true if it can signal, and so has yet to be deregistered.
 * Otherwise the slot is gone. */
bool handle_stop_waiting(phaser_t *root, struct slot *slot);

/* Frees a handle without leaving, so that its slot never signals again. */
void handle_abandon(struct waiter *waiter, phaser_party_t *party);

#endif
