/* The ranks exchange hashes of their hosts' names, and then each distinct name once. */
#include "rank_map.h"

#include "world.h"

#include <phaser/result.h>

#include <stdint.h>
#include <stdlib.h>
#include <string.h>

/* It travels as two MPI_UINT64_T. */
struct identity {
    uint64_t host_hash;
    uint64_t job_rank;
};

/* FNV-1a. */
static uint64_t hash_of(const char *name)
{
    uint64_t hash = UINT64_C(0xcbf29ce484222325);
    for (int i = 0; i < HOST_NAME_BYTES; i++)
        hash = (hash ^ (unsigned char)name[i]) * UINT64_C(0x100000001b3);
    return hash;
}

static int by_hash(const void *left, const void *right)
{
    uint64_t a = **(const uint64_t *const *)left;
    uint64_t b = **(const uint64_t *const *)right;
    return (a > b) - (a < b);
}

/* Numbers the hosts, in the same way on every rank, and returns how many there are. */
static int fill_places(struct rank_map *self, const struct identity *all,
                       const struct identity **sorted)
{
    for (int rank = 0; rank < self->ranks; rank++)
        sorted[rank] = &all[rank];
    qsort((void *)sorted, (size_t)self->ranks, sizeof(struct identity *), by_hash);
    int host = 0;
    for (int i = 0; i < self->ranks; i++) {
        host += i > 0 && sorted[i]->host_hash != sorted[i - 1]->host_hash;
        self->places[sorted[i] - all] = (struct rank_place){(int)sorted[i]->job_rank, host};
    }
    return host + 1;
}

static int agree_on_room(int has_room, MPI_Comm comm)
{
    if (MPI_Allreduce(MPI_IN_PLACE, &has_room, 1, MPI_INT, MPI_MIN, comm) != MPI_SUCCESS)
        return PHASER_MPI_ERROR;
    return has_room ? 0 : PHASER_NO_MEMORY;
}

/* Returns the number of hosts, or an error. */
static int gather_places(struct rank_map *self, const char *host, const struct channel *channel)
{
    int job_rank = channel->rank;
    if (world_is_running())
        MPI_Comm_rank(MPI_COMM_WORLD, &job_rank);
    struct identity own = {hash_of(host), (uint64_t)job_rank};
    size_t ranks = (size_t)channel->ranks;
    struct identity *all = calloc(ranks, sizeof *all);
    const struct identity **sorted =
        (const struct identity **)calloc(ranks, sizeof(struct identity *));
    self->ranks = channel->ranks;
    self->places = calloc(ranks, sizeof *self->places);
    bool has_room = all && sorted && self->places;
    int result = agree_on_room(has_room, channel->comm);
    if (has_room && result == 0) {
        int error = MPI_Allgather(&own, 2, MPI_UINT64_T, all, 2, MPI_UINT64_T, channel->comm);
        result = error == MPI_SUCCESS ? fill_places(self, all, sorted) : PHASER_MPI_ERROR;
    }
    free(all);
    free((void *)sorted);
    return result;
}

int rank_map_gather(struct rank_map *out, const struct channel *channel)
{
    if (!out)
        return agree_on_room(false, channel->comm);
    char host[MPI_MAX_PROCESSOR_NAME + HOST_NAME_BYTES] = {0};
    int length = 0;
    MPI_Get_processor_name(host, &length);
    memset(host + length, 0, HOST_NAME_BYTES);
    int hosts = gather_places(out, host, channel);
    if (hosts <= 0)
        return hosts;
    out->hosts = calloc((size_t)hosts, sizeof *out->hosts);
    int result = agree_on_room(out->hosts != NULL, channel->comm);
    if (!out->hosts || result < 0)
        return result;
    memcpy(out->hosts[out->places[channel->rank].host], host, HOST_NAME_BYTES);
    int error = MPI_Allreduce(MPI_IN_PLACE, out->hosts, hosts * HOST_NAME_BYTES, MPI_BYTE, MPI_BOR,
                              channel->comm);
    return error == MPI_SUCCESS ? 0 : PHASER_MPI_ERROR;
}

void rank_map_free(struct rank_map *self)
{
    free(self->places);
    free(self->hosts);
}
