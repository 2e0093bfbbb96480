#include "inspect/history.h"

/* Limits on the search for a partner: older histories that are compared, and looked at. */
enum { MOST_TRIED = 8, MOST_VISITED = 4096 };

static uintptr_t site_at(const struct history *history, uint32_t phase)
{
    uint64_t step = sys_load(&history->steps[phase % HISTORY_LENGTH], RELAXED);
    return (uint16_t)step == (uint16_t)phase ? step >> HISTORY_PHASE_BITS : 0;
}

static const void *as_site(uintptr_t site)
{
    return (const void *)site; /* NOLINT(performance-no-int-to-ptr) */
}

const void *history_site(const struct history *history, uint32_t phase)
{
    return as_site(site_at(history, phase));
}

/* The phases that are compared. */
struct span {
    uint32_t first;
    uint32_t count;
};

/* The usual case, in a loop that is short enough to keep up with empty phases. */
static bool are_equal(const struct history *history, const struct history *partner,
                      struct span span)
{
    uint64_t differences = 0;
    for (uint32_t phase = span.first; phase != span.first + span.count; phase++)
        differences |= sys_load(&history->steps[phase % HISTORY_LENGTH], RELAXED) ^
                       sys_load(&partner->steps[phase % HISTORY_LENGTH], RELAXED);
    return differences == 0;
}

/* Returns whether the partner is of any use: it was there, and it runs the same code. */
static bool compare(struct partner *self, const struct history *history, struct span span)
{
    if (!self->history)
        return false;
    if (comparison_is_steady(&self->comparison) && are_equal(history, self->history, span))
        return true;
    bool was_there = false;
    for (uint32_t i = 0; i < span.count; i++) {
        uint32_t phase = (span.first + i) & PHASE_MASK;
        uintptr_t other = site_at(self->history, phase);
        comparison_add(&self->comparison, phase, site_at(history, phase), other);
        was_there |= other != 0;
    }
    return was_there && self->comparison.by_address.state != APART;
}

/* Compares the phases before `end`. If the partner is of no use, it takes one that is, or else the
 * nearest that is still there. */
static void compare_until(struct partner *self, const struct history *history, uint32_t end)
{
    uint32_t count = phases_between(sys_load(&history->compared_to, RELAXED), end);
    count = count < HISTORY_LENGTH ? count : HISTORY_LENGTH;
    struct span span = {(end - count) & PHASE_MASK, count};
    if (compare(self, history, span))
        return;
    uint32_t middle = span.first + count / 2;
    bool has_partner = self->history && site_at(self->history, middle);
    const struct history *candidate = history->older;
    for (int tried = 0, visited = 0; candidate && tried < MOST_TRIED && visited < MOST_VISITED;
         candidate = candidate->older, visited++) {
        if (candidate == self->history || !site_at(candidate, middle))
            continue;
        tried++;
        struct partner trial = {.history = candidate};
        bool is_of_use = compare(&trial, history, span);
        if (is_of_use || !has_partner)
            *self = trial;
        if (is_of_use)
            return;
        has_partner = true;
    }
}

/* ACQUIRE pairs with unlock(). */
static bool try_lock(struct history *history)
{
    return !sys_swap(&history->is_busy, true, ACQUIRE);
}

static void unlock(struct history *history)
{
    sys_store(&history->is_busy, false, RELEASE);
}

void history_start(struct history *history, uint32_t phase)
{
    for (unsigned i = 0; i < HISTORY_LENGTH; i++)
        sys_store(&history->steps[i], 0, RELAXED);
    sys_store(&history->compared_to, phase, RELAXED);
    history->partner = (struct partner){0};
}

/* A partner may have yet to add the phase before this one, as it does so after its arrival. */
void history_catch_up(struct history *history, uint32_t phase)
{
    if (!try_lock(history))
        return;
    compare_until(&history->partner, history, phase_before(phase));
    sys_store(&history->compared_to, phase_before(phase), RELAXED);
    unlock(history);
}

bool history_find_divergence(struct history *history, uint32_t phase, struct divergence *out)
{
    if (!try_lock(history))
        return false;
    struct partner partner = history->partner;
    compare_until(&partner, history, phase_after(phase));
    unlock(history);
    if (!partner.history)
        return false;
    const struct history *histories[2] = {history, partner.history};
    const bool is_absent[2] = {!site_at(history, phase), !site_at(partner.history, phase)};
    struct agreement agreement;
    if (!comparison_verdict(&partner.comparison, is_absent, &agreement))
        return false;
    int first =
        is_absent[OWN] != is_absent[OTHER] ? is_absent[OTHER] : !agreement.was_followed[OWN];
    *out = (struct divergence){
        agreement.diverged_at,
        {histories[first], histories[!first]},
        {as_site(agreement.divergence[first]), as_site(agreement.divergence[!first])}};
    return true;
}
