#include "api/register.h"

#include "core/advance.h"

struct reservation {
    struct registration *registration;
    struct change *change;
};

/* The reservation is the registration's again. It cannot be refused: the process has enrolled, and
 * if the phaser has ended, nothing that follows has any effect. */
static void resume(const struct reservation *self)
{
    change_begin(self->change, self->registration->waiter);
    change_reserve(self->change, -(int)self->registration->reserved);
}

/* Also runs if the progress hook throws. */
static void cancel_if_unused(const struct reservation *self)
{
    if (!self->registration->reserved)
        return;
    resume(self);
    core_cancel_reservation(self->registration);
}

int register_parties(struct registration *registration, struct change *change)
{
    int phase = change_begin(change, registration->waiter);
    if (phase == 0)
        phase = core_register(registration);
    if (likely(phase != WAIT_PENDING))
        return phase;
    struct reservation reservation ON_EXIT(cancel_if_unused) = {registration, change};
    change_reserve(change, (int)registration->reserved);
    change_end(change);
    phase = core_await_reservation(registration);
    if (phase < 0)
        return phase;
    resume(&reservation);
    return core_register(registration);
}

int phaser_bulk_register(phaser_t *p, int parties)
{
    if (!p || parties < 0)
        return PHASER_INVALID;
    if (parties > PHASER_MAX_PARTIES)
        return PHASER_TOO_MANY_PARTIES;
    if (parties == 0)
        return core_phase(p);
    CALL_ON(waiter, p);
    CHANGE(change, p);
    struct registration registration = {waiter, p, (unsigned)parties, .anonymous = true};
    return register_parties(&registration, &change);
}

int phaser_register(phaser_t *p)
{
    return phaser_bulk_register(p, 1);
}
