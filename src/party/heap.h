/* Slots, buffers and tables on the heap. */
#ifndef PARTY_HEAP_H
#define PARTY_HEAP_H

#include "party/slot.h"

/* Gives `p` and its ancestors a party_state, if they lack one. Returns 0 or PHASER_NO_MEMORY. A
 * root's may then be pointed at another table, allocator and hooks. */
int heap_prepare(phaser_t *p);

/* party_hooks.free */
void heap_free_state(phaser_t *p);

/* A slot for `p`, which is in no list. NULL if there is no memory. */
struct slot *heap_take_slot(phaser_t *p);

/* Lists a slot. One that can signal must have been registered, and pins its phaser; that pin is
 * dropped by whoever deregisters it. */
void heap_list_slot(phaser_t *p, struct slot *slot, bool can_signal);

/* Returns 0 or PHASER_NO_MEMORY. `size` includes the null byte. */
int heap_set_name(phaser_t *p, struct slot *slot, const char *name, size_t size);

#endif
