/* Making, counting and freeing the tiers. */
#include "core/tiers.h"

#include "sys/memory.h"

static _Atomic uint32_t tiers_made;

static unsigned groups_of(unsigned count)
{
    return (count + FAN_IN - 1) / FAN_IN;
}

static unsigned counters_for(unsigned parties)
{
    unsigned total = groups_of(parties);
    for (unsigned level = total; level > FAN_IN; total += level)
        level = groups_of(level);
    return total;
}

/* Doubling keeps what is outgrown smaller than what is in use. */
static struct tiers *with_room(struct tiers *old, unsigned counters)
{
    if (old && old->room >= counters)
        return old;
    unsigned room = old && 2 * old->room > counters ? 2 * old->room : counters;
    struct tiers *tiers = sys_alloc(sizeof *tiers + room * sizeof *tiers->counters, CACHE_SPAN);
    if (!tiers)
        return NULL;
    tiers->outgrown = old;
    tiers->room = room;
    tiers->serial = (uint16_t)(sys_add(&tiers_made, 1, RELAXED) % UINT16_MAX + 1);
    return tiers;
}

static unsigned at_most(unsigned count, unsigned most)
{
    return count < most ? count : most;
}

/* Stores are RELAXED: an arrival can use a closed counter only once it has seen the next phase. */
static void lay_out(struct tiers *tiers, uint32_t phase, unsigned parties)
{
    unsigned first = 0;
    unsigned below = parties;
    for (unsigned span = FAN_IN; first == 0 || below > FAN_IN; span *= FAN_IN) {
        unsigned level = groups_of(below);
        state_t reserved = first > 0 || tiers->for_handles ? STATE_RESERVED : 0;
        for (unsigned i = 0; i < level; i++) {
            struct counter *counter = &tiers->counters[first + i];
            counter->parent = (uint16_t)(level > FAN_IN ? first + level + i / FAN_IN + 1 : 0);
            counter->terms.place = i % FAN_IN;
            counter->terms.width = (uint8_t)at_most(below - i * FAN_IN, FAN_IN);
            unsigned beneath = at_most(parties - i * span, span);
            sys_store(&counter->state, state_recounted(phase, beneath, 0) | reserved, RELAXED);
        }
        first += level;
        below = level;
    }
    tiers->top_width = (uint8_t)below;
}

bool tiers_build(phaser_t *p, uint32_t phase, unsigned parties, bool for_handles)
{
    sys_assert(core_is_locked(p));
    struct tiers *old = tiers_of(p);
    if (!old && parties == 0)
        return true;
    struct tiers *tiers = with_room(old, counters_for(parties));
    if (!tiers)
        return false;
    for (unsigned i = 0; old && i < sys_load(&old->used, RELAXED); i++)
        sys_store(&old->counters[i].state, STATE_RESERVED, RELAXED);
    tiers->for_handles = for_handles && parties > 0;
    if (parties > 0)
        lay_out(tiers, phase, parties);
    sys_store(&tiers->parties, parties, RELAXED);
    sys_store(&tiers->leaves, groups_of(parties), RELAXED);
    sys_store(&tiers->used, counters_for(parties), RELAXED);
    sys_store(&p->tiers, tiers, RELEASE); /* publishes a new allocation */
    return true;
}

void tiers_free(phaser_t *p)
{
    for (struct tiers *tiers = sys_load(&p->tiers, RELAXED), *next; tiers; tiers = next) {
        next = tiers->outgrown;
        sys_free(tiers);
    }
}

struct tier_counts tiers_count(const phaser_t *p, uint32_t phase)
{
    struct tier_counts counts = {0};
    const struct tiers *tiers = tiers_of(p);
    /* From the top down, so that an arrival on its way up is not held twice. ACQUIRE keeps that
     * order, and puts these loads before the caller's next. */
    for (unsigned i = tiers ? sys_load(&tiers->used, RELAXED) : 0; i-- > 0;) {
        state_t word = sys_load(&tiers->counters[i].state, ACQUIRE);
        state_t state = state_reconcile(word, state_start(phase, 0));
        counts.held += state_closed(state) ? 0 : state_arrived(state);
        counts.arrived += i < sys_load(&tiers->leaves, RELAXED) ? state_arrived(state) : 0;
        counts.anonymous += word & STATE_RESERVED ? 0 : state_parties(state);
        counts.free += word & STATE_RESERVED ? 0 : state_unarrived(state);
    }
    return counts;
}
