/* The buffers of large reductions.
 *
 * A placed segment has an area for each. A named one takes room from the end of its file as buffers
 * grow. Each process maps that in pieces of doubling size when it first needs them, and keeps them,
 * so address space follows use and no buffer ever moves under a reader. Nothing takes a lock. */
#ifndef SHARED_STORAGE_H
#define SHARED_STORAGE_H

#include "shared/attachment.h"

/* slot_allocator. A buffer's place is its offset from the start of the segment. */
int storage_grow(phaser_t *root, struct buffer *buffer, size_t size);
void *storage_locate(const phaser_t *root, uintptr_t place);

void storage_unmap(struct attachment *attachment);

#endif
