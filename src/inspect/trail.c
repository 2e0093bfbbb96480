#include "inspect/trail.h"

/* Limits on the search for a partner: older trails that are compared, and looked at. */
enum { MOST_TRIED = 8, MOST_VISITED = 4096 };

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
static bool compare(struct partner *self, const struct trail *trail, struct span span)
{
    if (!self->trail)
        return false;
    if (comparison_is_steady(&self->comparison) && are_equal(trail, self->trail, span))
        return true;
    bool was_there = false;
    for (uint32_t i = 0; i < span.count; i++) {
        uint32_t phase = (span.first + i) & PHASE_MASK;
        uintptr_t other = site_at(self->trail, phase);
        comparison_add(&self->comparison, phase, site_at(trail, phase), other);
        was_there |= other != 0;
    }
    return was_there && self->comparison.by_address.state != APART;
}

/* Compares the phases before `end`. If the partner is of no use, it takes one that is, or else the
 * nearest that is still there. */
static void compare_until(struct partner *self, const struct trail *trail, uint32_t end)
{
    uint32_t count = phases_between(sys_load(&trail->compared_to, RELAXED), end);
    count = count < TRAIL_LENGTH ? count : TRAIL_LENGTH;
    struct span span = {(end - count) & PHASE_MASK, count};
    if (compare(self, trail, span))
        return;
    uint32_t middle = span.first + count / 2;
    bool has_partner = self->trail && site_at(self->trail, middle);
    const struct trail *candidate = trail->older;
    for (int tried = 0, visited = 0; candidate && tried < MOST_TRIED && visited < MOST_VISITED;
         candidate = candidate->older, visited++) {
        if (candidate == self->trail || !site_at(candidate, middle))
            continue;
        tried++;
        struct partner trial = {.trail = candidate};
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
    trail->partner = (struct partner){0};
}

/* A partner may have yet to add the phase before this one, as it does so after its arrival. */
void trail_catch_up(struct trail *trail, uint32_t phase)
{
    if (!try_lock(trail))
        return;
    compare_until(&trail->partner, trail, phase_before(phase));
    sys_store(&trail->compared_to, phase_before(phase), RELAXED);
    unlock(trail);
}

bool trail_find_parting(struct trail *trail, uint32_t phase, struct parting *out)
{
    if (!try_lock(trail))
        return false;
    struct partner partner = trail->partner;
    compare_until(&partner, trail, phase_after(phase));
    unlock(trail);
    if (!partner.trail)
        return false;
    const struct trail *trails[2] = {trail, partner.trail};
    const bool is_absent[2] = {!site_at(trail, phase), !site_at(partner.trail, phase)};
    struct course course;
    if (!comparison_verdict(&partner.comparison, is_absent, &course))
        return false;
    int first = is_absent[OWN] != is_absent[OTHER] ? is_absent[OTHER] : !course.was_followed[OWN];
    *out = (struct parting){course.parted_at,
                            {trails[first], trails[!first]},
                            {as_site(course.parting[first]), as_site(course.parting[!first])}};
    return true;
}
