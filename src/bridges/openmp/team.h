/* Fork, join and barrier for a fixed team of threads, on phasers. Nothing here knows OpenMP.
 *
 *     thread 0:    team_fork, work and team_barrier, team_join, serial work, team_fork, ...
 *     the others:  team_await_fork, work and team_barrier, team_finish, team_await_fork, ...
 *
 * Barriers, joins and forks are phases of separate phasers. So a thread that skips a barrier cannot
 * end the region early, a worker that has finished waits once, for the fork, and the length of a
 * serial section is nobody's hang. Thread 0 alone signals forks. Workers spin for one, unless it
 * expects a long serial section. Then they soon sleep, on a phaser of its own. */
#ifndef OPENMP_TEAM_H
#define OPENMP_TEAM_H

#include <phaser.h>

/* A wait of this length loses under 5% by ending in a sleep, as waking a CPU takes about 25 us. */
#define TEAM_LONG_WAIT_NS 1000000

struct team;

enum gap { GAP_SHORT, GAP_LONG, GAP_KINDS };

/* One thread's own. */
struct team_party {
    struct team *team;
    phaser_party_t *forks[GAP_KINDS];
    phaser_party_t *barriers;
    phaser_party_t *joins;
    enum gap gap; /* that comes before the next fork */
    bool is_diagnosed;
    const void *site; /* for reports: where its next barrier or join is in the program */
};

/* NULL if there is no room. A `spin_ns` of 0 is the policy's own. If `is_diagnosed`, workers also
 * wait for each join, so that the watchdog and statistics see a late thread 0. */
struct team *team_create(int size, phaser_wait_policy_t policy, int64_t spin_ns, bool is_diagnosed);

/* No thread may be in a call on the team. */
void team_destroy(struct team *team);

/* For the thread of that number. */
struct team_party team_party(const struct team *team, int number);

/* Makes each call below return false, unless its phase has completed. All threads agree on that. */
void team_terminate(struct team *team);

bool team_fork(struct team_party *party);
bool team_await_fork(struct team_party *party);
bool team_barrier(const struct team_party *party);
bool team_finish(const struct team_party *party);
bool team_join(const struct team_party *party);

#endif
