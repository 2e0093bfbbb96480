/* Fork, join and barrier for a fixed team of threads, on two phasers. Nothing here knows OpenMP.
 *
 *     thread 0:    team_fork, work and team_barrier, team_join, serial work, team_fork, ...
 *     the others:  team_await_fork, work and team_barrier, team_finish, team_await_fork, ...
 *
 * Barriers and joins are phases of one phaser, and forks are phases of the other. So a worker that
 * has finished waits once, for the fork, and the length of a serial section is nobody's hang. */
#ifndef OPENMP_TEAM_H
#define OPENMP_TEAM_H

#include <phaser.h>

struct team;

/* One thread's handles. */
struct team_party {
    phaser_party_t *forks;
    phaser_party_t *barriers;
    bool waits_at_join;
};

/* NULL if there is no room. If `is_diagnosed`, workers also wait for each join, so that the
 * watchdog and statistics see a late thread 0. */
struct team *team_create(int size, phaser_wait_policy_t policy, bool is_diagnosed);

/* No thread may be in a call on the team. */
void team_destroy(struct team *team);

struct team_party team_party(const struct team *team, int number);

/* Makes each call below return false, unless its phase has completed. All threads agree on that. */
void team_terminate(struct team *team);

bool team_fork(const struct team_party *party);
bool team_await_fork(const struct team_party *party);
bool team_barrier(const struct team_party *party);
bool team_finish(const struct team_party *party);
bool team_join(const struct team_party *party);

#endif
