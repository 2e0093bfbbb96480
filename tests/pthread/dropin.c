#include "dropin.h"

#include <phaser.h>

#include <dlfcn.h>
#include <errno.h>
#include <stdlib.h>
#include <string.h>

struct barrier_calls dropin;
struct barrier_calls libc;
_Atomic int phasers_made;
_Atomic int phasers_alive;
_Atomic int creations_to_refuse;
void (*before_creation)(void);

static int (*real_create)(phaser_t **, int, const phaser_options_t *);
static int (*real_destroy)(phaser_t *);
static _Atomic(phaser_t *) latest;

static void find(void *function, void *library, const char *name)
{
    void *address = dlsym(library, name);
    if (!library || !address)
        abort();
    memcpy(function, &address, sizeof address);
}

static void find_calls(struct barrier_calls *calls, const char *name)
{
    void *library = dlopen(name, RTLD_NOW | RTLD_NOLOAD);
    find(&calls->init, library, "pthread_barrier_init");
    find(&calls->wait, library, "pthread_barrier_wait");
    find(&calls->destroy, library, "pthread_barrier_destroy");
}

__attribute__((constructor)) static void find_all(void)
{
    void *next = RTLD_NEXT; /* NOLINT(performance-no-int-to-ptr) */
    find_calls(&dropin, DROPIN);
    find_calls(&libc, "libc.so.6");
    find(&real_create, next, "phaser_create");
    find(&real_destroy, next, "phaser_destroy");
}

int phaser_create(phaser_t **out, int parties, const phaser_options_t *options)
{
    if (before_creation)
        before_creation();
    if (creations_to_refuse > 0) {
        creations_to_refuse--;
        errno = ENOMEM;
        return PHASER_NO_MEMORY;
    }
    int result = real_create(out, parties, options);
    latest = *out;
    phasers_made++;
    phasers_alive++;
    return result;
}

int phaser_destroy(phaser_t *p)
{
    if (real_destroy(p) != 0)
        abort();
    phasers_alive--;
    return 0;
}

int arrived_at_latest_phaser(void)
{
    return phaser_arrived_parties(latest);
}

bool wait_is_serial(pthread_barrier_t *barrier)
{
    errno = EDOM;
    int result = dropin.wait(barrier);
    if ((result != 0 && result != PTHREAD_BARRIER_SERIAL_THREAD) || errno != EDOM)
        abort();
    return result != 0;
}

enum { MOST_THREADS = 16 };

struct rounds {
    pthread_barrier_t *barrier;
    int threads;
    int rounds;
    int written[2][MOST_THREADS]; /* plain memory, by the round's parity and the thread */
    int serials;
    _Atomic int errors;
};

static void run_rounds(int index, void *context)
{
    struct rounds *self = context;
    for (int round = 0; round < self->rounds; round++) {
        self->written[round % 2][index] = round + 1;
        if (wait_is_serial(self->barrier) && self->serials++ != round)
            self->errors++;
        for (int other = 0; other < self->threads; other++)
            if (self->written[round % 2][other] != round + 1)
                self->errors++;
    }
}

void check_rounds(pthread_barrier_t *barrier, int threads, int rounds)
{
    struct rounds self = {.barrier = barrier, .threads = threads, .rounds = rounds};
    ck_assert_int_le(threads, MOST_THREADS);
    run_team(threads, run_rounds, &self);
    ck_assert_int_eq(self.errors, 0);
    ck_assert_int_eq(self.serials, rounds);
}
