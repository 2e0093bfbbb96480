#include "record.h"

#include <string.h>

/* The elements are merged only if they fit in `room` bytes. Otherwise they follow in blocks. */
static void merge(struct terms *terms, void *total, struct terms next_terms, const void *next,
                  size_t room)
{
    if (!next_terms.given)
        return;
    if (!terms->given) {
        *terms = next_terms;
        memcpy(total, next, room);
    } else if (memcmp(terms, &next_terms, sizeof *terms) != 0) {
        *terms = terms_of_error(PHASER_MISMATCH);
    } else if (terms->count > 0 && terms_bytes(*terms) <= room) {
        phaser_combine(total, next, terms->count, (phaser_type_t)terms->type,
                       (phaser_op_t)terms->op);
    }
}

void record_merge(struct record *total, const struct record *next)
{
    merge(&total->terms, total->data, next->terms, next->data, sizeof total->data);
    total->has_parties |= next->has_parties;
    if (next->terminates && (!total->terminates || next->rank < total->rank)) {
        total->terminates = true;
        total->rank = next->rank;
        total->code = next->code;
    }
}

void block_merge(struct block *total, const struct block *next)
{
    merge(&total->terms, total->data, next->terms, next->data, sizeof total->data);
}
