/* Who has joined a phaser. Seats and rosters link by distance, so they work in shared memory too.
 *
 * A phaser's members change under the tree's lock, and only while the party concerned is registered
 * and has not signalled. That holds the phaser and all its ancestors open, so whoever closes one of
 * them can read its members without the lock. */
#ifndef PARTY_ROSTER_H
#define PARTY_ROSTER_H

#include "core/object.h"

#include <phaser/reduce.h>

/* Room that grows on demand. */
struct buffer {
    distance_t data;
    size_t capacity;
    void *allocation; /* unused in shared memory */
};

static inline void *buffer_data(const struct buffer *buffer)
{
    return at_distance(buffer, buffer->data);
}

/* What the contributors to one phase must agree on. */
struct terms {
    int32_t count; /* or, in a result, an error */
    uint16_t size; /* of an element; 0 if nothing is offered */
    uint8_t type;
    uint8_t op;
};

/* A contribution, or the result of combining some. Data that does not fit is in `large`. */
struct offer {
    struct terms terms;
    unsigned char small[CARGO_SIZE - sizeof(struct terms)];
};

/* A seat or a child, as its phaser sees it when combining. */
struct member {
    struct link link;
    distance_t offer;
    struct buffer large;
    phaser_reducer_t reducer;
    bool is_seat;
};

struct seat {
    _Alignas(CACHE_LINE) struct member member; /* not listed if the party is wait-only */
    struct link waiting;                       /* in the root's waiters, if it can wait */
    phaser_t *child;                           /* its phaser, or NULL for the root */
    struct buffer name;                        /* under the lock; no capacity if unnamed */

    /* Written in each phase. Reports may read the atomics at any time. */
    _Alignas(CACHE_LINE) _Atomic uint32_t due; /* the phase that its next arrival counts for */
    _Atomic uint32_t position;                 /* the phase that its next wait is for */
    _Atomic uint64_t backlog;                  /* signals made, from `due` on, and not delivered */
    _Atomic int thread_id;                     /* of the last thread that used it */
    _Atomic int process_id;                    /* of that thread, in a shared phaser; else 0 */
    uint32_t joined;                           /* the phase that it joined, for reports */
    _Atomic uint32_t ticket;                   /* in a shared phaser: names the valid handle */
    uint32_t horizon;                          /* under the lock: `due` + `backlog`, if queued */
    phaser_mode_t mode;
    bool left;          /* under the lock: its handle is gone, and it deregisters when next due */
    struct link queued; /* under the lock: in the root's queue for `due` */

    /* Its place in the order of joining; 0 until it is listed. Aligns the data as in a cargo. */
    _Alignas(CACHE_LINE) _Atomic uint64_t rank;
    struct offer offer;
};

struct roster {
    struct link members;  /* in the order of joining, which is the order of combining */
    struct member branch; /* this phaser in its parent; its offer is the block's cargo */

    /* Chunks of a large reduction, for waiters to help with. */
    _Alignas(CACHE_LINE) _Atomic uint32_t unclaimed;
    _Atomic uint32_t unfinished;

    /* In the root alone. */
    _Alignas(CACHE_LINE) _Atomic uint32_t queued_count;
    struct link queued[2]; /* seats with something to deliver in an even or an odd phase */
    struct link waiters;
    uint64_t joins;
};

/* Where seats and buffers come from. Each returns 0 or an error; seats come under the lock. */
struct venue {
    int (*take_seat)(phaser_t *root, struct seat **out); /* zeroed, but for any buffers it has */
    void (*return_seat)(phaser_t *root, struct seat *seat);
    int (*grow)(phaser_t *root, struct buffer *buffer, size_t size); /* may drop the contents */

    /* Optional, for seats that outlive a process's handles. claim() makes the seat the calling
     * process's, or refuses a handle whose seat is no longer its own. The other two enclose each
     * change to the company's list of handles, so that fork() never copies half of one. */
    int (*claim)(phaser_party_t *party);
    void (*hold_forks)(void);
    void (*allow_forks)(void);
};

enum { PREFETCHED_OFFERS = 4 }; /* all of them, at the default fan-in */

/* One process's view of a phaser's roster. If a phaser has one, so do all its ancestors. */
struct company {
    struct roster own_roster; /* unused in a shared phaser */
    struct roster *roster;
    const struct venue *venue;
    struct link handles; /* under the lock */
    /* Where the first few members' offers were when this process last combined. Only prefetched. */
    _Atomic(const struct offer *) recent_offers[PREFETCHED_OFFERS];

    /* In a shared phaser: the process's count of threads that are between changing a seat and
     * changing the state to match, or are advancing. Plain signals count only if `recountable`,
     * which means that survivors will finish whatever a dead process began. */
    _Atomic uint32_t *busy;
    bool recountable;
};

struct phaser_party {
    _Alignas(CACHE_LINE) phaser_t *phaser;
    struct seat *seat;
    struct link link;
    phaser_mode_t mode;
    uint32_t phase;
    uint32_t ticket;
    uint32_t allowance; /* signals that max_lead is known to permit */
    bool signalled;     /* and has yet to wait */
    bool offered;       /* the seat's offer is its last signal's */
    void *out;
    struct party_record *record; /* the observer's */
};

static inline struct roster *roster_of(const phaser_t *p)
{
    return p->company->roster;
}

static inline struct offer *member_offer(const struct member *member)
{
    return at_distance(member, member->offer);
}

static inline phaser_t *seat_phaser(const struct seat *seat, phaser_t *root)
{
    return seat->child ? seat->child : root;
}

static inline int buffer_reserve(phaser_t *p, struct buffer *buffer, size_t size)
{
    return size <= buffer->capacity ? 0 : p->company->venue->grow(p->root, buffer, size);
}

static inline void company_begin_change(const struct company *company)
{
    /* ACQUIRE keeps the change after it. The change's own RELEASE then publishes the count. */
    if (unlikely(company->busy))
        sys_add(company->busy, 1, ACQUIRE);
}

static inline void company_end_change(const struct company *company)
{
    if (unlikely(company->busy))
        sys_sub(company->busy, 1, RELEASE); /* publishes the change to a recount */
}

/* Gives `p` and its ancestors a company, if they lack one. Under the lock, unless `p` is new. A
 * shared phaser then points the company at its own roster and venue. Returns 0 or an error. */
int company_establish(phaser_t *p);

/* Prepares a zeroed roster for the phaser that has this block. */
void roster_init(struct roster *roster, struct block *block);

/* These need the lock. A listed seat that can signal pins its phaser; the pin is the caller's to
 * drop, once the party has deregistered. */
void roster_list(phaser_t *p, struct seat *seat);
void roster_discard(phaser_t *p, struct seat *seat);

/* Frees a handle, under the lock. Its seat no longer counts as a waiter, and goes if wait-only. */
void roster_free_handle(phaser_party_t *party);

/* These add and free a handle, under the lock, and leave its seat alone. */
void roster_keep_handle(phaser_party_t *party);
void roster_drop_handle(phaser_party_t *party);

#endif
