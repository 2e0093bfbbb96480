/* A phaser across ranks is two phasers on each rank, and an exchange between them.
 *
 * A party signals the gate and then `arrivals`, which reduces the rank's contributions. When that
 * closes, the rank starts its exchange. When the exchange completes, one more party of the gate
 * signals for the other ranks, which releases the waiters. Nobody ever waits for MPI in a callback:
 * the gate's waiters take turns to poll it from their progress hook.
 *
 * The gate's phase is the public one. `arrivals` is one ahead during an exchange, or two if all the
 * parties have left meanwhile. Neither is terminated until the ranks have agreed to end. */
#ifndef MPI_BRIDGE_BRIDGE_H
#define MPI_BRIDGE_BRIDGE_H

#include "exchange.h"

#include <phaser/mpi.h>

#include <stdatomic.h>

enum { CACHE_LINE = 64, OPERATIONS = PHASER_BIT_XOR + 1 };

enum stage { GATHERING, EXCHANGING, ENDED };

/* The fields are grouped by who writes them, and when. */
struct phaser_mpi {
    phaser_t *arrivals;
    phaser_t *gate;
    phaser_party_t *other_ranks; /* on the gate */
    struct exchange *exchange;
    bool (*progress)(void *context); /* the user's */
    void *context;
    bool may_call_mpi_any_time;
    _Atomic int parties;
    _Atomic uint64_t request; /* 0, or a set bit above phaser_mpi_terminate_with()'s code */

    /* Written as the rank's parties arrive. */
    _Alignas(CACHE_LINE) _Atomic uint64_t kinds; /* see kind_bit() */
    struct record records[2];                    /* by the parity of the phase */
    void *array; /* the rank's large contribution, and then the result */
    size_t array_size;

    /* Those who want work done, and the driver, meet here. All accesses are sequentially consistent
     * unless they say otherwise; see drive(). */
    _Alignas(CACHE_LINE) _Atomic bool driving;
    _Atomic enum stage stage;
    _Atomic uint32_t closed;    /* phases of `arrivals` */
    _Atomic uint32_t completed; /* phases of the gate */
    _Atomic int64_t listen_at_ns;

    /* Written by the driver. The gate publishes the result, and the stage the ending. */
    _Alignas(CACHE_LINE) struct record result;
    phaser_reason_t reason;
    struct news ending;
};

/* on_advance is told a reduction's count, but not its type and operation. Each contributor sets a
 * bit in `kinds` for those. */
static inline uint64_t kind_bit(phaser_type_t type, phaser_op_t op)
{
    return UINT64_C(1) << (type * OPERATIONS + op);
}

_Static_assert((PHASER_DOUBLE + 1) * OPERATIONS <= 64, "each kind needs a bit");

/* The on_advance of `arrivals`, and the gate's progress hook. */
bool drive_on_arrivals(int phase, int parties, void *bridge);
bool drive_while_waiting(void *bridge);

/* Starts an exchange if one is owed. It must follow every call that may close `arrivals`. */
void drive_start(phaser_mpi_t *p);

/* The same, and then polls the exchange for a moment. Returns whether anything moved. */
bool drive_briefly(phaser_mpi_t *p);

/* Waits until the gate is in `phase`, which the caller holds up in `arrivals`. Returns `phase` or
 * PHASER_TERMINATED, and passes an error through. */
int drive_until(phaser_mpi_t *p, int phase);

#endif
