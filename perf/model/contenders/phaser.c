/* The library's calls as contenders. */
#include "contender.h"

#include <phaser.h>
#include <stddef.h>

static struct {
    _Alignas(CACHE_SPAN) phaser_t *phaser;
    phaser_party_t *handles[MOST_PARTIES];
} team;

static bool create_anonymous(int parties)
{
    return phaser_create(&team.phaser, parties, NULL) == 0;
}

static bool create_passive(int parties)
{
    phaser_options_t options = {.wait_policy = PHASER_POLICY_PASSIVE};
    return phaser_create(&team.phaser, parties, &options) == 0;
}

static bool create_joined(int parties)
{
    bool joined = phaser_create(&team.phaser, 0, NULL) == 0;
    for (int party = 0; joined && party < parties; party++)
        joined = phaser_join(team.phaser, PHASER_SIGNAL_WAIT, &team.handles[party]) >= 0;
    return joined;
}

static bool create_tree(int parties)
{
    return phaser_create_tree(&team.phaser, parties, team.handles, NULL, NULL) == 0;
}

static bool destroy(void)
{
    return phaser_destroy(team.phaser) == 0;
}

static bool arrive_and_await(const struct member *self)
{
    (void)self;
    return phaser_arrive_and_await(team.phaser) >= 0;
}

static bool arrive_then_await(const struct member *self)
{
    (void)self;
    int phase = phaser_arrive(team.phaser);
    return phase >= 0 && phaser_await(team.phaser, phase) >= 0;
}

static bool next(const struct member *self)
{
    return phaser_next(team.handles[self->index]) >= 0;
}

/* The terms differ by party and by phase, so that a stale or repeated one spoils the sum. */
static bool allreduce(const struct member *self)
{
    double parties = self->parties;
    double value = (double)self->epoch + self->index;
    phaser_party_t *party = team.handles[self->index];
    return phaser_allreduce(party, &value, &value, 1, PHASER_DOUBLE, PHASER_SUM) >= 0 &&
           value == parties * (self->epoch + (parties - 1) / 2);
}

/* clang-format off */
#define NO_TIERS {"PHASER_TIERS", "never"}

const struct contender
    default_contender = {"default", "phaser_create and phaser_arrive_and_await",
                         {NULL}, create_anonymous, arrive_and_await, destroy},
    next_contender = {"next", "phaser_next on handles from phaser_join",
                      {NULL}, create_joined, next, destroy},
    allreduce_contender = {"allreduce", "a sum of one double on handles from phaser_join",
                           {NULL}, create_joined, allreduce, destroy},
    split_contender = {"split", "phaser_arrive and then phaser_await",
                       {NULL}, create_anonymous, arrive_then_await, destroy},
    tree_contender = {"tree", "phaser_next on handles from phaser_create_tree",
                      {NULL}, create_tree, next, destroy},
    tree_allreduce_contender = {"tree-allreduce", "a sum of one double on that tree",
                                {NULL}, create_tree, allreduce, destroy},
    flat_contender = {"flat", "default, with PHASER_TIERS=never",
                      NO_TIERS, create_anonymous, arrive_and_await, destroy},
    flat_allreduce_contender = {"flat-allreduce", "allreduce, with PHASER_TIERS=never",
                                NO_TIERS, create_joined, allreduce, destroy},
    passive_contender = {"passive", "default, with waiters that sleep at once",
                         {NULL}, create_passive, arrive_and_await, destroy},
    flat_passive_contender = {"flat-passive", "passive, with PHASER_TIERS=never",
                              NO_TIERS, create_passive, arrive_and_await, destroy};
/* clang-format on */
