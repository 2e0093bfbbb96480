/* The command line. */
#ifndef RUN_OPTIONS_H
#define RUN_OPTIONS_H

#include <stdbool.h>

enum drop_ins { DROP_INS_ALL, DROP_INS_OPENMP, DROP_INS_PTHREAD, DROP_INS_NONE };

struct options {
    char **operands; /* the command, or the files of --lines */
    enum drop_ins drop_ins;
    bool lines;
    bool quiet;
};

/* Puts the options that stand for settings into the environment. Exits on a bad option, and after
 * --help or --version. */
struct options options_read(int argc, char **argv);

#endif
