/* Ending a handle. */
#ifndef API_JOIN_H
#define API_JOIN_H

#include "party/slot.h"

enum departure {
    LEAVE_ALWAYS,  /* even with a handle that this process has inherited and not used */
    LEAVE_IF_OURS, /* otherwise that one is only freed */
    LEAVE_LATER    /* the same, and never advances: a waiter does the rest */
};

/* Returns as phaser_leave(). */
int leave_party(struct waiter *waiter, phaser_party_t *party, enum departure how);

#endif
