/* Moves a rank from one phase to the next. Whichever thread finds work becomes the driver for a
 * moment, and only the driver calls MPI.
 *
 * Under MPI_THREAD_SERIALIZED the program has MPI to itself while its parties work, whatever the
 * other ranks do, unless it asks for progress or termination. */
#include "bridge.h"

#include <stdlib.h>
#include <string.h>

enum {
    /* A waiter polls for about a message's round trip before the wait loop may give its CPU away.
     */
    BURST_NS = 2000,
    POLLS_PER_CLOCK_READING = 4,
    /* Enough to hear an alarm, start and finish. A huge array must not outlast a deadline. */
    STEPS_PER_TURN = 3,
    /* Waiters listen for alarms this seldom between exchanges, to keep out of MPI's locks. */
    LISTEN_INTERVAL_NS = 1000 * 1000
};

#define REQUESTED (UINT64_C(1) << 32)

static int64_t now_ns(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return now.tv_sec * INT64_C(1000000000) + now.tv_nsec;
}

static struct record record_without_reduction(const phaser_mpi_t *p, bool has_parties)
{
    uint64_t request = atomic_load(&p->request);
    return (struct record){
        .has_parties = has_parties, .terminates = request != 0, .code = (int32_t)request};
}

static bool reserve_array(phaser_mpi_t *p, size_t size)
{
    if (size > p->array_size) {
        free(p->array);
        p->array = malloc(size);
        p->array_size = p->array ? size : 0;
    }
    return p->array != NULL;
}

static struct terms take_reduction(phaser_mpi_t *p, uint64_t kinds, void *room_in_record)
{
    const void *data = NULL;
    int count = phaser_reduction(p->arrivals, &data);
    if (count < 0 || (kinds & (kinds - 1)))
        return terms_of_error(count < 0 ? count : PHASER_MISMATCH);
    int kind = __builtin_ctzll(kinds);
    struct terms terms = {.count = count,
                          .given = true,
                          .type = (uint8_t)(kind / OPERATIONS),
                          .op = (uint8_t)(kind % OPERATIONS)};
    terms.size =
        (uint8_t)phaser_combine(NULL, NULL, 0, (phaser_type_t)terms.type, (phaser_op_t)terms.op);
    if (!terms_fit_record(terms) && !reserve_array(p, terms_bytes(terms)))
        return terms_of_error(PHASER_NO_MEMORY);
    if (count > 0)
        memcpy(terms_fit_record(terms) ? room_in_record : p->array, data, terms_bytes(terms));
    return terms;
}

bool drive_on_arrivals(int phase, int parties, void *bridge)
{
    phaser_mpi_t *p = bridge;
    struct record *record = &p->records[phase & 1];
    *record = record_without_reduction(p, parties > 0);
    /* Relaxed: the arrivals publish the bits, and the advance their clearing. */
    uint64_t kinds = atomic_load_explicit(&p->kinds, memory_order_relaxed);
    if (kinds) {
        atomic_store_explicit(&p->kinds, 0, memory_order_relaxed);
        record->terms = take_reduction(p, kinds, record->data);
    }
    atomic_fetch_add(&p->closed, 1); /* publishes the record to the driver */
    return false;
}

static void set_stage(phaser_mpi_t *p, enum stage stage)
{
    /* Release publishes the ending. The end of the driver's turn orders the rest. */
    atomic_store_explicit(&p->stage, stage, memory_order_release);
}

static void end(phaser_mpi_t *p, phaser_reason_t reason, struct news ending)
{
    p->reason = reason;
    p->ending = ending;
    set_stage(p, ENDED);
    phaser_terminate(p->arrivals);
    phaser_terminate(p->gate);
}

static void conclude(phaser_mpi_t *p, const struct record *total)
{
    if (total->terminates) {
        end(p, PHASER_REASON_REQUESTED, (struct news){total->rank, total->code});
    } else if (!total->has_parties) {
        end(p, PHASER_REASON_NO_PARTIES, (struct news){.rank = -1});
    } else {
        p->result = *total; /* every party has read the last one, because it has signalled since */
        /* Relaxed: only the driver writes it, and the end of its turn publishes it. */
        atomic_store_explicit(&p->completed, p->completed + 1, memory_order_relaxed);
        set_stage(p, GATHERING);
        phaser_signal(p->other_ranks);
    }
}

/* Whether the rank is done with this phase, and so with MPI. */
static bool is_ready(const phaser_mpi_t *p)
{
    return p->closed != p->completed || p->request;
}

static bool owes_start(const phaser_mpi_t *p)
{
    return p->stage == GATHERING && is_ready(p);
}

