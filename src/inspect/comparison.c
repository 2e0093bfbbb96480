#include "inspect/comparison.h"

enum {
    /* Threads with different roles often share a few barriers as they start, and a branch has few
       of its own. */
    MANY_PHASES = 8,
    /* Parties that are shifted by several barriers can meet by chance, but not for so long. */
    MOVES_TO_CONVERGE = 16
};

static void set_pair(site_pair_t pair, uintptr_t own, uintptr_t other)
{
    pair[OWN] = own;
    pair[OTHER] = other;
}

static bool are_alike(const struct agreement *self, uintptr_t own, uintptr_t other)
{
    for (unsigned i = 0; own != other && i < MOST_ALIKE; i++)
        if (self->alike[i][OWN] == own && self->alike[i][OTHER] == other)
            return true;
    return own == other;
}

static uint64_t scramble(uint64_t site)
{
    site *= UINT64_C(0x9e3779b97f4a7c15);
    return site ^ site >> 32;
}

/* For a later phase than the divergence. Either site may be 0, for a party that has not arrived. */
static void look_for_a_shift(struct agreement *self, uintptr_t own, uintptr_t other, bool agree)
{
    bool follows[2] = {[OWN] = other && are_alike(self, self->divergence[OWN], other),
                       [OTHER] = own && are_alike(self, own, self->divergence[OTHER])};
    self->was_followed[OWN] |= follows[OWN];
    self->was_followed[OTHER] |= follows[OTHER];
    if (self->state == APART && (follows[OWN] || follows[OTHER]))
        self->state = agree ? MAYBE_SHIFTED : SHIFTED;
    if (own && other && !agree &&
        (are_alike(self, self->previous[OWN], other) ||
         are_alike(self, own, self->previous[OTHER])))
        self->state = SHIFTED;
}

/* Parties that are one barrier apart agree only within a loop of one barrier, and never move on to
 * another site in the same phase. */
static void look_for_a_convergence(struct agreement *self, uintptr_t own, uintptr_t other)
{
    if (self->state == APART)
        set_pair(self->alike[self->alike_count++ % MOST_ALIKE], self->divergence[OWN],
                 self->divergence[OTHER]);
    bool moves = own != self->previous[OWN] && other != self->previous[OTHER];
    self->moves_together += moves;
    if (self->state == APART || (moves && (self->state == MAYBE_SHIFTED || self->balance == 0 ||
                                           self->moves_together >= MOVES_TO_CONVERGE)))
        self->state = TOGETHER;
}

static void follow(struct agreement *self, uint32_t phase, uintptr_t own, uintptr_t other)
{
    bool agree = are_alike(self, own, other);
    if (self->state != TOGETHER) {
        look_for_a_shift(self, own, other, agree);
    } else if (!agree && own && other) {
        self->state = APART;
        self->diverged_at = phase;
        set_pair(self->divergence, own, other);
        self->was_followed[OWN] = self->was_followed[OTHER] = false;
        self->balance = self->phases_apart = 0;
    }
    if (!own || !other)
        return;
    if (agree) {
        self->phases_together += self->phases_together < MANY_PHASES;
        if (self->state != TOGETHER)
            look_for_a_convergence(self, own, other);
    } else {
        self->phases_apart += self->phases_apart < MANY_PHASES;
        self->balance += scramble(own) - scramble(other);
        self->moves_together = 0;
    }
    set_pair(self->previous, own, other);
}

/* Threads that have always come from different sites have not diverged. Nor have those that only
 * share a start, or that take each other's sites in turn. */
static bool deserves_a_report(const struct agreement *self, const bool is_absent[2])
{
    if (self->state == SHIFTED)
        return self->phases_together > 0 || self->was_followed[OWN] != self->was_followed[OTHER];
    if (self->state == MAYBE_SHIFTED) /* whoever is ahead runs out of barriers first */
        return (self->was_followed[OWN] && is_absent[OWN]) ||
               (self->was_followed[OTHER] && is_absent[OTHER]);
    return self->state == APART && self->phases_together == MANY_PHASES &&
           self->phases_apart == MANY_PHASES;
}

/* The site that is paired with one of that side, or 0. */
static uintptr_t copy_of(const struct comparison *self, int side, uintptr_t site)
{
    for (unsigned i = 0; i < self->copy_count; i++)
        if (self->copies[i][side] == site)
            return self->copies[i][!side];
    return 0;
}

static bool pairs_have_recurred(const struct comparison *self)
{
    uint32_t phases = self->by_copy.phases_together;
    return phases == MANY_PHASES || phases >= 2 * self->copy_count;
}

void comparison_add(struct comparison *self, uint32_t phase, uintptr_t own, uintptr_t other)
{
    follow(&self->by_address, phase, own, other);
    if (self->has_roles)
        return;
    uintptr_t expected = copy_of(self, OWN, own);
    if (own && other && expected != other && self->by_copy.state == TOGETHER) {
        bool other_is_new = !copy_of(self, OTHER, other);
        if (!expected && other_is_new && self->copy_count < MOST_COPIED)
            set_pair(self->copies[self->copy_count++], own, expected = other);
        else
            self->has_roles = !expected || other_is_new || !pairs_have_recurred(self);
    }
    follow(&self->by_copy, phase, expected ? expected : own, other);
}

bool comparison_is_steady(const struct comparison *self)
{
    return self->by_address.state == TOGETHER && self->by_address.phases_together == MANY_PHASES;
}

bool comparison_verdict(const struct comparison *self, const bool is_absent[2],
                        struct agreement *out)
{
    *out = self->by_address;
    bool is_reported = deserves_a_report(out, is_absent);
    bool diverged_at_copies = copy_of(self, OWN, out->divergence[OWN]) == out->divergence[OTHER];
    if ((is_reported && !diverged_at_copies) || self->has_roles || self->by_copy.state != SHIFTED)
        return is_reported;
    *out = self->by_copy;
    out->divergence[OWN] = copy_of(self, OTHER, out->divergence[OWN]);
    return true;
}
