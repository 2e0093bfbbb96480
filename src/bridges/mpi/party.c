/* The calls of a party, which is a handle on each of the rank's two phasers.
 *
 * It always signals `release` first. So when `arrivals` closes, `release` lacks only the other
 * ranks' signal, and a termination in the next phase cannot overtake this one. */
#include "bridge.h"

#include <stdlib.h>
#include <string.h>

struct phaser_mpi_party {
    _Alignas(CACHE_LINE) phaser_mpi_t *bridge;
    phaser_party_t *arrival;
    phaser_party_t *release;
    bool signalled;
    void *out;        /* for the result of the phase signalled, or NULL */
    int contributors; /* to the last phase waited for */
};

/* A join cannot be taken back once it holds up a later phase. So a thread that depends on the main
 * thread first waits for the phases that have closed, while it can still give up. */
static int await_closed_phases(phaser_mpi_t *p, const void **site)
{
    uint32_t closed = p->closed;
    for (uint32_t phase = p->completed; (int32_t)(closed - phase) > 0; phase = p->completed) {
        *site = pass_site(p, *site);
        int result = phaser_await_for(p->release, (int)(phase & INT32_MAX),
                                      funnel_time_left_ns(&p->funnel), NULL);
        if (result == PHASER_TERMINATED)
            return result;
        if (result == PHASER_TIMED_OUT && drive_lacks_main_thread(p))
            return PHASER_THREAD_LEVEL;
    }
    return 0;
}

/* Holds up a phase in `arrivals`, and joins `release` once that has caught up. */
static int enter(phaser_mpi_party_t *party, const void *site)
{
    phaser_mpi_t *p = party->bridge;
    int phase = funnel_admits(&p->funnel) ? 0 : await_closed_phases(p, &site);
    if (phase >= 0)
        phase = phaser_join(p->arrivals, PHASER_SIGNAL_WAIT, &party->arrival);
    if (phase < 0)
        return phase;
    phase = drive_until(p, phase, &site);
    if (phase >= 0)
        phase = phaser_join(p->release, PHASER_SIGNAL_WAIT, &party->release);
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
    int phase = enter(party, CALL_SITE);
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
    pass_site(p, CALL_SITE);
    phaser_leave(party->release);
    funnel_note_signal(&p->funnel, false);
    phaser_leave(party->arrival);
    free(party);
    drive_start(p);
    sanitizer_release(&p->parties);
    atomic_fetch_sub(&p->parties, 1); /* last: pairs with phaser_mpi_finish(), which may free `p` */
    return 0;
}

int phaser_mpi_set_name(phaser_mpi_party_t *party, const char *name)
{
    return party ? phaser_party_set_name(party->release, name) : PHASER_INVALID;
}

static int note_signal(phaser_mpi_party_t *party, int phase)
{
    party->signalled = phase >= 0;
    funnel_note_signal(&party->bridge->funnel, party->signalled);
    drive_start(party->bridge);
    return phase;
}

/* Updates `site` for the wait that may follow. */
static int signal_release(phaser_mpi_party_t *party, const void **site)
{
    *site = pass_site(party->bridge, *site);
    return phaser_signal(party->release);
}

static int signal_plainly(phaser_mpi_party_t *party, const void **site)
{
    if (!party)
        return PHASER_INVALID;
    int phase = signal_release(party, site);
    if (phase < 0 || party->signalled)
        return phase;
    return note_signal(party, phaser_signal(party->arrival));
}

int phaser_mpi_signal(phaser_mpi_party_t *party)
{
    const void *site = CALL_SITE;
    return signal_plainly(party, &site);
}

/* What a call returns that comes before or after its turn in the phase. */
static int out_of_turn(const phaser_mpi_party_t *party)
{
    return has_ended(party->bridge) ? PHASER_TERMINATED : PHASER_INVALID;
}

int phaser_mpi_abstain(phaser_mpi_party_t *party)
{
    if (!party)
        return PHASER_INVALID;
    if (party->signalled)
        return out_of_turn(party);
    const void *site = CALL_SITE;
    int phase = signal_release(party, &site);
    return phase < 0 ? phase : note_signal(party, phaser_abstain(party->arrival));
}

/* `will_wait` promises an untimed wait next. From a thread that may call MPI, that spares a large
 * array the early send. */
