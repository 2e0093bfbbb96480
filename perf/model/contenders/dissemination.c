/* The dissemination barrier. In round r, each party signals the one 2^r places on, and waits for
 * the one 2^r places back. After log2(parties) rounds it has heard, indirectly, from all. */
#include "contender.h"

enum { MOST_ROUNDS = 8 };
_Static_assert(MOST_PARTIES <= 1 << MOST_ROUNDS, "a flag for each round");

static struct flag signals[MOST_PARTIES][MOST_ROUNDS];

static bool create(int parties)
{
    for (int party = 0; party < parties; party++)
        flags_clear(signals[party], MOST_ROUNDS);
    return true;
}

static bool meet(const struct member *self)
{
    for (int round = 0; 1 << round < self->parties; round++) {
        flag_set(&signals[(self->index + (1 << round)) % self->parties][round], self->epoch);
        flag_await(&signals[self->index][round], self->epoch);
    }
    return true;
}

const struct contender dissemination_contender = {
    .name = "dissemination", .summary = "log2(n) rounds of flags", .create = create, .meet = meet};
