/* A child counts in its parent as a party while it has parties, and as unarrived while it is open.
 * So a registration starts at the nearest open ancestor and works down, without a lock.
 *
 * At each step it has a *hold*: one unarrived party of its own in the level above, which keeps the
 * phase still. What becomes of the hold depends on the level below:
 *
 *   empty    the hold stays, as that level's party
 *   closed   the hold stays as its second arrival to come, and stops counting as a party
 *   open     the hold is given back */
#include "core/register.h"

#include "core/anonymous.h"
#include "core/await.h"

struct attempt {
    /* The first three have added the parties. */
    enum { WAS_EMPTY, WAS_CLOSED, WAS_OPEN, NEEDS_HOLD, RESERVED, REFUSED } outcome;
    int result; /* the phase, or why it was refused */
};

static int poll_combined(struct wait *wait)
{
    const phaser_t *p = ((const struct tree_wait *)wait)->phaser;
    bool combining = sys_load(&p->block->state, RELAXED) & STATE_COMBINING; /* it is read again */
    return combining && !state_terminated(core_root_state(p)) ? WAIT_PENDING : 0;
}

static void await_combined(struct waiter *waiter, phaser_t *child)
{
    struct tree_wait self = {.wait = brief_wait(waiter, NULL), .phaser = child};
    wait_for(&self.wait, poll_combined);
}

/* One CAS on a split block's state word, or on the one word of a block that is not split. Returns
 * false if it needs the first and was given the second. */
ALWAYS_INLINE bool add_to_word(struct registration *self, phaser_t *p, _Atomic state_t *word,
                               unsigned parties, bool held, struct attempt *attempt)
{
    bool unsplit = word == &p->block->anonymous;
    state_t seen = self->waiter->last_state; /* a guess, which must lead to nothing but a CAS */
    if (p->parent || state_closed(seen) || !state_has_room(seen, parties))
        seen = sys_load_for_update(word); /* ACQUIRE, as in core_state() */
    for (unsigned losses = 0;; losses++) {
        if (unsplit && seen & STATE_SPLIT)
            return false;
        state_t state = core_reconcile(p, seen);
        bool closed = state_closed(state);
        *attempt = (struct attempt){REFUSED, (int)state_phase(state)};
        if (state_terminated(state)) {
            attempt->result = core_end_code(p);
        } else if (!state_has_room(state, parties)) {
            attempt->result = PHASER_TOO_MANY_PARTIES;
        } else if (p->parent && !held && state_unarrived(state) == 0) {
            attempt->outcome = NEEDS_HOLD;
        } else if (closed && unsplit) {
            return false; /* no arrival may use the new parties before the level above is right */
        } else if (p->parent && seen & STATE_COMBINING) {
            await_combined(self->waiter, p);
            seen = sys_load_for_update(word);
            continue;
        } else {
            bool reserves = closed && !p->parent;
            state_t next =
                reserves ? state_reserve(state, parties) : state_register(state, parties);
            /* RELEASE: whoever arrives on this level must find our hold on the one above. */
            if (!sys_cas(word, &seen, next, ACQ_REL, ACQUIRE)) {
                if (losses > 0)
                    core_back_off(losses, state_parties(state) + 1);
                continue;
            }
            self->waiter->last_state = next;
            if (unlikely(shape_is_reviewed(p, state_parties(next))))
                shape_note_change(p);
            attempt->outcome = reserves             ? RESERVED
                               : closed             ? WAS_CLOSED
                               : state_empty(state) ? WAS_EMPTY
                                                    : WAS_OPEN;
        }
        return true;
    }
}

static void give_back(struct waiter *waiter, phaser_t *p, unsigned parties)
{
    core_arrive(waiter, p, parties, ARRIVE_LEAVING | ARRIVE_INDIRECT, 0);
}

