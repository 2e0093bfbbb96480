/* The words that the parties of one phaser synchronise on. A block has no pointers and starts
 * zeroed but for its state, so it works the same in memory that several processes map. */
#ifndef CORE_BLOCK_H
#define CORE_BLOCK_H

#include "core/state.h"
#include "sys/compiler.h"
#include "sys/lock.h"
#include "wait/gate.h"

enum { CARGO_SIZE = CACHE_LINE - sizeof(state_t) };

/* What a phase needs besides the one CAS. Each is set before the arrival that it concerns. */
enum {
    DUTY_COMBINE = 1 << 0, /* whoever closes this phaser calls party_hooks.combine */
    DUTY_DELIVER = 1 << 1, /* whoever advances this root then calls party_hooks.deliver */
    /* Not duties, but read with them: the kinds of party that this phaser has ever had. */
    HAD_ANONYMOUS = 1 << 2,
    HAD_HANDLES = 1 << 3
};

/* Beside the reason in `ending`: on_advance ended the tree, so the last reduction is whole. */
enum { ENDED_BY_CALLBACK = 1 << 16 };

struct block {
    /* The only line that moves between CPUs in a plain phase. */
    _Alignas(CACHE_SPAN) _Atomic state_t state;
    unsigned char cargo[CARGO_SIZE]; /* a small reduction's result travels with the state */

    /* Read in each phase, and written only when someone sleeps or something changes. */
    _Alignas(CACHE_SPAN) _Atomic uint32_t duties;

    /* In roots alone. */
    struct gate parity[2];   /* waiters for even and odd phases */
    struct gate side;        /* any other wait that termination must end */
    _Atomic uint64_t ending; /* code:32, reason:32; set once, before the state is terminated */
    struct sys_lock lock;    /* the tree's shape and its lists of parties */
};

#endif
