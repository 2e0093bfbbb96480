/* A model of a large machine, which runs barriers and counts cache-line transfers.
 * docs/model.md gives its assumptions.
 *
 * Only workload.c and contenders/ are guest code. What the other files do has no modelled cost. */
#ifndef MODEL_MODEL_H
#define MODEL_MODEL_H

#include "machine/machine.h"

#include "contenders/contender.h"

_Static_assert((int)MOST_PARTIES < (int)MACHINE_THREADS, "a thread for each party, and thread 0");

enum {
    TRANSFER_NS = 80,         /* to move a line between two CPUs of a socket */
    REMOTE_TRANSFER_NS = 200, /* and between sockets */
    SHARED_READ_NS = 10,      /* for which a read of an unmodified line keeps others waiting */
    WAKE_CALL_NS = 300,       /* for a futex wake */
    WAKE_ONE_NS = 1000,       /* and for each sleeper that it wakes */
    WAKE_DELAY_NS = 10000,    /* from then until that one runs */
    PAUSE_NS = 16,
    MOST_SOCKETS = 2,
    TIMED_PHASES = 16,
    MOST_WARM_UP_PHASES = 1000
};

struct scenario {
    const char *name;
    const char *summary;
    int sockets;
    int64_t (*work_ns)(int cpu, int cpus, int phase);
};

/* One cell of a table. */
struct experiment {
    const struct scenario *scenario;
    const struct contender *contender;
    int cpus;
    int warm_up_phases;
};

/* Means over the timed phases and the CPUs. */
struct cost {
    double path;  /* the time of a phase beyond its slowest party's work, in transfers */
    double total; /* the transfers that all CPUs make in a phase */
};

static inline int64_t larger_of(int64_t a, int64_t b)
{
    return a > b ? a : b;
}

/* scenarios.c */

enum { SCENARIOS = 4 };
extern const struct scenario scenarios[SCENARIOS];

/* experiment.c */

extern struct experiment experiment; /* the one that is running */

struct cost experiment_run(struct experiment chosen);
int experiment_phases(void);

/* A party calls these before and after each meeting. The first does the phase's work. */
void experiment_arrive(int cpu, int phase);
void experiment_depart(int phase);

/* Otherwise names the experiment and the expectation, and exits. */
void model_require(bool condition, const char *expectation);

/* batch.c: the cost of each. They stay valid until the process ends. */
const struct cost *batch_run(const struct experiment *experiments, int count);

/* workload.c: thread 0 of a run. */
void workload(int unused);

/* coherence.c */

/* With `guess` it is faster, but may return false: the run was then wrong, and must be repeated. */
bool model_run(bool guess);

void model_compute(int64_t ns);
int64_t model_transfers(void); /* made so far, by all CPUs */

#endif
