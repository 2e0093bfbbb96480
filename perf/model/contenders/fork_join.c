/* The OpenMP drop-in's join and next fork, with no serial section between them. */
#include "bridges/openmp/team.h"
#include "contender.h"

static struct {
    _Alignas(CACHE_SPAN) struct team_party own;
} parties[MOST_PARTIES];

static bool create(int size)
{
    struct team *team = team_create(size, PHASER_POLICY_ADAPTIVE, TEAM_LONG_WAIT_NS, false);
    for (int number = 0; team && number < size; number++)
        parties[number].own = team_party(team, number);
    return team != NULL;
}

static bool destroy(void)
{
    team_destroy(parties[0].own.team);
    return true;
}

static bool join_and_fork(const struct member *self)
{
    struct team_party *party = &parties[self->index].own;
    return self->index == 0 ? team_join(party) && team_fork(party)
                            : team_finish(party) && team_await_fork(party);
}

const struct contender fork_join_contender = {
    "fork-join", "the OpenMP drop-in's join and next fork", {NULL}, create, join_and_fork, destroy};