/* The rest of a registration on a closed child. RELAXED: our later arrival publishes it. */
static void reopen(const phaser_t *child)
{
    sys_sub(&child->parent->block->state, STATE_ONE_PARTY, RELAXED);
    if (sys_load(&child->block->flags, RELAXED) & FLAG_TERMS)
        block_set_flags(child->block, FLAG_COMBINE); /* its terms may date from before it closed */
}

static struct attempt add_to_level(struct registration *self, phaser_t *level, bool held)
{
    bool is_target = level == self->phaser;
    unsigned parties = is_target ? self->parties : 1;
    bool anonymous = is_target && self->anonymous;
    struct attempt attempt;
    if (!anonymous)
        block_set_flags(level->block, FLAG_MIXED);
    bool split =
        !anonymous || !add_to_word(self, level, &level->block->anonymous, parties, held, &attempt);
    if (split)
        add_to_word(self, level, block_split(level->block), parties, held, &attempt);
    if (attempt.outcome == RESERVED) {
        self->reserved = parties;
        self->reserved_during = (uint32_t)attempt.result;
    }
    if (attempt.outcome == WAS_CLOSED)
        reopen(level);
    if (split && anonymous && attempt.outcome <= WAS_OPEN)
        anonymous_add_places(level, parties);
    if (held && attempt.outcome != WAS_EMPTY && attempt.outcome != WAS_CLOSED)
        give_back(self->waiter, level->parent, 1);
    return attempt;
}

static phaser_t *ancestor_at(phaser_t *p, size_t depth)
{
    while (p->depth > depth)
        p = p->jump->depth >= depth ? p->jump : p->parent;
    return p;
}

static struct attempt descend(struct registration *self, phaser_t *level, bool held)
{
    for (;; held = true, level = ancestor_at(self->phaser, level->depth + 1)) {
        struct attempt attempt = add_to_level(self, level, held);
        if (level == self->phaser || attempt.outcome > WAS_OPEN)
            return attempt;
    }
}

/* The places that it reserved are now unarrived parties of the root: its own, or its first hold. */
static struct attempt use_reservation(struct registration *self)
{
    phaser_t *p = self->phaser;
    self->reserved = 0;
    if (p->parent)
        return descend(self, ancestor_at(p, 1), true);
    if (self->anonymous)
        anonymous_add_places(p, self->parties);
    return (struct attempt){WAS_OPEN, (int)phase_after(self->reserved_during)};
}

int core_register(struct registration *self)
{
    struct attempt attempt = {NEEDS_HOLD, 0};
    if (self->reserved)
        attempt = use_reservation(self);
    while (attempt.outcome == NEEDS_HOLD) {
        phaser_t *level = self->phaser;
        while (level->parent && state_unarrived(core_state(level)) == 0)
            level = level->parent;
        attempt = descend(self, level, false);
    }
    if (attempt.outcome == RESERVED)
        return WAIT_PENDING;
    if (attempt.result >= 0)
        sanitizer_acquire(core_sanitizer_tag(self->phaser, (uint32_t)attempt.result - 1));
    return attempt.result;
}

int core_await_reservation(const struct registration *self)
{
    return core_await(self->waiter, self->phaser, self->reserved_during, NO_LIMITS);
}

void core_cancel_reservation(struct registration *self)
{
    phaser_t *root = self->phaser->root;
    unsigned places = self->reserved;
    self->reserved = 0;
    /* RELAXED: it takes back a count, and publishes nothing. */
    state_t seen = sys_load(&root->block->state, RELAXED);
    while (state_phase(seen) == self->reserved_during)
        if (sys_cas(&root->block->state, &seen, seen - places * STATE_ONE_PARTY, RELAXED, RELAXED))
            return;
    give_back(self->waiter, root, places);
}

void core_allow_reopening(phaser_t *parent)
{
    /* Under the lock, so that a level with the flag vouches for all above it. */
    core_lock(parent);
    for (phaser_t *p = parent; p && !(sys_load(&p->block->flags, RELAXED) & FLAG_REOPENS);
         p = p->parent)
        block_set_flags(p->block, FLAG_REOPENS);
    core_unlock(parent);
}
