/* What a tree keeps about parties with handles. A *slot* is the part of a party that others read,
 * and that may outlive its handle. Slots and tables link by distance, so they work wherever they
 * are mapped.
 *
 * Whoever closes a phaser reads its members without a lock. A slot with no contribution changes
 * nothing there, so it may be appended at any time. It is freed only while its party is unarrived,
 * which holds the phaser and all its ancestors open. */
#ifndef PARTY_SLOT_H
#define PARTY_SLOT_H

#include "base/open_list.h"
#include "core/object.h"
#include "party/descriptor.h"

/* Room that grows on demand. */
struct buffer {
    _Atomic uintptr_t place; /* in the allocator's terms */
    _Atomic size_t capacity;
};

/* One party's data, or the result of combining some. Data that does not fit is in a buffer. */
struct contribution {
    unsigned char small[INLINE_RESULT_SIZE - sizeof(struct descriptor)];
    struct descriptor descriptor;
};

/* How many signal-wait parties stand behind a result. */
struct turnout {
    uint32_t contributors;
    uint32_t abstainers;
};

/* A slot or a child, as its phaser sees it when combining. */
struct member {
    struct open_link link;
    distance_t contribution;
    struct buffer large;
    struct turnout turnout; /* of a child, or of the root */
    bool is_slot;
    const unsigned char *borrowed; /* the party's own array, in place of a copy; see borrow.h */
    phaser_reducer_t reducer;
};

/* A slot's `backlog` counts the signals that it has made and that are not yet delivered. */
enum { BACKLOG_LEFT = 1 /* and then it leaves */, BACKLOG_SIGNAL = 2 };

struct slot {
    _Alignas(CACHE_LINE) struct member member; /* not listed if the party is wait-only */
    struct open_link in_tree;
    phaser_t *child; /* its phaser, or NULL for the root */
    distance_t name; /* 0 if it has none */
    uint16_t leaf;   /* its index in its phaser's tiers, plus one; 0 if it has none */
    uint8_t term;    /* likewise, its place among the terms; see terms.h */

    /* Written in each phase. Reports may read the atomics at any time. */
    _Alignas(CACHE_LINE) _Atomic uint32_t next_phase; /* the first that it has not signalled */
    _Atomic uint32_t position; /* the mark of the phase that its next wait is for, if it has one */
    _Atomic uint64_t backlog;
    struct stack_link pending; /* while it has a backlog */
    uint32_t due;              /* the phase that the first of its backlog is for */
    _Atomic uint32_t joined;   /* the phase that it joined */
    _Atomic int thread_id;     /* of the last thread that used it */
    _Atomic uint8_t role;      /* its mode plus one; 0 unless it has joined */

    _Alignas(CACHE_LINE) struct contribution contribution;
};

struct party_table {
    struct open_link members; /* in the order of joining, which is the order of combining */
    struct member branch;     /* this phaser in its parent; its contribution is in the block */
    uint32_t inputs;          /* the members that contributed to the result */
    bool result_is_spare;
    bool was_small; /* the last result that was combined from the slots could have been a term */

    /* Chunks of a large reduction, for waiters to help with. */
    _Alignas(CACHE_LINE) _Atomic uint32_t unclaimed;
    _Atomic uint32_t unfinished;
    _Atomic bool reads_borrowed; /* see borrow.h */
    uint32_t shared_out_in;      /* the mark of the last phase that had chunks */
    struct buffer spare; /* the result, if a helper that was left behind may write to the other */

    /* In the root alone. */
    _Alignas(CACHE_LINE) struct open_link slots;  /* of the whole tree */
    _Atomic uint32_t signal_waiters;              /* the signal-wait parties among them */
    _Alignas(CACHE_LINE) struct stack pending[2]; /* see pending.h */
    _Atomic int64_t handoff;
    _Atomic uint32_t floor; /* see lead.h */
};

/* Where a tree's slots and buffers live. */
struct slot_allocator {
    /* Takes back a slot that has no role and no contribution. The caller holds no lock. */
    void (*release)(phaser_t *root, struct slot *slot);
    /* Returns 0 or an error. It may drop the contents. */
    int (*grow)(phaser_t *root, struct buffer *buffer, size_t size);
    /* The address of a buffer's place. NULL if there is no room to map it. */
    void *(*locate)(const phaser_t *root, uintptr_t place);
    /* Slots and buffers stay readable for good, so a slow helper can be left behind. */
    bool never_frees;
};

