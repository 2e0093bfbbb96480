/* Making and ending a phaser across ranks. Either every rank gets one, or none does. */
#include "bridge.h"

#include <stdlib.h>

static bool can_duplicate(MPI_Comm comm)
{
    int initialised = false;
    int finalised = true;
    int inter = true;
    MPI_Initialized(&initialised);
    MPI_Finalized(&finalised);
    if (initialised && !finalised && comm != MPI_COMM_NULL)
        MPI_Comm_test_inter(comm, &inter);
    return !inter;
}

static int make_phasers(phaser_mpi_t *p, phaser_options_t options)
{
    if (options.parent || options.on_advance || options.max_lead)
        return PHASER_UNSUPPORTED;
    p->progress = options.progress;
    p->context = options.context;
    options.progress = drive_while_waiting;
    options.context = p;
    int result = phaser_create(&p->release, 0, &options);
    if (result >= 0)
        result = phaser_join(p->release, PHASER_SIGNAL_ONLY, &p->other_ranks);
    if (result >= 0)
        result = phaser_party_set_name(p->other_ranks, "the other ranks");
    if (result < 0)
        return result;
    phaser_options_t arrivals = {
        .on_advance = drive_on_arrivals, .context = p, .name = "arrivals on this rank"};
    return phaser_create(&p->arrivals, 0, &arrivals);
}

/* This rank's share. It leaves in `out` whatever it has made. */
static int make(phaser_mpi_t **out, MPI_Comm comm, const phaser_options_t *options)
{
    int level = MPI_THREAD_SINGLE;
    MPI_Query_thread(&level);
    if (level < MPI_THREAD_SERIALIZED)
        return PHASER_THREAD_LEVEL;
    phaser_mpi_t *p = *out = aligned_alloc(_Alignof(phaser_mpi_t), sizeof *p);
    if (!p)
        return PHASER_NO_MEMORY;
    *p = (phaser_mpi_t){.may_call_mpi_any_time = level == MPI_THREAD_MULTIPLE};
    int result = make_phasers(p, options ? *options : (phaser_options_t){0});
    return result < 0 ? result : exchange_open(&p->exchange, comm);
}

static void unmake(phaser_mpi_t *p)
{
    if (p->exchange)
        drive_close(p);
    phaser_destroy(p->arrivals);
    phaser_destroy(p->release);
    free(p);
}

/* Returns the worst of all ranks' results. Data travels as bytes, so the byte orders must agree. */
static int agree(int result, MPI_Comm comm)
{
    bool is_little_endian = __BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__;
    int here[] = {result, is_little_endian, !is_little_endian};
    int least[3];
    if (MPI_Allreduce(here, least, 3, MPI_INT, MPI_MIN, comm) != MPI_SUCCESS)
        return PHASER_MPI_ERROR;
    return least[1] || least[2] ? least[0] : PHASER_UNSUPPORTED;
}

int phaser_mpi_create(phaser_mpi_t **out, MPI_Comm comm, const phaser_options_t *options)
{
    if (!can_duplicate(comm))
        return PHASER_INVALID;
    MPI_Comm own;
    if (MPI_Comm_dup(comm, &own) != MPI_SUCCESS)
        return PHASER_MPI_ERROR;
    MPI_Comm_set_errhandler(own, MPI_ERRORS_RETURN);

    phaser_mpi_t *p = NULL;
    int worst = agree(out ? make(&p, own, options) : PHASER_INVALID, own);
    if (out && worst == 0) {
        *out = p;
        return 0;
    }
    if (!p || !p->exchange)
        MPI_Comm_free(&own);
    if (p)
        unmake(p);
    return worst;
}

int phaser_mpi_finish(phaser_mpi_t *p)
{
    if (!p)
        return PHASER_INVALID;
    if (p->parties > 0) /* pairs with the end of phaser_mpi_leave() */
        return PHASER_BUSY;
    /* Closes each phase with no parties, as one would that joined and left at once. */
    while (drive_until(p, phaser_register(p->arrivals)) >= 0) {
        phaser_arrive_and_deregister(p->arrivals);
        drive_briefly(p);
    }
    return 0;
}

int phaser_mpi_destroy(phaser_mpi_t *p)
{
    int result = phaser_mpi_finish(p);
    if (result == 0)
        unmake(p);
    return result;
}