static int contribute(phaser_mpi_party_t *party, const void *in, void *out, int count,
                      phaser_type_t type, phaser_op_t op, bool will_wait, const void **site)
{
    int size = phaser_combine(NULL, NULL, 0, type, op);
    if (!party || count < 0 || (!in && count > 0) || size < 0)
        return PHASER_INVALID;
    if (party->signalled)
        return out_of_turn(party);
    int phase = signal_release(party, site);
    if (phase < 0)
        return phase;
    /* Relaxed: the arrival publishes it to take_blocking_party(). */
    if (will_wait && count > INLINE_BYTES / size && funnel_admits(&party->bridge->funnel))
        atomic_store_explicit(&party->bridge->has_blocking_party, true, memory_order_relaxed);
    party->out = out;
    return note_signal(party, phaser_contribute(party->arrival, in, NULL, count, type, op));
}

int phaser_mpi_contribute(phaser_mpi_party_t *party, const void *in, void *out, int count,
                          phaser_type_t type, phaser_op_t op)
{
    const void *site = CALL_SITE;
    return contribute(party, in, out, count, type, op, false, &site);
}

/* Moves the party on, if `result` from `release` says that its phase has completed. */
static int end_wait(phaser_mpi_party_t *party, int result)
{
    if (result < 0)
        return result;
    if (funnel_is_open(&party->bridge->funnel))
        drive_others(party->bridge); /* the wait may have ended before its progress hook ran */
    phaser_wait(party->arrival);     /* that phase has closed, and any error is in the total too */
    const phaser_mpi_t *p = party->bridge;
    struct descriptor descriptor = p->result.descriptor;
    if (descriptor_count(descriptor) > 0 && party->out)
        memcpy(party->out, p->result_data, descriptor_bytes(descriptor));
    party->signalled = false;
    funnel_note_signal(&party->bridge->funnel, false);
    party->out = NULL;
    party->contributors = descriptor_count(descriptor) < 0 ? 0 : p->result.contributors;
    return descriptor_count(descriptor) < 0 ? descriptor_error(descriptor) : result;
}

int phaser_mpi_contributors(const phaser_mpi_party_t *party)
{
    return party ? party->contributors : PHASER_INVALID;
}

static int check_wait(const phaser_mpi_party_t *party)
{
    if (!party)
        return PHASER_INVALID;
    return party->signalled ? 0 : out_of_turn(party);
}

static int wait_for_main_thread(phaser_mpi_party_t *party, const void *site)
{
    const phaser_mpi_t *p = party->bridge;
    int result;
    do {
        site = pass_site(p, site);
        result = phaser_wait_for(party->release, funnel_time_left_ns(&p->funnel), NULL);
    } while (result == PHASER_TIMED_OUT && !drive_lacks_main_thread(p));
    return result == PHASER_TIMED_OUT ? PHASER_THREAD_LEVEL : result;
}

/* For a party that has signalled, at a `site` that pass_site() has returned. */
static int wait_without_limit(phaser_mpi_party_t *party, const void *site)
{
    phaser_mpi_t *p = party->bridge;
    if (!funnel_admits(&p->funnel))
        return end_wait(party, wait_for_main_thread(party, site));
    /* The rank's last arrival wakes a main thread that waits here. On `release` it would start the
     * exchange only after its nap, but reports would see the whole wait. */
    if (funnel_is_open(&p->funnel) && !p->is_observed)
        phaser_await(p->arrivals, phaser_party_phase(party->arrival));
    drive_briefly(p); /* which often spares it the wait loop */
    pass_site(p, site);
    return end_wait(party, phaser_wait(party->release));
}

int phaser_mpi_wait(phaser_mpi_party_t *party)
{
    int error = check_wait(party);
    return error ? error : wait_without_limit(party, pass_site(party->bridge, CALL_SITE));
}

int phaser_mpi_wait_for(phaser_mpi_party_t *party, int64_t timeout_ns, phaser_cancel_t *cancel)
{
    int error = check_wait(party);
    if (error)
        return error;
    pass_site(party->bridge, CALL_SITE);
    return end_wait(party, phaser_wait_for(party->release, timeout_ns, cancel));
}

int phaser_mpi_wait_until(phaser_mpi_party_t *party, const struct timespec *monotonic_deadline,
                          phaser_cancel_t *cancel)
{
    int error = check_wait(party);
    if (error)
        return error;
    pass_site(party->bridge, CALL_SITE);
    return end_wait(party, phaser_wait_until(party->release, monotonic_deadline, cancel));
}

int phaser_mpi_next(phaser_mpi_party_t *party)
{
    const void *site = CALL_SITE;
    int phase = signal_plainly(party, &site);
    return phase < 0 ? phase : wait_without_limit(party, site);
}

int phaser_mpi_allreduce(phaser_mpi_party_t *party, const void *in, void *out, int count,
                         phaser_type_t type, phaser_op_t op)
{
    if (!out && count > 0)
        return PHASER_INVALID;
    const void *site = CALL_SITE;
    int phase = contribute(party, in, out, count, type, op, true, &site);
    return phase < 0 ? phase : wait_without_limit(party, site);
}
