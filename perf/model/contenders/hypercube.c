/* A tree embedded in a hypercube, the default of LLVM's libomp. Write a party's index in base 4.
 * Its parent has the lowest non-zero digit cleared. Arrivals go up by one flag for each party, and
 * the release comes down by another, to the largest subtree first. */
#include "contender.h"

enum { BRANCHES = 4 };

static struct flag arrived[MOST_PARTIES], released[MOST_PARTIES];

static bool create(int parties)
{
    flags_clear(arrived, parties);
    flags_clear(released, parties);
    return true;
}

/* Returns the stride of the first level at which the party has no children. */
static int gather(const struct member *self)
{
    int stride = 1;
    for (; stride < self->parties && self->index % (stride * BRANCHES) == 0; stride *= BRANCHES) {
        for (int branch = 1; branch < BRANCHES; branch++) {
            int child = self->index + branch * stride;
            if (child < self->parties)
                flag_await(&arrived[child], self->epoch);
        }
    }
    return stride;
}

static void release(const struct member *self, int stride)
{
    for (; stride > 0; stride /= BRANCHES) {
        for (int branch = BRANCHES - 1; branch > 0; branch--) {
            int child = self->index + branch * stride;
            if (child < self->parties)
                flag_set(&released[child], self->epoch);
        }
    }
}

static bool meet(const struct member *self)
{
    int stride = gather(self);
    if (self->index != 0) {
        flag_set(&arrived[self->index], self->epoch);
        flag_await(&released[self->index], self->epoch);
    }
    release(self, stride / BRANCHES);
    return true;
}

const struct contender hypercube_contender = {
    .name = "hypercube", .summary = "4-way flags up and down", .create = create, .meet = meet};
