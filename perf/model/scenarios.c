/* The machines and workloads. Work depends only on the CPU and the phase, so every contender gets
 * the same. */
#include "model.h"

enum {
    WORK_NS = 2000,    /* so that nobody arrives while still holding a line from the phase before */
    STAGGER_NS = 2000, /* 25 transfers: about as long as a good barrier takes on many CPUs */
    LATE_NS = 20000    /* 250 transfers: time for a counter to take nearly all other arrivals */
};

/* A fixed pseudo-random number below `limit`, by multiplicative hashing. */
static int draw(int cpu, int phase, int limit)
{
    uint64_t bits = (uint64_t)phase * MOST_PARTIES + (uint64_t)cpu + 1;
    for (int round = 0; round < 3; round++) {
        bits *= UINT64_C(0x9e3779b97f4a7c15);
        bits ^= bits >> 32;
    }
    return (int)(bits % (uint64_t)limit);
}

static int64_t equal_work(int cpu, int cpus, int phase)
{
    (void)cpu, (void)cpus, (void)phase;
    return WORK_NS;
}

static int64_t staggered_work(int cpu, int cpus, int phase)
{
    (void)cpus;
    return WORK_NS + draw(cpu, phase, STAGGER_NS);
}

static int64_t one_late(int cpu, int cpus, int phase)
{
    return WORK_NS + (cpu == draw(0, phase, cpus) ? LATE_NS : 0);
}

const struct scenario scenarios[SCENARIOS] = {
    {"together", "all work for 2 us", 1, equal_work},
    {"staggered", "each works for 2 to 4 us, drawn anew in each phase", 1, staggered_work},
    {"late", "one party, drawn anew in each phase, is 20 us late", 1, one_late},
    {"sockets", "all work for 2 us, on two sockets that are 2.5 transfers apart", 2, equal_work}};
