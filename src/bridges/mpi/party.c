/* The calls of a party, which is a handle on each of the rank's two phasers.
 *
 * It always goes to the gate first. So when `arrivals` closes, the gate lacks only the other ranks'
 * signal, and a termination in the next phase cannot overtake this one. */
#include "bridge.h"

#include <stdlib.h>
#include <string.h>

struct phaser_mpi_party {
    _Alignas(CACHE_LINE) phaser_mpi_t *bridge;
    phaser_party_t *arrival;
    phaser_party_t *gate;
    bool signalled;
    bool contributed;
    void *out;
};

/* Holds up a phase in `arrivals`, and joins the gate once that has caught up. */
static int enter(phaser_mpi_party_t *party)
{
    phaser_mpi_t *p = party->bridge;
    int phase = phaser_join(p->arrivals, PHASER_SIGNAL_WAIT, &party->arrival);
    if (phase < 0)
        return phase;
    phase = drive_until(p, phase);
    if (phase >= 0)
        phase = phaser_join(p->gate, PHASER_SIGNAL_WAIT, &party->gate);
    if (phase < 0) {
        phaser_leave(party->arrival);
        drive_start(p);
    }
    return phase;
}

int phaser_mpi_join(phaser_mpi_t *p, phaser_mpi_party_t **out)
{
    if (!p || !out)
        return PHASER_INVALID;
    phaser_mpi_party_t *party = aligned_alloc(_Alignof(phaser_mpi_party_t), sizeof *party);
    if (!party)
        return PHASER_NO_MEMORY;
    *party = (phaser_mpi_party_t){.bridge = p};
    int phase = enter(party);
    if (phase < 0) {
        free(party);
        return phase;
    }
    atomic_fetch_add(&p->parties, 1);
    *out = party;
    return phase;
}

int phaser_mpi_leave(phaser_mpi_party_t *party)
{
    if (!party)
        return PHASER_INVALID;
    phaser_mpi_t *p = party->bridge;
    phaser_leave(party->gate);
    phaser_leave(party->arrival);
    free(party);
    drive_start(p);
    atomic_fetch_sub(&p->parties, 1); /* last: phaser_mpi_destroy() may go ahead from here on */
    return 0;
}

static int note_signal(phaser_mpi_party_t *party, int phase)
{
    party->signalled = phase >= 0;
    drive_start(party->bridge);
    return phase;
}

int phaser_mpi_signal(phaser_mpi_party_t *party)
{
    if (!party)
        return PHASER_INVALID;
    int phase = phaser_signal(party->gate);
    if (phase < 0 || party->signalled)
        return phase;
    return note_signal(party, phaser_signal(party->arrival));
}

int phaser_mpi_contribute(phaser_mpi_party_t *party, const void *in, void *out, int count,
                          phaser_type_t type, phaser_op_t op)
{
    if (!party || count < 0 || (!in && count > 0) || phaser_combine(NULL, NULL, 0, type, op) < 0)
        return PHASER_INVALID;
    if (party->signalled)
        return party->bridge->stage == ENDED ? PHASER_TERMINATED : PHASER_INVALID;
    /* If the contribution is then refused, this signal does no harm: the gate stays shut. */
    int phase = phaser_signal(party->gate);
    if (phase < 0)
        return phase;
    /* Relaxed: the arrival publishes it. */
    _Atomic uint64_t *kinds = &party->bridge->kinds;
    if (!(atomic_load_explicit(kinds, memory_order_relaxed) & kind_bit(type, op)))
        atomic_fetch_or_explicit(kinds, kind_bit(type, op), memory_order_relaxed);
    phase = phaser_contribute(party->arrival, in, NULL, count, type, op);
    party->contributed = phase >= 0;
    party->out = out;
    return note_signal(party, phase);
}

static int collect(const phaser_mpi_party_t *party)
{
    const phaser_mpi_t *p = party->bridge;
    struct terms terms = p->result.terms;
    if (terms.count > 0 && party->out)
        memcpy(party->out, terms_fit_record(terms) ? (const void *)p->result.data : p->array,
               terms_bytes(terms));
    return terms.count;
}

/* Moves the party on, if `result` from the gate says that its phase has completed. */
static int end_wait(phaser_mpi_party_t *party, int result)
{
    if (result < 0)
        return result;
    phaser_wait(party->arrival); /* that phase has closed, and its verdict is in the exchange's */
    int count = party->contributed ? collect(party) : 0;
    party->signalled = party->contributed = false;
    return count < 0 ? count : result;
}

static int check_wait(const phaser_mpi_party_t *party)
{
    if (!party)
        return PHASER_INVALID;
    if (party->signalled)
        return 0;
    return party->bridge->stage == ENDED ? PHASER_TERMINATED : PHASER_INVALID;
}

int phaser_mpi_wait(phaser_mpi_party_t *party)
{
    int error = check_wait(party);
    if (error)
        return error;
    drive_briefly(party->bridge); /* which often spares it the wait loop */
    return end_wait(party, phaser_wait(party->gate));
}

int phaser_mpi_wait_for(phaser_mpi_party_t *party, int64_t timeout_ns, phaser_cancel_t *cancel)
{
    int error = check_wait(party);
    return error ? error : end_wait(party, phaser_wait_for(party->gate, timeout_ns, cancel));
}

int phaser_mpi_wait_until(phaser_mpi_party_t *party, const struct timespec *monotonic_deadline,
                          phaser_cancel_t *cancel)
{
    int error = check_wait(party);
    return error ? error
                 : end_wait(party, phaser_wait_until(party->gate, monotonic_deadline, cancel));
}

int phaser_mpi_next(phaser_mpi_party_t *party)
{
    int phase = phaser_mpi_signal(party);
    return phase < 0 ? phase : phaser_mpi_wait(party);
}

int phaser_mpi_allreduce(phaser_mpi_party_t *party, const void *in, void *out, int count,
                         phaser_type_t type, phaser_op_t op)
{
    if (!out && count > 0)
        return PHASER_INVALID;
    int phase = phaser_mpi_contribute(party, in, out, count, type, op);
    return phase < 0 ? phase : phaser_mpi_wait(party);
}
