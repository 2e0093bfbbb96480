/* The plain data that the phaser has to order: stamps, reductions and the callback's count. */
#include "soak.h"

#include <stdlib.h>

/* A producer under max_lead uses the smallest ring that the manual allows. */
static int slot(const struct actor *actor, int phase)
{
    int max_lead = actor->round->options.max_lead;
    return actor->role == PRODUCER && max_lead ? phase % (max_lead + 2) : phase;
}

void stamp(struct actor *self, int phase)
{
    self->stamps[slot(self, phase)] = phase + 1;
}

void check_stamps(const struct round *round, int phase)
{
    for (int i = 0; i < round->actor_count && phase < round->phases; i++) {
        const struct actor *actor = &round->actors[i];
        if (actor->role <= PRODUCER)
            EXPECT_EQUAL(actor->stamps[slot(actor, phase)], phase + 1);
    }
}

int reduction_length(const struct round *round, int phase)
{
    /* None; within the state's line; in a buffer; in chunks; in so many that sleepers help. */
    static const int lengths[] = {0, 0, 0, 0, 0, 0, 0, 0, 1, 1, 1, 5, 6, 100, 100, 4500};
    enum { LONGEST = 70000, LONGEST_EVERY = 500 };
    uint64_t random = round->seed * MOST_PHASES + (uint64_t)phase;
    if (round->weight == 0 || phase >= round->phases)
        return 0;
    return pick(&random, LONGEST_EVERY) ? lengths[pick(&random, sizeof lengths / sizeof *lengths)]
                                        : LONGEST;
}

static void check_sums(const struct round *round, int phase, const int64_t *sums, int length)
{
    for (int i = 0; i < length; i++)
        EXPECT_EQUAL(sums[i], round->weight * (phase + i + 1));
}

bool check_advance(int phase, int parties, void *context)
{
    struct round *round = context;
    EXPECT_EQUAL(round->callbacks++, phase);
    check_stamps(round, phase);
    if (!is_shared(round)) { /* there, this process's own attachment is not to hand */
        const void *sums = NULL;
        int length = phaser_reduction(round->nodes[0], &sums);
        EXPECT_EQUAL(length, reduction_length(round, phase));
        check_sums(round, phase, sums, length);
    }
    return parties == 0 || (round->ending == BY_CALLBACK && phase == round->last_phase);
}

static void add(void *total, const void *next, int count, void *context)
{
    (void)context;
    for (int i = 0; i < count; i++)
        ((int64_t *)total)[i] += ((const int64_t *)next)[i];
}

static int exchange(struct actor *self, int phase, int64_t *data, int length)
{
    static const phaser_reducer_t adder = {.size = sizeof(int64_t), .combine = add};
    bool by_reducer = phase % 3 == 0 && !is_shared(self->round);
    note(self, "reducing", phase);
    if (pick(&self->random, 2))
        return by_reducer
                   ? phaser_allreduce_with(self->party, data, data, length, &adder)
                   : phaser_allreduce(self->party, data, data, length, PHASER_INT64, PHASER_SUM);
    int result = by_reducer
                     ? phaser_contribute_with(self->party, data, data, length, &adder)
                     : phaser_contribute(self->party, data, data, length, PHASER_INT64, PHASER_SUM);
    return result < 0 ? result : wait_somehow(self, result);
}

int reduce(struct actor *self, int phase)
{
    const struct round *round = self->round;
    int length = reduction_length(round, phase);
    EXPECT(length > 0);
    int64_t *data = malloc((size_t)length * sizeof *data);
    EXPECT(data);
    for (int i = 0; i < length; i++)
        data[i] = (int64_t)(self->index + 1) * (phase + i + 1);
    int result = exchange(self, phase, data, length);
    if (result >= 0 || (round->ending == BY_CALLBACK && phase == round->last_phase))
        check_sums(round, phase, data, length);
    free(data);
    return result;
}
