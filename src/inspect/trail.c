#include "inspect/trail.h"

enum { OWN, OTHER };

enum {
    /* Threads with different roles often share a few barriers as they start. */
    LONG_TOGETHER = 8,
    /* Parties that are shifted by several barriers can meet by chance, but not for so long. */
    MOVES_TO_HEAL = 16,
    /* Limits on the search for a partner: older trails that are compared, and looked at. */
    MOST_TRIED = 8,
    MOST_VISITED = 64
};

static uintptr_t site_at(const struct trail *trail, uint32_t phase)
{
    uint64_t step = sys_load(&trail->steps[phase % TRAIL_LENGTH], RELAXED);
    return (uint16_t)step == (uint16_t)phase ? step >> TRAIL_PHASE_BITS : 0;
}

static const void *as_site(uintptr_t site)
{
    return (const void *)site; /* NOLINT(performance-no-int-to-ptr) */
}

const void *trail_site(const struct trail *trail, uint32_t phase)
{
    return as_site(site_at(trail, phase));
}

static void set_pair(site_pair_t pair, uintptr_t own, uintptr_t other)
{
    pair[OWN] = own;
    pair[OTHER] = other;
}

static bool are_alike(const struct comparison *self, uintptr_t own, uintptr_t other)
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

/* For a later phase than the parting. Either site may be 0, for a party that has not arrived. */
static void look_for_a_shift(struct comparison *self, uintptr_t own, uintptr_t other, bool agree)
{
    bool follows[2] = {[OWN] = other && are_alike(self, self->parting[OWN], other),
                       [OTHER] = own && are_alike(self, own, self->parting[OTHER])};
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
static void look_for_a_reunion(struct comparison *self, uintptr_t own, uintptr_t other)
{
    if (self->state == APART && self->phases_apart == 1)
        set_pair(self->alike[self->alike_count++ % MOST_ALIKE], self->parting[OWN],
                 self->parting[OTHER]);
    bool moves = own != self->previous[OWN] && other != self->previous[OTHER];
    self->moves_together += moves;
    if (self->state == APART || (moves && (self->state == MAYBE_SHIFTED || self->balance == 0 ||
                                           self->moves_together >= MOVES_TO_HEAL)))
        self->state = TOGETHER;
}

static void compare_phase(struct comparison *self, uint32_t phase, uintptr_t own, uintptr_t other)
{
    bool agree = are_alike(self, own, other);
    if (self->state != TOGETHER) {
        look_for_a_shift(self, own, other, agree);
    } else if (!agree && own && other) {
        self->state = APART;
        self->parted_at = phase;
        set_pair(self->parting, own, other);
        self->was_followed[OWN] = self->was_followed[OTHER] = false;
        self->balance = self->phases_apart = 0;
    }
    if (!own || !other)
        return;
    if (agree) {
        self->phases_together += self->phases_together < LONG_TOGETHER;
        if (self->state != TOGETHER)
            look_for_a_reunion(self, own, other);
    } else {
        self->phases_apart += self->phases_apart < LONG_TOGETHER;
        self->balance += scramble(own) - scramble(other);
        self->moves_together = 0;
    }
    set_pair(self->previous, own, other);
}

/* The phases that are compared. */
struct span {
    uint32_t first;
    uint32_t count;
};

/* The usual case, in a loop that is short enough to keep up with empty phases. */
static bool are_equal(const struct trail *trail, const struct trail *partner, struct span span)
{
    uint64_t differences = 0;
    for (uint32_t phase = span.first; phase != span.first + span.count; phase++)
        differences |= sys_load(&trail->steps[phase % TRAIL_LENGTH], RELAXED) ^
                       sys_load(&partner->steps[phase % TRAIL_LENGTH], RELAXED);
    return differences == 0;
}

/* Returns whether the partner is of any use: it was there, and it runs the same code. */
static bool compare(struct comparison *self, const struct trail *trail, struct span span)
{
    if (!self->partner)
        return false;
    if (self->state == TOGETHER && self->phases_together == LONG_TOGETHER &&
        are_equal(trail, self->partner, span))
        return true;
    bool was_there = false;
    for (uint32_t i = 0; i < span.count; i++) {
        uint32_t phase = (span.first + i) & PHASE_MASK;
        uintptr_t other = site_at(self->partner, phase);
        compare_phase(self, phase, site_at(trail, phase), other);
        was_there |= other != 0;
    }
    return was_there && self->state != APART;
}

/* Compares the phases before `end`. If the partner is of no use, it takes one that is, or else the
 * nearest that is still there. */
static void compare_until(struct comparison *self, const struct trail *trail, uint32_t end)
{
    uint32_t count = phases_between(sys_load(&trail->compared_to, RELAXED), end);
    count = count < TRAIL_LENGTH ? count : TRAIL_LENGTH;
    struct span span = {(end - count) & PHASE_MASK, count};
    if (compare(self, trail, span))
        return;
    uint32_t middle = span.first + count / 2;
    bool has_partner = self->partner && site_at(self->partner, middle);
    const struct trail *candidate = trail->older;
    for (int tried = 0, visited = 0; candidate && tried < MOST_TRIED && visited < MOST_VISITED;
         candidate = candidate->older, visited++) {
        if (candidate == self->partner || !site_at(candidate, middle))
            continue;
        tried++;
        struct comparison trial = {.partner = candidate};
        bool is_of_use = compare(&trial, trail, span);
        if (is_of_use || !has_partner)
            *self = trial;
        if (is_of_use)
            return;
        has_partner = true;
    }
}

/* ACQUIRE pairs with unlock(). */
static bool try_lock(struct trail *trail)
{
    return !sys_swap(&trail->is_busy, true, ACQUIRE);
}

static void unlock(struct trail *trail)
{
    sys_store(&trail->is_busy, false, RELEASE);
}

void trail_start(struct trail *trail, uint32_t phase)
{
    for (unsigned i = 0; i < TRAIL_LENGTH; i++)
        sys_store(&trail->steps[i], 0, RELAXED);
    sys_store(&trail->compared_to, phase, RELAXED);
    trail->comparison = (struct comparison){0};
}

/* A partner may have yet to add the phase before this one, as it does so after its arrival. */
void trail_catch_up(struct trail *trail, uint32_t phase)
{
    if (!try_lock(trail))
        return;
    compare_until(&trail->comparison, trail, phase_before(phase));
    sys_store(&trail->compared_to, phase_before(phase), RELAXED);
    unlock(trail);
}

/* Threads that have always come from different sites have not parted. Nor have those that only
 * share a start, or that take each other's sites in turn. */
static bool deserves_a_report(const struct comparison *self, const bool is_absent[2])
{
    if (self->state == SHIFTED)
        return self->phases_together > 0 || self->was_followed[OWN] != self->was_followed[OTHER];
    if (self->state == MAYBE_SHIFTED) /* whoever is ahead runs out of barriers first */
        return (self->was_followed[OWN] && is_absent[OWN]) ||
               (self->was_followed[OTHER] && is_absent[OTHER]);
    return self->state == APART && self->phases_together >= self->phases_apart;
}

bool trail_find_parting(struct trail *trail, uint32_t phase, struct parting *out)
{
    if (!try_lock(trail))
        return false;
    struct comparison self = trail->comparison;
    compare_until(&self, trail, phase_after(phase));
    unlock(trail);
    const struct trail *trails[2] = {trail, self.partner};
    bool is_absent[2];
    for (int i = OWN; i <= OTHER; i++) {
        if (!trails[i])
            return false;
        is_absent[i] = !site_at(trails[i], phase);
    }
    int first = is_absent[OWN] != is_absent[OTHER] ? is_absent[OTHER] : !self.was_followed[OWN];
    *out = (struct parting){self.parted_at,
                            {trails[first], trails[!first]},
                            {as_site(self.parting[first]), as_site(self.parting[!first])}};
    return deserves_a_report(&self, is_absent);
}
