/* The model's command line. */
#ifndef MODEL_OPTIONS_H
#define MODEL_OPTIONS_H

#include "model.h"

/* Numbers without repeats, in the order given. */
struct selection {
    int count;
    int items[MOST_PARTIES];
};

struct options {
    struct selection scenarios;  /* indices in scenarios[] */
    struct selection contenders; /* indices in contenders[] */
    struct selection cpus;
    int warm_up_phases;
    bool csv;
    bool totals;
};

enum { CONTENDERS = 15 };
extern const struct contender *const contenders[CONTENDERS];

/* Exits after --help or a mistake. */
struct options options_parse(int argc, char **argv);

#endif
