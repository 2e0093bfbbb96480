/* A phaser across ranks is two phasers on each rank, and an exchange between them.
 *
 * A party signals `release` and then `arrivals`, which reduces the rank's contributions. When a
 * phase of `arrivals` closes, the rank starts its exchange. When the exchange completes, one more
 * party of `release` signals for the other ranks, which lets the waiters go. Nobody ever waits for
 * MPI in a callback: the waiters take turns to poll it from their progress hook.
 *
 * The phase of `release` is the public one. `arrivals` is one ahead during an exchange, or two if
 * all the parties have left meanwhile. Neither is terminated until the ranks have agreed to end. */
#ifndef MPI_BRIDGE_BRIDGE_H
#define MPI_BRIDGE_BRIDGE_H

#include "exchange.h"
#include "funnel.h"
#include "sys/sanitizer.h"

#include <phaser/mpi.h>
#include <phaser/wrap.h>

#include <stdatomic.h>

enum stage { GATHERING, EXCHANGING, ENDED };

/* The fields are grouped by who writes them, and when. Atomic accesses are sequentially consistent
 * unless they say otherwise. A program's ThreadSanitizer sees MPI's calls and ours to memcpy(), but
 * not these atomics, so it is told of each pair that orders memory. */
struct phaser_mpi {
    phaser_t *arrivals;
    phaser_t *release;
    phaser_party_t *other_ranks; /* a party of `release` */
    struct exchange *exchange;
    bool (*progress)(void *context); /* the user's */
    void *context;
    bool may_call_mpi_any_time; /* from the threads that the funnel admits */
    bool records_sites;
    bool is_observed; /* by the watchdog or statistics, which see only `release` */
    struct funnel funnel;
    _Atomic int parties; /* a leave's decrement pairs with the load in phaser_mpi_finish() */
    /* 0, or a set bit above phaser_mpi_terminate_with()'s code. Setting it pairs with the driver's
     * loads, as adding to `closed` does. */
    _Atomic uint64_t termination_request;

    /* Written as the rank's parties arrive. */
    _Alignas(CACHE_LINE) struct summary summaries[2]; /* by the parity of the phase */
    /* A party is in phaser_mpi_allreduce() with a large array, so it drives this phase to its end.
     */
    _Atomic bool has_blocking_party;

    /* Those who want work done, and the driver, meet here; see drive(). */
    _Alignas(CACHE_LINE) _Atomic bool driving; /* a try-lock: clearing pairs with the next taking */
    _Atomic enum stage stage;                  /* see set_stage() */
    _Atomic uint32_t closed;    /* phases of `arrivals`; adding pairs with the driver's loads */
    _Atomic uint32_t completed; /* phases of `release`; published by clearing `driving` */
    _Atomic int64_t listen_at_ns;

    /* Written by the driver. `release` publishes the result, and the stage the ending. */
    _Alignas(CACHE_LINE) struct summary result;
    const void *result_data;
    phaser_reason_t reason;
    struct cause ending;
    int bursts_to_skip;
};

static inline bool has_ended(const phaser_mpi_t *p)
{
    if (p->stage != ENDED) /* pairs with set_stage() */
        return false;
    sanitizer_acquire((void *)&p->stage);
    return true;
}

#define CALL_SITE __builtin_return_address(0)

/* Comes before each call on `release` that arrives or waits for the user. Returns the site that
 * reports will show, which is that of an outer wrapper if there is one. */
static inline const void *pass_site(const phaser_mpi_t *p, const void *site)
{
    return __builtin_expect(p->records_sites, false) ? phaser_set_call_site(site) : site;
}

/* The on_advance of `arrivals`, and the progress hook of both phasers. */
bool drive_on_arrivals(int phase, int parties, void *bridge);
bool drive_while_waiting(void *bridge);

/* Starts an exchange if one is owed. It must follow every call that may close `arrivals`. */
void drive_start(phaser_mpi_t *p);

/* The same, and then polls the exchange for a moment. Returns whether anything moved. */
bool drive_briefly(phaser_mpi_t *p);

/* Waits until `release` is in `phase`, which the caller holds up in `arrivals`. Returns `phase` or
 * PHASER_TERMINATED, and passes an error through. */
int drive_until(phaser_mpi_t *p, int phase, const void **site);

/* Moves on the other phasers of a main thread, which the other ranks may need before they come to
 * `p`. Returns whether anything moved. */
bool drive_others(const phaser_mpi_t *p);

/* For a thread that the funnel does not admit, after a wait of funnel_time_left_ns(). */
bool drive_lacks_main_thread(const phaser_mpi_t *p);

/* Waits for the exchange's last messages, and closes it. */
void drive_close(phaser_mpi_t *p);

#endif
