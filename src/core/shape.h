/* Which phasers get hidden tiers, and which trees a fanned-out release.
 *
 * From time to time, whoever closes a phaser *reviews* it: compares its parties with the CPUs that
 * the tree's last arrivals came from. That is only advice. If the tiers should change, it sets
 * FLAG_RESHAPE, and whoever next closes the phaser rebuilds them while it has it to itself. */
#ifndef CORE_SHAPE_H
#define CORE_SHAPE_H

#include "core/object.h"

void shape_init(phaser_t *p);

/* The tree has a child or a party that only waits, so it may be wide however few the root counts.
 */
static inline void shape_note_others(phaser_t *root)
{
    if (!root->attachment)
        sys_store(&root->shape.least_parties, 0, RELAXED);
}

/* Parties have come to `p`, or left its tiers. */
void shape_note_change(phaser_t *p);

static inline bool shape_is_reviewed(const phaser_t *p, unsigned parties)
{
    return parties >= sys_load(&p->shape.least_parties, RELAXED);
}

void shape_review(struct waiter *waiter, phaser_t *p, uint32_t phase, unsigned parties);

/* For the thread that has closed a child in `phase`, or has completed that phase at the root. */
ALWAYS_INLINE void shape_review_if_due(struct waiter *waiter, phaser_t *p, uint32_t phase,
                                       unsigned parties)
{
    if (unlikely(shape_is_reviewed(p, parties)) &&
        phases_between(sys_load(&p->shape.reviewed_at, RELAXED), phase) >=
            sys_load(&p->shape.interval, RELAXED))
        shape_review(waiter, p, phase, parties);
}

/* Answers FLAG_RESHAPE, for the thread that has closed `p` in `phase` and is combining there. */
void shape_change(phaser_t *p, uint32_t phase);

void shape_free(phaser_t *p);

#endif
