#include "team.h"

#include <stdio.h>
#include <stdlib.h>

struct team {
    phaser_t *forks;
    phaser_t *barriers;
    struct team_party parties[];
};

static bool add_party(struct team *team, int number, bool is_diagnosed)
{
    struct team_party *party = &team->parties[number];
    party->waits_at_join = is_diagnosed;
    if (phaser_join(team->forks, PHASER_SIGNAL_WAIT, &party->forks) < 0 ||
        phaser_join(team->barriers, PHASER_SIGNAL_WAIT, &party->barriers) < 0)
        return false;
    if (!is_diagnosed)
        return true;
    char name[sizeof "OpenMP thread -2147483648"];
    (void)snprintf(name, sizeof name, "OpenMP thread %d", number);
    return phaser_party_set_name(party->barriers, name) == 0;
}

struct team *team_create(int size, phaser_wait_policy_t policy, bool is_diagnosed)
{
    struct team *team = calloc(1, sizeof *team + (size_t)size * sizeof *team->parties);
    if (!team)
        return NULL;
    phaser_options_t forks = {.wait_policy = policy, .undiagnosed = true};
    phaser_options_t barriers = {.wait_policy = policy, .name = "OpenMP team"};
    bool is_whole = phaser_create(&team->forks, 0, &forks) == 0 &&
                    phaser_create(&team->barriers, 0, &barriers) == 0;
    for (int number = 0; is_whole && number < size; number++)
        is_whole = add_party(team, number, is_diagnosed);
    if (is_whole)
        return team;
    team_destroy(team);
    return NULL;
}

void team_destroy(struct team *team)
{
    phaser_destroy(team->forks);
    phaser_destroy(team->barriers);
    free(team);
}

struct team_party team_party(const struct team *team, int number)
{
    return team->parties[number];
}

void team_terminate(struct team *team)
{
    phaser_terminate(team->barriers);
    phaser_terminate(team->forks);
}

/* It waits, so that a termination from inside the region cannot keep a worker out of it. */
bool team_fork(const struct team_party *party)
{
    return phaser_next(party->forks) >= 0;
}

bool team_await_fork(const struct team_party *party)
{
    if (phaser_next(party->forks) < 0)
        return false;
    /* Moves the handle past the last join, which is long complete. Where no join is outstanding,
     * the call is refused and does nothing. */
    phaser_wait(party->barriers);
    return true;
}

bool team_barrier(const struct team_party *party)
{
    return phaser_next(party->barriers) >= 0;
}

bool team_finish(const struct team_party *party)
{
    return party->waits_at_join ? team_barrier(party) : phaser_signal(party->barriers) >= 0;
}

bool team_join(const struct team_party *party)
{
    return team_barrier(party);
}
