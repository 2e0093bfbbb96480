/* What the guest programs share. The first argument names a scenario, which prints what it saw. */
#ifndef OPENMP_SCENARIO_H
#define OPENMP_SCENARIO_H

#include <stdbool.h>
#include <stdio.h>

struct scenario {
    const char *name;
    void (*run)(void);
};

/* Each program defines this, and ends it with a null name. */
extern const struct scenario scenarios[];

/* The arguments after the name. */
extern char **arguments;

/* Ends the program unless the condition holds. */
#define REQUIRE(condition) ((condition) ? (void)0 : fail(#condition, __LINE__))
_Noreturn void fail(const char *condition, int line);

/* The threads of this process. */
int thread_count(void);

enum {
    THREADS = 3, /* OMP_NUM_THREADS */
    ROUNDS = 20  /* regions in a row: enough for the drop-in to find them worth a team */
};

#endif
