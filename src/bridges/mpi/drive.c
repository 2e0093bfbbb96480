/* Moves a rank from one phase to the next. Whichever thread finds work becomes the driver for a
 * moment, and only the driver calls MPI.
 *
 * Under MPI_THREAD_SERIALIZED the program has MPI to itself while its parties work, whatever the
 * other ranks do, unless it asks for progress or termination. Below that level only the main
 * thread ever drives; see funnel.h. */
#include "bridge.h"

#include "clock.h"
#include "sharing.h"

#include <pthread.h>
#include <sched.h>
#include <string.h>

enum {
    /* A waiter polls for about a message's round trip before it may give its CPU away. */
    BURST_NS = 2000,
    /* A burst that fails on a shared CPU may have held up the rank that it was waiting for. So many
     * single polls follow, which makes the cost of the next attempt small. */
    BURSTS_SKIPPED = 32,
    POLLS_PER_CLOCK_READING = 4,
    /* Enough to hear of a termination, start and finish, and too few to outlast a deadline. */
    STEPS_PER_TURN = 3,
    /* Waiters listen for announcements this seldom between exchanges, to keep out of MPI's locks.
     */
    LISTEN_INTERVAL_NS = 1000 * 1000
};

#define REQUESTED (UINT64_C(1) << 32)

/* Under MPI_THREAD_SERIALIZED, keeps the drivers of different phasers out of MPI at the same time.
 * Its holder runs none of the user's code, and waits for nobody. */
static pthread_mutex_t mpi_lock = PTHREAD_MUTEX_INITIALIZER;

static void lock_mpi(const phaser_mpi_t *p)
{
    if (!p->may_call_mpi_any_time)
        pthread_mutex_lock(&mpi_lock);
}

static void unlock_mpi(const phaser_mpi_t *p)
{
    if (!p->may_call_mpi_any_time)
        pthread_mutex_unlock(&mpi_lock);
}

static struct summary summary_without_reduction(const phaser_mpi_t *p, bool has_parties)
{
    uint64_t request = p->termination_request;
    return (struct summary){
        .has_parties = has_parties, .terminates = request != 0, .cause.code = (int32_t)request};
}

/* Returns whether a party is sure to drive this phase to its end, and resets that for the next. */
static bool take_blocking_party(phaser_mpi_t *p)
{
    /* Relaxed: the party's arrival publishes its store, and the advance this one. */
    bool is_set = atomic_load_explicit(&p->has_blocking_party, memory_order_relaxed);
    if (is_set)
        atomic_store_explicit(&p->has_blocking_party, false, memory_order_relaxed);
    return is_set;
}

/* Copies the reduction of the rank's own parties, which lasts only until on_advance returns. */
static void add_reduction(phaser_mpi_t *p, struct summary *summary)
{
    bool is_blocking = take_blocking_party(p);
    const void *data = NULL;
    int count = phaser_reduction(p->arrivals, &data);
    phaser_reduction_info_t info;
    phaser_reduction_info(p->arrivals, &info);
    summary->contributors = info.contributors;
    summary->has_signallers = info.signallers > 0;
    if (count < 0)
        summary->descriptor = descriptor_of_error(count);
    if (count < 0 || info.contributors == 0)
        return;

    struct descriptor descriptor = descriptor_of(count, (size_t)info.size, info.type, info.op);
    size_t bytes = descriptor_bytes(descriptor);
    bool is_large = !fits_inline(descriptor);
    void *copy = is_large ? array_reserve(&p->exchange->arrays, bytes) : summary->data;
    summary->descriptor = copy ? descriptor : descriptor_of_error(PHASER_NO_MEMORY);
    summary->early_senders = copy && is_large && !is_blocking;
    if (copy && bytes > 0)
        memcpy(copy, data, bytes);
}

bool drive_on_arrivals(int phase, int parties, void *bridge)
{
    phaser_mpi_t *p = bridge;
    struct summary *summary = &p->summaries[phase & 1];
    *summary = summary_without_reduction(p, parties > 0);
    add_reduction(p, summary);
    sanitizer_release(&p->closed);
    atomic_fetch_add(&p->closed, 1); /* pairs with the driver's loads, and publishes the summary */
    return false;
}

