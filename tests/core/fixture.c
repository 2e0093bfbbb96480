/* The part of the fixture that needs only the public header. */
#include "core/fixture.h"

#include <stdlib.h>

phaser_t *new_phaser(int parties, const phaser_options_t *options)
{
    phaser_t *p = NULL;
    REQUIRE(phaser_create(&p, parties, options) == 0);
    return p;
}

phaser_t *new_root(int parties)
{
    return new_phaser(parties, NULL);
}

phaser_t *new_child(phaser_t *parent, int parties)
{
    return NEW_PHASER(parties, .parent = parent);
}

phaser_party_t *new_party(phaser_t *p, phaser_mode_t mode)
{
    phaser_party_t *party = NULL;
    int phase = phaser_join(p, mode, &party);
    REQUIRE(phase >= 0 && phase == phaser_party_phase(party));
    return party;
}

phaser_cancel_t *new_token(void)
{
    phaser_cancel_t *token = NULL;
    REQUIRE(phaser_cancel_create(&token) == 0);
    return token;
}

void destroy(phaser_t *p)
{
    int result = phaser_destroy(p);
    if (result != 0)
        ck_abort_msg("phaser_destroy: %s", phaser_strerror(result));
}

phaser_termination_t termination_of(const phaser_t *p)
{
    phaser_termination_t termination;
    REQUIRE(phaser_termination(p, &termination) == 0);
    return termination;
}

int64_t monotonic_ns(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return now.tv_sec * 1000 * ONE_MILLISECOND + now.tv_nsec;
}

bool end_at_phase(int phase, int parties, void *context)
{
    (void)parties;
    return phase == *(const int *)context;
}

void count_notice(int result, void *tally)
{
    struct tally *self = tally;
    self->calls++;
    self->result = result;
}

struct call {
    int (*on_phaser)(phaser_t *);
    int (*on_party)(phaser_party_t *);
    phaser_t *phaser;
    phaser_party_t *party;
    phaser_cancel_t *cancel;
    int phase;
    int result;
    pthread_t thread;
};

static void *run_call(void *argument)
{
    struct call *call = argument;
    if (call->on_phaser)
        call->result = call->on_phaser(call->phaser);
    else if (call->on_party)
        call->result = call->on_party(call->party);
    else
        call->result = phaser_await_until(call->phaser, call->phase, NULL, call->cancel);
    return NULL;
}

static struct call *start(struct call wanted)
{
    struct call *call = malloc(sizeof *call);
    REQUIRE(call);
    *call = wanted;
    call->thread = start_thread(run_call, call);
    return call;
}

struct call *start_call(int (*function)(phaser_t *), phaser_t *p)
{
    return start((struct call){.on_phaser = function, .phaser = p});
}

struct call *start_party_call(int (*function)(phaser_party_t *), phaser_party_t *party)
{
    return start((struct call){.on_party = function, .party = party});
}

struct call *start_await(phaser_t *p, int phase, phaser_cancel_t *cancel)
{
    return start((struct call){.phaser = p, .phase = phase, .cancel = cancel});
}

int finish_call(struct call *call)
{
    join_thread(call->thread);
    int result = call->result;
    free(call);
    return result;
}

bool hold_advance(int phase, int parties, void *hold)
{
    (void)phase, (void)parties;
    WAIT_UNTIL(!__atomic_load_n(&((struct advance_hold *)hold)->held, __ATOMIC_ACQUIRE));
    return false;
}

void begin_held_advance(phaser_t *root, struct advance_hold *hold)
{
    hold->held = true;
    hold->arrival = start_call(phaser_arrive, root);
    WAIT_UNTIL(phaser_unarrived_parties(root) == 0);
}

void release_advance(struct advance_hold *hold)
{
    __atomic_store_n(&hold->held, false, __ATOMIC_RELEASE);
    ck_assert_int_ge(finish_call(hold->arrival), 0);
}
