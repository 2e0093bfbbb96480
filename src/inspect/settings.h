/* What the environment asks of diagnosis, and where in a job this process is. */
#ifndef INSPECT_SETTINGS_H
#define INSPECT_SETTINGS_H

#include "sys/report.h"

struct settings {
    int64_t watchdog_ns; /* 0 if it is off */
    bool prints_table;
    bool counts;  /* statistics are on for every tree */
    bool is_on;   /* they are, or the watchdog is */
    char *folder; /* for the file of statistics, or NULL */
    char *socket; /* of phaser-run, or NULL */
    int rank;     /* negative unless a launcher has given one */
    char host[HOST_NAME_SIZE];
};

/* Fixed once settings_read() has returned. */
extern struct settings settings;

void settings_read(void);

#endif
