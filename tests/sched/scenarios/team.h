/* What the scenarios share: one tree, and a record of the work that precedes each arrival. */
#ifndef SCENARIOS_TEAM_H
#define SCENARIOS_TEAM_H

#include "explorer/scenario.h"

#include <phaser.h>

enum { MOST_MEMBERS = 4, MOST_ROUNDS = 6, LAST_PHASE = INT32_MAX };

extern struct team {
    int size;
    int first_phase;
    phaser_t *root;
    phaser_t *at[MOST_MEMBERS]; /* where each member arrives */
    phaser_party_t *handle[MOST_MEMBERS];
    int result[MOST_MEMBERS]; /* for a member to leave to the scenario */
} team;

enum shape {
    FLAT,
    TIERED /* the last member is on the root, and the others share a child */
};

#define ANY_SHAPE ((enum shape)any_of(2))
#define PASSIVE ((phaser_options_t){.wait_policy = PHASER_POLICY_PASSIVE})
#define ADAPTIVE ((phaser_options_t){0})

/* Makes the phasers, with no parties. The first phase is the last before the wrap to 0. */
void team_create_empty(int size, enum shape shape, phaser_options_t options);

/* Also registers an anonymous party for each member. */
void team_create(int size, enum shape shape, phaser_options_t options);

/* Reviews a phaser and rebuilds its tiers at once, unless someone has arrived. No thread may run.
 */
void team_reshape(phaser_t *p);

/* The parties that its tiers were built for, and whether its small reductions use terms. */
int team_tiered_parties(const phaser_t *p);
bool team_uses_terms(const phaser_t *p);

/* Whether an anonymous arrival needs more than one CAS. */
bool team_is_split(const phaser_t *p);

/* Joins a member, and keeps its handle. */
void team_join(int member, phaser_mode_t mode);

/* A child of `parent` that team_destroy() also destroys. */
phaser_t *team_add_child(phaser_t *parent, int parties);

/* Starts a thread for each member, on a CPU of its own. */
void team_start(void (*function)(int member));

/* Waits for all threads, and destroys the phasers. */
void team_destroy(void);

/* Rounds count phases from the first. */
int phase_of(int round);
int round_of(int phase);

/* A plain write, for a member to make before it arrives in `round`. */
void work(int member, int round);

/* Fails on an early release, and on a race if the write is not ordered before the caller. */
void expect_work(int member, int round);
void expect_all_work(int round);

/* Works, meets the others, and checks the result. */
void meet(int member, int round);

/* An on_advance that keeps the tree alive. */
bool never_terminate(int phase, int parties, void *context);

/* Whole threads, which start at round 0. */
void meet_once(int member);
void meet_twice(int member);
void only_arrive(int member);

/* Fails unless the phaser has these counts. */
void expect_counts(const phaser_t *p, int registered, int unarrived);

/* Fails unless the tree ended for this reason, with `round` incomplete. */
void expect_ending(phaser_reason_t reason, int round);

/* How many notices are pending, by the walk that reports make. */
size_t count_notices(int round);

/* Takes the pending notices off their stack and puts them back, as every so many pushes do. */
void sweep_notices(int round);

#endif
