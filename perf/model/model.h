/* A model of a large machine, which runs the library and counts cache-line transfers.
 * docs/model.md gives its assumptions. */
#ifndef MODEL_MODEL_H
#define MODEL_MODEL_H

#include "machine/machine.h"

enum {
    MOST_CPUS = MACHINE_THREADS - 1,
    TRANSFER_NS = 80,    /* to move a line between two CPUs */
    SHARED_READ_NS = 10, /* for which a read of an unmodified line keeps others waiting */
    PAUSE_NS = 16
};

/* One cell of a table. */
struct experiment {
    int cpus;
    int fan_in; /* `cpus` or more gives a flat phaser */
    bool reduce;
    double path;  /* out: the time that the library adds to a phase, in transfers */
    double total; /* out: the transfers made in a phase */
};

extern struct experiment experiment;

/* main.c: adds one CPU's measurements to the experiment's means. */
void model_add_result(double path, double total);

/* workload.c: thread 0 of a run. */
void workload(int unused);

/* coherence.c */

void model_run(void);
void model_compute(int64_t ns);
int64_t model_transfers(void); /* made so far, by all CPUs */
void model_require(bool condition, const char *expectation);

#endif
