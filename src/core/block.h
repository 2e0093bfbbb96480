/* The words that the parties of one phaser synchronise on. A block has no pointers, so it works the
 * same wherever it is mapped.
 *
 * While all parties are anonymous, `anonymous` is the phaser's state word. The first party of any
 * other kind, or the prospect of tiers, *splits* the block for good: it flags that word, and
 * `state` takes over from a copy. `anonymous` then goes on counting the anonymous parties alone.
 * Their arrivals take from it before they reach `state`, so none can stand in for a handle or a
 * child. */
#ifndef CORE_BLOCK_H
#define CORE_BLOCK_H

#include "core/state.h"
#include "core/terms.h"
#include "park/eventcount.h"

#define STATE_SPLIT STATE_FLAG
/* What `state` holds until then. No real state has 65535 unarrived and no parties. */
#define STATE_UNUSED (STATE_FLAG | UINT16_MAX)

/* The rest of the state's line, and then the result's descriptor, which seldom changes. */
enum { INLINE_RESULT_SIZE = CACHE_LINE - 2 * sizeof(state_t) + sizeof(uint64_t) };

/* What a phase needs besides the one CAS. Each is set before the arrival that it concerns. */
enum {
    FLAG_COMBINE = 1 << 0,  /* whoever closes this phaser calls party_hooks.combine */
    FLAG_DELIVER = 1 << 1,  /* whoever advances this root then calls party_hooks.deliver */
    FLAG_ELECTION = 1 << 2, /* someone in this root's tree wants one waiter elected */
    FLAG_REOPENS = 1 << 3,  /* a child may take back its arrival; see core_allow_reopening() */
    FLAG_TERMS = 1 << 4,    /* whoever closes this phaser folds its terms */
    FLAG_RESHAPE = 1 << 5,  /* and rebuilds its tiers. It may be set at any time; see shape.h. */
    FLAG_TIERED = 1 << 6,   /* it has or may get tiers, and is split for that reason */
    FLAG_MIXED = 1 << 7     /* it has had a party that is not anonymous */
};

struct block {
    /* The only line that moves between CPUs in a plain phase. */
    _Alignas(CACHE_SPAN) _Atomic state_t anonymous;
    _Atomic state_t state;
    union { /* a small reduction travels with the state */
        unsigned char inline_result[INLINE_RESULT_SIZE];
        struct terms terms; /* with FLAG_TERMS */
    };

    /* Read in each phase, and written only when someone sleeps or something changes. */
    _Alignas(CACHE_SPAN) _Atomic uint32_t flags;

    /* In roots alone. */
    struct eventcount parity[2];   /* waiters for even and odd phases */
    struct eventcount side;        /* any other wait that termination must end */
    _Atomic uint32_t unelected[2]; /* the marks of phases whose last arrival was no candidate */
    _Atomic uint32_t abandoned;    /* the mark of a phase that needs a destroyed phaser's party */
    _Atomic uint64_t ending;       /* see advance.c; set once, before the state is terminated */
};

_Static_assert(offsetof(struct block, terms) + sizeof(struct terms) <= CACHE_LINE, "one line");

/* For zeroed memory that no other thread has yet. */
static inline void block_init(struct block *block, state_t state)
{
    sys_store(&block->anonymous, state, RELAXED);
    sys_store(&block->state, STATE_UNUSED, RELAXED);
}

/* Reads the state, and gives the word that holds it. `order` is ACQUIRE or SEQ_CST. */
ALWAYS_INLINE state_t block_locate(struct block *block, _Atomic state_t **word, memory_order order)
{
    state_t state = sys_load(*word = &block->state, order);
    if (state != STATE_UNUSED)
        return state;
    state_t anonymous = sys_load(*word = &block->anonymous, order);
    if (likely(!(anonymous & STATE_SPLIT)))
        return anonymous;
    /* A split word stands still until it has been copied, so until then it is still the truth. */
    state = sys_load(*word = &block->state, order);
    return state == STATE_UNUSED ? anonymous & ~STATE_SPLIT : state;
}

ALWAYS_INLINE state_t block_load(struct block *block, memory_order order)
{
    _Atomic state_t *word;
    return block_locate(block, &word, order);
}

/* Returns the word that is the state from now on. Anyone may finish a split that another began. */
static inline _Atomic state_t *block_split(struct block *block)
{
    /* ACQUIRE pairs with the arrivals so far, and RELEASE carries them over to whoever acquires
     * the new word. Sleepers look at that word first, so the flag is no condition of theirs. The
     * first RELEASE publishes FLAG_TIERED. */
    if (unlikely(sys_load(&block->state, RELAXED) == STATE_UNUSED)) {
        state_t last = sys_or(&block->anonymous, STATE_SPLIT, ACQ_REL) & ~STATE_SPLIT;
        state_t unused = STATE_UNUSED;
        sys_cas(&block->state, &unused, last, RELEASE, RELAXED);
    }
    return &block->state;
}

/* Sets flags, without taking the line from its readers if they are set. */
static inline void block_set_flags(struct block *block, uint32_t flags)
{
    /* SEQ_CST for FLAG_DELIVER: see core_deliver(). ACQUIRE puts another's setting of it before our
     * look at the phase. An arrival publishes the other flags. */
    if ((sys_load(&block->flags, ACQUIRE) & flags) != flags)
        sys_or(&block->flags, flags, SEQ_CST);
}

#endif
