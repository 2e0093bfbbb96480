/* What the plug-in exports, under the name "plugin". */
#ifndef OPENMP_PLUGIN_H
#define OPENMP_PLUGIN_H

struct plugin {
    /* Runs a region that uses every kind of state. Returns a digest of it. */
    int (*step)(void);
    /* Runs a region in which thread 0 calls `function`. Returns the tasks done at its barrier. */
    int (*call)(void (*function)(int *done));
    /* Makes a task that adds 1 to `done`. */
    void (*spawn)(int *done);
};

#endif