enum { PREFETCHED_MEMBERS = 4 }; /* all of them, at the default fan-in */

/* A phaser's table, and what goes with it. If a phaser has one, so do all its ancestors. */
struct party_state {
    struct party_table own_table; /* unused if `table` lies elsewhere */
    struct party_table *table;
    const struct slot_allocator *allocator;
    /* Where the first few contributions were at the last combining. Only prefetched. */
    _Atomic(const void *) recent[PREFETCHED_MEMBERS];

    /* Under the tree's lock. */
    _Alignas(CACHE_LINE) struct link handles; /* those that go when this phaser is destroyed */
    struct open_link *scan_at;                /* see lead.c */
    uint32_t scan_least;
    const phaser_party_t *remote; /* in the root; see phaser_party_set_remote() */
};

struct phaser_party {
    _Alignas(CACHE_LINE) phaser_t *phaser;
    struct slot *slot;
    phaser_mode_t mode;
    uint32_t phase;
    uint32_t allowance;    /* signals that max_lead is known to permit */
    uint32_t contributors; /* to the last phase that it waited for */
    bool signalled;        /* and has yet to wait */
    bool contributed;      /* or abstained, with its last signal */
    bool rounds;           /* it wants an exact sum as a double */
    bool is_remote;
    void *out;
    uint64_t lease;              /* the allocator's */
    struct party_record *record; /* the listener's */
    struct link link;
};

static inline struct party_table *table_of(const phaser_t *p)
{
    return p->party_state->table;
}

static inline struct contribution *member_contribution(const struct member *member)
{
    return at_distance(member, member->contribution);
}

/* For a member that is a child. */
static inline struct block *branch_block(const struct member *member)
{
    return container_of((void *)member_contribution(member), struct block, inline_result);
}

static inline phaser_t *slot_phaser(const struct slot *slot, phaser_t *root)
{
    return slot->child ? slot->child : root;
}

/* ACQUIRE pairs with slot_activate(). */
static inline bool slot_has_mode(const struct slot *slot, phaser_mode_t mode)
{
    return sys_load(&slot->role, ACQUIRE) == mode + 1;
}

static inline bool slot_can_signal(const struct slot *slot)
{
    return slot_has_mode(slot, PHASER_SIGNAL_WAIT) || slot_has_mode(slot, PHASER_SIGNAL_ONLY);
}

/* Never NULL. */
static inline const char *slot_name(const struct slot *slot)
{
    return slot->name ? at_distance(slot, slot->name) : "";
}

/* Returns 0 or an error. Only one thread at a time may grow a buffer. */
static inline int buffer_reserve(const phaser_t *p, struct buffer *buffer, size_t size)
{
    return size <= sys_load(&buffer->capacity, RELAXED)
               ? 0
               : p->party_state->allocator->grow(p->root, buffer, size);
}

/* For allocators. RELEASE: whoever sees the capacity sees a place that has it. */
static inline void buffer_move(struct buffer *buffer, uintptr_t place, size_t capacity)
{
    sys_store(&buffer->place, place, RELAXED);
    sys_store(&buffer->capacity, capacity, RELEASE);
}

/* NULL unless `size` bytes can be reached. */
static inline unsigned char *buffer_data(const phaser_t *p, const struct buffer *buffer,
                                         size_t size)
{
    if (sys_load(&buffer->capacity, ACQUIRE) < size)
        return NULL;
    return p->party_state->allocator->locate(p->root, sys_load(&buffer->place, RELAXED));
}

/* These prepare zeroed memory. */
void party_table_init(struct party_table *table, struct block *block);
void slot_init(struct slot *slot);

/* Makes a listed slot a party's, from `phase` on. One that can signal has just been registered. */
void slot_activate(phaser_t *root, struct slot *slot, phaser_mode_t mode, uint32_t phase);

/* Gives a slot back to its allocator. One that can signal must be unarrived, and is the caller's to
 * deregister. */
void slot_release(phaser_t *root, struct slot *slot);

#endif
