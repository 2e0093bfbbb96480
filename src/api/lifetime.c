/* phaser_create() and phaser_destroy(), where the layers are put together and taken apart. */
#include "api/lifetime.h"

#include "api/join.h"
#include "core/lifetime.h"
#include "core/register.h"
#include "inspect/listener.h"
#include "party/handle.h"
#include "shared/attachment.h"

#include <errno.h>
#include <string.h>

static bool options_are_valid(const phaser_options_t *options)
{
    for (size_t i = 0; i < sizeof options->reserved / sizeof *options->reserved; i++)
        if (options->reserved[i])
            return false;
    if (options->undiagnosed && options->statistics)
        return false;
    if (options->parent && (options->on_advance || options->max_lead || options->statistics ||
                            options->undiagnosed || options->parent->attachment))
        return false;
    return (unsigned)options->wait_policy <= PHASER_POLICY_PASSIVE &&
           (unsigned)options->on_peer_death <= PHASER_DEATH_DEREGISTERS && options->spin_ns >= 0 &&
           (uint32_t)options->max_lead <= PHASE_MASK / 2 && options->max_handles >= 0 &&
           (!options->name || strnlen(options->name, PHASER_MAX_NAME + 1) <= PHASER_MAX_NAME);
}

int check_creation(phaser_t **out, int parties, const phaser_options_t **options)
{
    static const phaser_options_t defaults;
    if (!*options)
        *options = &defaults;
    else if (!options_are_valid(*options))
        return PHASER_INVALID;
    if (!out || parties < 0)
        return PHASER_INVALID;
    return parties > PHASER_MAX_PARTIES ? PHASER_TOO_MANY_PARTIES : 0;
}

void discard_phaser(phaser_t *const *p)
{
    if (!*p)
        return;
    int saved = errno;
    phaser_destroy(*p);
    errno = saved;
}

phaser_t *make_phaser(const phaser_options_t *options)
{
    phaser_t *p = core_create(options);
    if (!p || p->parent || inspect_attach(p, options) == 0)
        return p;
    discard_phaser(&p);
    return NULL;
}

static int populate(phaser_t *p, int parties)
{
    if (p->parent) {
        core_allow_reopening(p->parent);
        int phase = parties > 0 ? phaser_bulk_register(p, parties) : 0;
        if (phase != PHASER_TERMINATED) /* as in Java, a terminated tree accepts a child */
            return phase < 0 ? phase : 0;
    }
    /* RELAXED: the user has yet to share it. */
    sys_store(&p->block->anonymous, state_start(state_phase(core_state(p)), (unsigned)parties),
              RELAXED);
    return 0;
}

int phaser_create(phaser_t **out, int parties, const phaser_options_t *options)
{
    int result = check_creation(out, parties, &options);
    if (result < 0)
        return result;
    if (options->on_peer_death || options->max_handles || options->max_reduce_bytes ||
        options->persistent)
        return PHASER_INVALID; /* they are for shared phasers */
    /* The progress hook may throw while a child waits to register. */
    phaser_t *p ON_EXIT(discard_phaser) = make_phaser(options);
    result = p ? populate(p, parties) : PHASER_NO_MEMORY;
    if (result < 0)
        return result;
    *out = p;
    p = NULL;
    return 0;
}

int phaser_destroy(phaser_t *p)
{
    if (!p)
        return PHASER_INVALID;
    if (core_lock_is_lost(p))
        return 0; /* the copy cannot be taken apart */
    WAITER(waiter, &inside_nothing);
    DESTRUCTOR(waiter);
    int result = core_await_callers(waiter, p);
    if (result < 0)
        return result;
    phaser_t *root = p->root;
    core_lock(root);
    for (phaser_party_t *party; (party = handle_of(p)); core_lock(root)) {
        core_unlock(root);
        if (p->attachment)
            leave_party(waiter, party, LEAVE_LATER);
        else
            handle_abandon(waiter, party);
    }
    bool last = core_disown(waiter, p);
    core_unlock(root);
    if (!last)
        return 0;
    inspect_detach(root);
    if (root->attachment)
        attachment_free(root);
    core_free(waiter, root);
    return 0;
}
