/* A two-level barrier, of the kind that libomp calls distributed. Each party sets a flag of its
 * own. A group's leader polls its members' flags, and party 0 polls the leaders'. Many waiters
 * share a release word: the leaders and group 0 watch the first, and each other group its leader's.
 */
#include "contender.h"

/* Below this, a second level costs more than it saves. */
enum { SMALLEST_GROUP = 4 };

static struct flag arrived[MOST_PARTIES], released[MOST_PARTIES / SMALLEST_GROUP];

static bool create(int parties)
{
    flags_clear(arrived, parties);
    flags_clear(released, (parties + SMALLEST_GROUP - 1) / SMALLEST_GROUP);
    return true;
}

/* Near the square root, which balances the two levels. */
static int group_size(int parties)
{
    int size = SMALLEST_GROUP;
    while (size * size < parties)
        size *= 2;
    return size;
}

static void gather(const struct member *self, int stride, int end)
{
    for (int other = self->index + stride; other < end && other < self->parties; other += stride)
        flag_await(&arrived[other], self->epoch);
}

static bool meet(const struct member *self)
{
    int size = group_size(self->parties);
    int group = self->index / size;
    bool leads = self->index % size == 0;
    if (leads)
        gather(self, 1, self->index + size);
    if (self->index == 0) {
        gather(self, size, self->parties);
    } else {
        flag_set(&arrived[self->index], self->epoch);
        flag_await(&released[leads ? 0 : group], self->epoch);
    }
    if (leads)
        flag_set(&released[group], self->epoch);
    return true;
}

const struct contender distributed_contender = {.name = "distributed",
                                                .summary = "two levels of flags, shared releases",
                                                .create = create,
                                                .meet = meet};
