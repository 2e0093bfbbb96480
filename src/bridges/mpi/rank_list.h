/* Lists ranks by host, in a text whose length is bounded however many there are. */
#ifndef MPI_BRIDGE_RANK_LIST_H
#define MPI_BRIDGE_RANK_LIST_H

#include <stdbool.h>
#include <stddef.h>

enum {
    HOST_NAME_BYTES = 64, /* Linux's limit; a name this long has no null byte */
    RANK_LIST_BYTES = 4096
};

/* Where the ranks of a communicator run. */
struct rank_map {
    int ranks;
    struct rank_place {
        int job_rank; /* in MPI_COMM_WORLD, which is what launchers and debuggers show */
        int host;
    } * places;
    char (*hosts)[HOST_NAME_BYTES];
};

/* Writes lines that name the ranks that are not `present`, each after a newline, to the
 * RANK_LIST_BYTES at `out`. */
void rank_list_write(char *out, const struct rank_map *map, const bool *present);

#endif
