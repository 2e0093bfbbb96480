#include "shared/storage.h"

#define FIRST_PIECE (UINT64_C(64) << 10) /* a whole number of pages of any size */

static uint64_t storage_start(const struct attachment *attachment)
{
    return (attachment->mapping.size + FIRST_PIECE - 1) / FIRST_PIECE * FIRST_PIECE;
}

/* Offsets here are from the start of the storage. */
static uint64_t piece_start(unsigned piece)
{
    return (FIRST_PIECE << piece) - FIRST_PIECE;
}

static unsigned piece_at(uint64_t offset)
{
    return 63U - (unsigned)__builtin_clzll(offset / FIRST_PIECE + 1);
}

void *storage_locate(const phaser_t *root, uintptr_t place)
{
    struct attachment *attachment = root->attachment;
    if (!attachment->mapping.file.fd)
        return at_distance(attachment->mapping.segment, place);
    uint64_t offset = place - storage_start(attachment);
    unsigned piece = piece_at(offset);
    /* ACQUIRE and RELEASE pass a mapping between threads. */
    void *memory = sys_load(&attachment->pieces[piece], ACQUIRE);
    if (!memory) {
        void *ours =
            sys_shm_map(&attachment->mapping.file, storage_start(attachment) + piece_start(piece),
                        FIRST_PIECE << piece);
        if (!ours)
            return NULL;
        sys_shm_skip_in_dumps(ours, FIRST_PIECE << piece);
        if (sys_cas(&attachment->pieces[piece], &memory, ours, ACQ_REL, ACQUIRE))
            memory = ours;
        else
            sys_shm_unmap(ours, FIRST_PIECE << piece);
    }
    return at_distance(memory, offset - piece_start(piece));
}

/* Takes `size` bytes that lie within one piece. Returns their place, or 0 if there is no room.
 * RELAXED: the count only has to give each caller bytes of its own. */
static uintptr_t take_room(const phaser_t *root, size_t size)
{
    const struct attachment *attachment = root->attachment;
    _Atomic uint64_t *used = &segment_of(root)->storage_used;
    uint64_t before = sys_load(used, RELAXED);
    uint64_t offset;
    do {
        for (offset = before; offset + size > piece_start(piece_at(offset) + 1);)
            offset = piece_start(piece_at(offset) + 1);
        if (piece_at(offset) >= STORAGE_PIECES)
            return 0;
    } while (!sys_cas(used, &before, offset + size, RELAXED, RELAXED));
    uintptr_t place = storage_start(attachment) + offset;
    if (mapping_commit(&attachment->mapping, place, size))
        return place;
    sys_shm_discard(&attachment->mapping.file, place, size);
    uint64_t after = offset + size;
    sys_cas(used, &after, before, RELAXED, RELAXED);
    return 0;
}

int storage_grow(phaser_t *root, struct buffer *buffer, size_t size)
{
    const struct mapping *mapping = &root->attachment->mapping;
    size_t limit = mapping->segment->header.config.max_reduce_bytes;
    uintptr_t old_place = sys_load(&buffer->place, RELAXED);
    size_t old_size = sys_load(&buffer->capacity, RELAXED);
    if (size > limit)
        return PHASER_SEGMENT_FULL;
    if (!mapping->file.fd) {
        if (!mapping_commit(mapping, old_place, size))
            return PHASER_NO_MEMORY;
        buffer_move(buffer, old_place, size);
        return 0;
    }
    /* Doubling keeps the room that is left behind smaller than what is in use. */
    size = size > 2 * old_size ? size : limit < 2 * old_size ? limit : 2 * old_size;
    uintptr_t place = take_room(root, (size + CACHE_SPAN - 1) / CACHE_SPAN * CACHE_SPAN);
    if (!place)
        return PHASER_NO_MEMORY;
    buffer_move(buffer, place, size);
    if (old_size)
        sys_shm_discard(&mapping->file, old_place, old_size);
    return 0;
}

void storage_unmap(struct attachment *attachment)
{
    for (unsigned piece = 0; piece < STORAGE_PIECES; piece++) {
        void *memory = sys_load(&attachment->pieces[piece], RELAXED); /* no call is inside */
        if (memory)
            sys_shm_unmap(memory, FIRST_PIECE << piece);
    }
}
