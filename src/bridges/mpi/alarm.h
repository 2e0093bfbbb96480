/* A message that floods the ranks once, for news that cannot wait for a collective call.
 *
 * A rank that raises the alarm, or hears it, passes it to the ranks 1, 2, 4, ... places on. Each
 * does so once, so the cost is logarithmic for each rank even when all raise it together. */
#ifndef MPI_BRIDGE_ALARM_H
#define MPI_BRIDGE_ALARM_H

#include <mpi.h>
#include <stdbool.h>

struct news {
    int rank;
    int code;
};

struct alarm {
    MPI_Comm comm;
    int tag;
    int rank;
    int ranks;
    MPI_Request *listening; /* the caller tests it; it completes when the alarm is heard */
    struct news heard;
    struct news sent;
    bool raised;
    int send_count;
    MPI_Request sends[31]; /* one for each power of two in an int */
};

/* These return MPI's code. The first needs the fields up to `listening`. */
int alarm_listen(struct alarm *alarm);
int alarm_raise(struct alarm *alarm, struct news news);

/* One of these comes last. Draining leaves no message behind, and needs all ranks to raise. */
void alarm_drain(struct alarm *alarm);
void alarm_cancel(struct alarm *alarm);

#endif
