/* Stands in for MPI in a job of one rank, so that no report can come from a real library's insides.
 * It has the calls that the bridge makes there, and needs no MPI_Init(). */
#ifndef TSAN_ONE_RANK_H
#define TSAN_ONE_RANK_H

#include <stdatomic.h>
#include <stdbool.h>

extern int one_rank_thread_level;

/* While set, no collective call completes. Relaxed: it must give the threads no ordering. */
extern _Atomic bool one_rank_is_stalled;

#endif