static enum outcome start(phaser_mpi_t *p)
{
    set_stage(p, EXCHANGING);
    uint32_t phase = p->completed;
    if (p->closed == phase) {
        /* Some rank terminates in this phase, so the missing arrivals no longer matter. */
        struct record early = record_without_reduction(p, true);
        return exchange_start(p->exchange, &early, NULL);
    }
    const struct record *record = &p->records[phase & 1];
    return exchange_start(p->exchange, record, terms_fit_record(record->terms) ? NULL : p->array);
}

/* One step by the driver. Returns whether it got anywhere. */
static bool step(phaser_mpi_t *p, bool may_listen)
{
    enum stage stage = p->stage;
    bool ready = is_ready(p);
    if (stage == ENDED || !(ready || may_listen || p->may_call_mpi_any_time))
        return false;
    bool starts = stage == GATHERING && (ready || p->exchange->hurry.raised);
    if (stage == GATHERING && !starts && !may_listen)
        return false;
    enum outcome outcome = starts ? start(p) : exchange_poll(p->exchange);
    if (outcome == COMPLETE)
        conclude(p, &p->exchange->total);
    else if (outcome == FAILED)
        end(p, PHASER_REASON_MPI_ERROR, p->exchange->failure.sent);
    return starts || outcome != PENDING;
}

static bool poll_for_a_burst(phaser_mpi_t *p)
{
    int64_t until_ns = 0;
    for (unsigned polls = 1; p->stage == EXCHANGING; polls++) {
        if (step(p, false))
            return true;
        if (polls % POLLS_PER_CLOCK_READING != 0)
            continue;
        if (until_ns == 0)
            until_ns = now_ns() + BURST_NS;
        else if (now_ns() >= until_ns)
            break;
    }
    return false;
}

/* Never waits for its turn. Whoever makes a start owed then tries for one, and the driver looks
 * again after giving its turn up, so one of the two makes that start. */
static bool drive(phaser_mpi_t *p, bool may_listen, bool burst)
{
    bool moved = false;
    do {
        if (p->driving || atomic_exchange(&p->driving, true))
            break;
        for (int steps = 0; steps < STEPS_PER_TURN; steps++) {
            if (!step(p, may_listen) && !(burst && poll_for_a_burst(p)))
                break;
            moved = true;
        }
        atomic_store(&p->driving, false);
    } while (owes_start(p));
    return moved;
}

void drive_start(phaser_mpi_t *p)
{
    if (owes_start(p))
        drive(p, false, false);
}

bool drive_briefly(phaser_mpi_t *p)
{
    return (p->stage == EXCHANGING || owes_start(p)) && drive(p, false, true);
}

static bool time_to_listen(phaser_mpi_t *p)
{
    /* Relaxed: it only limits a rate. */
    int64_t now = now_ns();
    if (now < atomic_load_explicit(&p->listen_at_ns, memory_order_relaxed))
        return false;
    atomic_store_explicit(&p->listen_at_ns, now + LISTEN_INTERVAL_NS, memory_order_relaxed);
    return true;
}

bool drive_while_waiting(void *bridge)
{
    phaser_mpi_t *p = bridge;
    if (drive_briefly(p))
        return true;
    if (p->may_call_mpi_any_time && time_to_listen(p) && drive(p, true, false))
        return true;
    return p->progress && p->progress(p->context);
}

int drive_until(phaser_mpi_t *p, int phase)
{
    if (phase < 0)
        return phase;
    int current = phaser_phase(p->gate);
    while (current >= 0 && current != phase)
        current = phaser_await(p->gate, current);
    return current;
}

int phaser_mpi_progress(phaser_mpi_t *p)
{
    if (!p)
        return PHASER_INVALID;
    drive(p, true, false);
    return phaser_phase(p->gate);
}

int phaser_mpi_terminate_with(phaser_mpi_t *p, int code)
{
    if (!p)
        return PHASER_INVALID;
    uint64_t none = 0;
    atomic_compare_exchange_strong(&p->request, &none, REQUESTED | (uint32_t)code);
    drive_start(p);
    return 0;
}

int phaser_mpi_termination(const phaser_mpi_t *p, phaser_termination_t *out, int *rank)
{
    if (!p || !out)
        return PHASER_INVALID;
    bool ended = p->stage == ENDED; /* first, because the gate's phase stands still from then on */
    phaser_termination(p->gate, out);
    out->reason = ended ? p->reason : PHASER_REASON_NONE;
    out->code = ended ? p->ending.code : 0;
    if (rank)
        *rank = ended ? p->ending.rank : -1;
    return 0;
}