static void set_stage(phaser_mpi_t *p, enum stage stage)
{
    /* Pairs with every load of the stage, and publishes the ending. Clearing `driving` orders the
     * rest. */
    atomic_store_explicit(&p->stage, stage, memory_order_release);
}

static void end(phaser_mpi_t *p, phaser_reason_t reason, struct cause ending)
{
    p->reason = reason;
    p->ending = ending;
    sanitizer_release(&p->stage);
    set_stage(p, ENDED);
    phaser_terminate(p->arrivals);
    phaser_terminate(p->release);
}

static void conclude(phaser_mpi_t *p, const struct summary *total)
{
    if (total->terminates) {
        end(p, PHASER_REASON_REQUESTED, total->cause);
    } else if (!total->has_parties) {
        end(p, PHASER_REASON_NO_PARTIES, (struct cause){.rank = -1});
    } else {
        p->result = *total; /* every party has read the last one, because it has signalled since */
        p->result_data = fits_inline(total->descriptor) ? (void *)p->result.data
                                                        : p->exchange->arrays.route.result;
        /* Relaxed: only the driver writes it, and clearing `driving` publishes it. */
        atomic_store_explicit(&p->completed, p->completed + 1, memory_order_relaxed);
        set_stage(p, GATHERING);
        phaser_signal(p->other_ranks);
    }
}

/* Whether the rank is done with this phase, and so with MPI. */
static bool is_ready(const phaser_mpi_t *p)
{
    return p->closed != p->completed || p->termination_request;
}

static bool owes_start(const phaser_mpi_t *p)
{
    return p->stage == GATHERING && is_ready(p);
}

static enum outcome start(phaser_mpi_t *p)
{
    set_stage(p, EXCHANGING);
    uint32_t phase = p->completed;
    bool is_closed = p->closed != phase;
    sanitizer_acquire(&p->closed); /* again: it may have closed since step() looked */
    if (!is_closed) {
        /* Some rank terminates in this phase, so the missing arrivals no longer matter. */
        struct summary early = summary_without_reduction(p, true);
        return exchange_start(p->exchange, &early);
    }
    return exchange_start(p->exchange, &p->summaries[phase & 1]);
}

/* One step by the driver. Returns whether it got anywhere. */
static bool step(phaser_mpi_t *p, bool may_listen)
{
    enum stage stage = p->stage;
    bool ready = is_ready(p);
    if (stage == ENDED || !(ready || may_listen || p->may_call_mpi_any_time))
        return false;
    bool starts = stage == GATHERING && (ready || p->exchange->termination.is_sent);
    if (stage == GATHERING && !starts && !may_listen)
        return false;
    sanitizer_acquire(&p->closed); /* for both of the loads in is_ready() */
    lock_mpi(p);
    enum outcome outcome = starts ? start(p) : exchange_poll(p->exchange);
    unlock_mpi(p);
    if (outcome == COMPLETE)
        conclude(p, &p->exchange->total->summary);
    else if (outcome == FAILED)
        end(p, PHASER_REASON_MPI_ERROR, p->exchange->failure.sent);
    return starts || outcome != PENDING;
}

static bool poll_for_a_burst(phaser_mpi_t *p)
{
    if (p->bursts_to_skip > 0) {
        p->bursts_to_skip--;
        return step(p, false); /* MPI may need one call to take a message, and one to act on it */
    }
    int64_t until_ns = 0;
    for (unsigned polls = 1; p->stage == EXCHANGING; polls++) {
        if (step(p, false))
            return true;
        if (polls % POLLS_PER_CLOCK_READING != 0)
            continue;
        int64_t now = now_ns();
        if (until_ns == 0)
            until_ns = now + BURST_NS;
        if (now >= until_ns) {
            p->bursts_to_skip = cpu_is_shared(now) ? BURSTS_SKIPPED : 0;
            break;
        }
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
        sanitizer_acquire(&p->driving);
        for (int steps = 0; steps < STEPS_PER_TURN; steps++) {
            if (!step(p, may_listen) && !(burst && poll_for_a_burst(p)))
                break;
            moved = true;
        }
        sanitizer_release(&p->driving);
        atomic_store(&p->driving, false);
    } while (owes_start(p));
    return moved;
}

