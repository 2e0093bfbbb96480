/* The soak test: an endless series of short rounds, each planned from its own seed.
 *
 * In a round, actors of every role share one tree. Each party stamps a plain cell before it
 * arrives, and whoever sees a phase complete checks all the stamps of that phase. */
#ifndef SOAK_H
#define SOAK_H

#include <phaser.h>

#include <pthread.h>
#include <stdatomic.h>

enum { MOST_ACTORS = 64, MOST_NODES = 12, MOST_PHASES = 256 };

enum role {
    ANONYMOUS, /* a party for the whole round */
    MEMBER,    /* the same with a handle, and it contributes to reductions */
    PRODUCER,  /* signal-only */
    CONSUMER,  /* wait-only */
    VISITOR,   /* joins for a few phases at a time */
    MEDDLER,   /* no party: it asks questions, cancels waits and terminates */
    ROLES
};

enum ending { BY_LEAVING, BY_CALLBACK, BY_REQUEST, ENDINGS };

enum layout {
    FLAT,
    TIERED,    /* a random tree */
    BUILT,     /* by phaser_create_tree() */
    SHARED,    /* a process-shared phaser, which threads use through one attachment */
    ATTACHED,  /* the same, and each thread attaches */
    PROCESSES, /* the same, and each actor is a process */
    LAYOUTS
};

struct actor {
    struct round *round;
    enum role role;
    int index;
    uint64_t random;
    phaser_t *phaser;
    phaser_party_t *party;
    int completed; /* phases that it saw complete */
    int stamps[MOST_PHASES];
    phaser_cancel_t *token; /* under the round's lock: for the meddler to cancel */

    /* For the dump, so every access is relaxed. */
    _Atomic(const char *) doing;
    _Atomic int phase;
};

/* In memory that forked actors share. */
struct round {
    uint64_t seed;
    enum layout layout;
    enum ending ending;
    int phases;     /* that the parties mean to run */
    int last_phase; /* where a callback or a request ends it */
    int actor_count, node_count;
    int64_t weight; /* the sum of the members' weights in a reduction */
    char name[64];
    void *memory; /* if set, a shared phaser is here and has no name */
    size_t memory_size;
    phaser_options_t options;
    phaser_t *nodes[MOST_NODES]; /* the root first */

    pthread_barrier_t start;
    pthread_mutex_t lock;
    int callbacks;
    _Atomic int elected[MOST_PHASES];
    struct actor actors[MOST_ACTORS];
};

static inline bool is_shared(const struct round *round)
{
    return round->layout >= SHARED;
}

/* main.c */
#define EXPECT(condition) ((condition) ? (void)0 : fail(#condition, __FILE__, __LINE__))
#define EXPECT_EQUAL(a, b) expect_equal(a, b, #a " == " #b, __FILE__, __LINE__)
_Noreturn void fail(const char *what, const char *file, int line);
void expect_equal(int64_t a, int64_t b, const char *what, const char *file, int line);
void count_progress(void);
void *map_shared(size_t size);
/* From 0 to limit - 1. */
int pick(uint64_t *random, int limit);

/* round.c */
void run_round(uint64_t seed);
void dump_round(void);

/* sprint.c */
void run_sprint(uint64_t seed);

/* actors.c */
void *act(void *actor);

/* ledger.c */
void stamp(struct actor *self, int phase);
void check_stamps(const struct round *round, int phase);
bool check_advance(int phase, int parties, void *round);
/* Elements that the members reduce in `phase`; 0 for none. */
int reduction_length(const struct round *round, int phase);
/* Signals and waits with a reduction, and checks it. */
int reduce(struct actor *self, int phase);

/* waits.c: each picks one of the ways to do its job, and returns the next phase or an error. */
int wait_somehow(struct actor *self, int phase);
int pass_somehow(struct actor *self, int phase);

static inline void note(struct actor *self, const char *doing, int phase)
{
    atomic_store_explicit(&self->doing, doing, memory_order_relaxed);
    atomic_store_explicit(&self->phase, phase, memory_order_relaxed);
}

#endif
