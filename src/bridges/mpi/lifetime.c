/* Making and ending a phaser across ranks. Either every rank gets one, or none does. */
#include "bridge.h"

#include "world.h"

#include <stdlib.h>

/* A communicator does not tell which session it is from, and so neither its thread level. */
enum { UNKNOWN_LEVEL = MPI_THREAD_SINGLE - 1 };

/* Returns 0, or why this thread may make no call on `comm`. */
static int check_caller(MPI_Comm comm, int *level)
{
    *level = UNKNOWN_LEVEL;
    if (world_is_running()) {
        int is_main = false;
        MPI_Query_thread(level);
        MPI_Is_thread_main(&is_main);
        if (*level < MPI_THREAD_SERIALIZED && !is_main)
            return PHASER_THREAD_LEVEL;
    } else if (MPI_VERSION < 4 || comm == MPI_COMM_WORLD || comm == MPI_COMM_SELF) {
        return PHASER_INVALID;
    }
    int inter = true;
    if (comm != MPI_COMM_NULL)
        MPI_Comm_test_inter(comm, &inter);
    return inter ? PHASER_INVALID : 0;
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
        result = phaser_party_set_remote(p->other_ranks);
    if (result < 0)
        return result;
    phaser_options_t arrivals = {.on_advance = drive_on_arrivals,
                                 .context = p,
                                 .progress =
                                     funnel_is_open(&p->funnel) ? drive_while_waiting : NULL,
                                 .spin_ns = options.spin_ns,
                                 .wait_policy = options.wait_policy,
                                 .undiagnosed = true};
    return phaser_create(&p->arrivals, 0, &arrivals);
}

/* This rank's share. It leaves in `out` whatever it has made. At an unknown level it keeps to the
 * rules of both MPI_THREAD_FUNNELED and MPI_THREAD_SERIALIZED. */
static int make(phaser_mpi_t **out, MPI_Comm comm, int level, const phaser_options_t *options,
                bool is_diagnosed)
{
    phaser_mpi_t *p = *out = aligned_alloc(_Alignof(phaser_mpi_t), sizeof *p);
    if (!p)
        return PHASER_NO_MEMORY;
    *p = (phaser_mpi_t){.may_call_mpi_any_time =
                            level != MPI_THREAD_SERIALIZED && level != UNKNOWN_LEVEL,
                        .records_sites = is_diagnosed,
                        .is_observed = is_diagnosed || options->statistics};
    if (level < MPI_THREAD_SERIALIZED)
        funnel_open(&p->funnel, p);
    int result = make_phasers(p, *options);
    return result < 0 ? result : exchange_open(&p->exchange, comm);
}

static void unmake(phaser_mpi_t *p)
{
    funnel_close(&p->funnel);
    if (p->exchange)
        drive_close(p);
    phaser_destroy(p->arrivals);
    phaser_destroy(p->release);
    free(p);
}

/* Returns the worst of all ranks' results, and makes `watchdog_ns` the shortest that any has set.
 * Data travels as bytes, so the byte orders must agree. */
static int agree(int result, int64_t *watchdog_ns, MPI_Comm comm)
{
    bool is_little_endian = __BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__;
    int64_t here[] = {result, is_little_endian, !is_little_endian,
                      *watchdog_ns ? *watchdog_ns : INT64_MAX};
    int64_t least[4];
    if (MPI_Allreduce(here, least, 4, MPI_INT64_T, MPI_MIN, comm) != MPI_SUCCESS)
        return PHASER_MPI_ERROR;
    *watchdog_ns = least[3] == INT64_MAX ? 0 : least[3];
    return least[1] || least[2] ? (int)least[0] : PHASER_UNSUPPORTED;
}

int phaser_mpi_create(phaser_mpi_t **out, MPI_Comm comm, const phaser_options_t *options)
{
    int level;
    int result = check_caller(comm, &level);
    if (result < 0)
        return result;
    MPI_Comm own;
    if (MPI_Comm_dup(comm, &own) != MPI_SUCCESS)
        return PHASER_MPI_ERROR;
    MPI_Comm_set_errhandler(own, MPI_ERRORS_RETURN);

    phaser_options_t given = options ? *options : (phaser_options_t){0};
    phaser_diagnosis_t diagnosis = {0};
    if (!given.undiagnosed)
        phaser_diagnosis(&diagnosis);
    phaser_mpi_t *p = NULL;
    result = out ? make(&p, own, level, &given, diagnosis.is_on) : PHASER_INVALID;
    bool is_made = result == 0;
    result = agree(result, &diagnosis.watchdog_ns, own);
    if (is_made && result == 0 && diagnosis.watchdog_ns > 0)
        result = watchdog_open(&p->exchange->watchdog, &p->exchange->channel, diagnosis.watchdog_ns,
                               given.name);
    if (is_made && result == 0) {
        *out = p;
        return 0;
    }
    if (!p || !p->exchange)
        MPI_Comm_free(&own);
    if (p)
        unmake(p);
    return result;
}

static int finish(phaser_mpi_t *p, const void *site)
{
    if (!p)
        return PHASER_INVALID;
    if (!funnel_admits(&p->funnel))
        return PHASER_THREAD_LEVEL;
    if (p->parties > 0) /* pairs with the end of phaser_mpi_leave() */
        return PHASER_BUSY;
    sanitizer_acquire(&p->parties);
    /* Closes each phase with no parties, as one would that joined and left at once. */
    while (drive_until(p, phaser_register(p->arrivals), &site) >= 0) {
        phaser_arrive_and_deregister(p->arrivals);
        drive_briefly(p);
    }
    return 0;
}

int phaser_mpi_finish(phaser_mpi_t *p)
{
    return finish(p, CALL_SITE);
}

int phaser_mpi_destroy(phaser_mpi_t *p)
{
    int result = finish(p, CALL_SITE);
    if (result == 0)
        unmake(p);
    return result;
}