void drive_start(phaser_mpi_t *p)
{
    if (funnel_admits(&p->funnel) && owes_start(p))
        drive(p, false, false);
}

bool drive_briefly(phaser_mpi_t *p)
{
    return funnel_admits(&p->funnel) && (p->stage == EXCHANGING || owes_start(p)) &&
           drive(p, false, true);
}

static bool time_to_listen(phaser_mpi_t *p)
{
    /* Relaxed: it only limits a rate, and pairs with nothing. */
    int64_t now = now_ns();
    if (now < atomic_load_explicit(&p->listen_at_ns, memory_order_relaxed))
        return false;
    atomic_store_explicit(&p->listen_at_ns, now + LISTEN_INTERVAL_NS, memory_order_relaxed);
    return true;
}

bool drive_others(const phaser_mpi_t *p)
{
    bool moved = false;
    for (struct funnel *other = funnel_list(); other; other = other->next) {
        phaser_mpi_t *owner = other->owner;
        if (owner != p && funnel_admits(other))
            moved |= drive(owner, owner->may_call_mpi_any_time && time_to_listen(owner), false);
    }
    return moved;
}

/* Not after a mere request to terminate: the main thread may then still be at its work. */
static bool needs_main_thread(const phaser_mpi_t *p)
{
    return p->closed != p->completed;
}

bool drive_lacks_main_thread(const phaser_mpi_t *p)
{
    return funnel_time_left_ns(&p->funnel) <= 0 && needs_main_thread(p);
}

bool drive_while_waiting(void *bridge)
{
    phaser_mpi_t *p = bridge;
    if (funnel_admits(&p->funnel)) {
        if (drive_briefly(p))
            return true;
        if (p->may_call_mpi_any_time && time_to_listen(p) && drive(p, true, false))
            return true;
    } else if (needs_main_thread(p)) {
        funnel_note_need(&p->funnel);
    }
    return drive_others(p) || (p->progress && p->progress(p->context));
}

int drive_until(phaser_mpi_t *p, int phase, const void **site)
{
    if (phase < 0)
        return phase;
    int current = phaser_phase(p->release);
    while (current >= 0 && current != phase) {
        *site = pass_site(p, *site);
        current = phaser_await(p->release, current);
    }
    return current;
}

/* MPI has to be polled, so the wait for a late rank ends in naps. */
void drive_close(phaser_mpi_t *p)
{
    enum { MOST_YIELDS = 256, NAP_NS = 50000 };
    lock_mpi(p);
    for (int yields = 0; !exchange_drain(p->exchange); yields += yields < MOST_YIELDS) {
        unlock_mpi(p);
        drive_others(p);
        if (yields < MOST_YIELDS)
            sched_yield();
        else
            nanosleep(&(struct timespec){.tv_nsec = NAP_NS}, NULL);
        lock_mpi(p);
    }
    exchange_close(p->exchange);
    unlock_mpi(p);
}

int phaser_mpi_progress(phaser_mpi_t *p)
{
    if (!p)
        return PHASER_INVALID;
    for (struct funnel *served = funnel_list(); served; served = served->next)
        atomic_store_explicit(&served->main_thread_polls, true, memory_order_relaxed);
    if (funnel_admits(&p->funnel))
        drive(p, true, false);
    drive_others(p);
    return phaser_phase(p->release);
}

int phaser_mpi_terminate_with(phaser_mpi_t *p, int code)
{
    if (!p)
        return PHASER_INVALID;
    uint64_t none = 0;
    sanitizer_release(&p->closed); /* which stands for the request too; see step() */
    atomic_compare_exchange_strong(&p->termination_request, &none, REQUESTED | (uint32_t)code);
    drive_start(p);
    return 0;
}

int phaser_mpi_termination(const phaser_mpi_t *p, phaser_termination_t *out, int *rank)
{
    if (!p || !out)
        return PHASER_INVALID;
    bool ended = has_ended(p); /* first, because the phase stands still from then on */
    phaser_termination(p->release, out);
    out->reason = ended ? p->reason : PHASER_REASON_NONE;
    out->code = ended ? p->ending.code : 0;
    if (rank)
        *rank = ended ? p->ending.rank : -1;
    return 0;
}
