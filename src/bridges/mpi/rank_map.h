/* Tells every rank where the others run. Any of them may be the only one left to report. */
#ifndef MPI_BRIDGE_RANK_MAP_H
#define MPI_BRIDGE_RANK_MAP_H

#include "channel.h"
#include "rank_list.h"

/* Collective. A NULL `out` stands for a rank that is short of memory. Returns 0, PHASER_NO_MEMORY
 * on all ranks, or PHASER_MPI_ERROR. A zeroed `out` must be freed whatever the result. */
int rank_map_gather(struct rank_map *out, const struct channel *channel);
void rank_map_free(struct rank_map *self);

#endif
