#include "core/shape.h"

#include "core/counts.h"
#include "core/tiers.h"
#include "sys/memory.h"

enum {
    /* Up to here, a forwarder would cost more than the reads that it takes off the master. */
    MOST_CPUS_ON_THE_MASTER = 24,
    /* A review reads a line from each CPU, which costs as much as one phase without tiers. So they
     * come after the first phase, and then this many times further apart, up to a limit. */
    INTERVAL_GROWTH = 64,
    LONGEST_INTERVAL = 4096,
    /* Phases for which a change of parties is put up with, since others usually follow it. */
    INTERVAL_AFTER_CHANGE = 16,
    /* With more parties to a CPU, a phase is spent in context switches, and tiers only add work. */
    MOST_PARTIES_PER_CPU = 4
};

static unsigned least_parties_for_tiers(void)
{
    return few_cpus == 0 ? 2 : few_cpus + 1;
}

void shape_init(phaser_t *p)
{
    sys_store(&p->shape.least_parties, least_parties_for_tiers(), RELAXED);
    sys_store(&p->shape.interval, p->parent != NULL, RELAXED); /* after the root's first review */
}

void shape_note_change(phaser_t *p)
{
    uint32_t interval = few_cpus == 0 ? 1 : INTERVAL_AFTER_CHANGE;
    if (sys_load(&p->shape.interval, RELAXED) > interval)
        sys_store(&p->shape.interval, interval, RELAXED);
    if (!sys_load(&p->shape.has_changed, RELAXED))
        sys_store(&p->shape.has_changed, true, RELAXED);
}

static struct fanout *fanout_memory(phaser_t *root)
{
    /* ACQUIRE and RELEASE pass the allocation between reviews, which may overlap. */
    struct fanout *kept = sys_load(&root->shape.fanout_memory, ACQUIRE);
    struct fanout *made = kept ? NULL : sys_new(struct fanout);
    if (!made || sys_cas(&root->shape.fanout_memory, &kept, made, ACQ_REL, ACQUIRE))
        return made ? made : kept;
    sys_free(made);
    return kept;
}

static void review_release(struct waiter *waiter, phaser_t *root, uint32_t phase, unsigned parties)
{
    unsigned cpus =
        sys_cpu_count() > few_cpus ? load_count_cpus(&root->config.load, phase, parties) : 0;
    sys_store(&root->shape.cpus, cpus, RELAXED);
    struct fanout *fanout = cpus > few_cpus || few_cpus == 0 ? fanout_memory(root) : NULL;
    if (fanout) {
        fanout_refresh(fanout, phase_after(phase), waiter->result);
        sys_store(&fanout->has_groups, cpus > MOST_CPUS_ON_THE_MASTER || few_cpus == 0, RELAXED);
        sys_store(&root->shape.least_parties, 0, RELAXED); /* it needs its reviews from now on */
    }
    sys_store(&root->fanout, fanout, RELEASE); /* publishes the refreshed words */
}

void shape_review(struct waiter *waiter, phaser_t *p, uint32_t phase, unsigned parties)
{
    struct shape_hints *shape = &p->shape;
    uint32_t interval = sys_load(&shape->interval, RELAXED);
    interval = (interval ? interval : 1) * INTERVAL_GROWTH;
    sys_store(&shape->interval, interval < LONGEST_INTERVAL ? interval : LONGEST_INTERVAL, RELAXED);
    sys_store(&shape->reviewed_at, phase, RELAXED);
    if (!p->parent)
        review_release(waiter, p, phase, parties);

    unsigned cpus = few_cpus == 0 ? LOAD_CPUS : sys_load(&p->root->shape.cpus, RELAXED);
    bool wants_tiers = parties >= least_parties_for_tiers() && cpus > few_cpus &&
                       parties <= MOST_PARTIES_PER_CPU * cpus;
    bool has_changed = sys_swap(&shape->has_changed, false, RELAXED);
    if (sys_swap(&shape->wants_tiers, wants_tiers, RELAXED) == wants_tiers &&
        !(wants_tiers && has_changed))
        return;
    sys_store(&shape->least_parties, 0, RELAXED);
    block_set_flags(p->block, FLAG_TIERED);
    block_split(p->block); /* first: an arrival at an unsplit word that is closed is refused */
    block_set_flags(p->block, FLAG_RESHAPE);
}

static unsigned assign_leaves(phaser_t *p, bool to_tiers)
{
    return p->party_state ? p->root->party_hooks->assign_leaves(p, to_tiers) : 0;
}

/* The tiers go to the more numerous kind of party. */
static void rebuild(phaser_t *p, uint32_t phase)
{
    unsigned anonymous = state_parties(core_anonymous_counts(p));
    unsigned handles = assign_leaves(p, false);
    bool for_handles = handles > anonymous;
    unsigned parties = for_handles ? handles : anonymous;
    if (!sys_load(&p->shape.wants_tiers, RELAXED) || parties < least_parties_for_tiers() ||
        !tiers_build(p, phase, parties, for_handles))
        tiers_build(p, phase, parties = 0, for_handles = false);
    if (for_handles)
        assign_leaves(p, true);
    else
        anonymous -= parties;
    /* All have arrived, so nobody else writes it. RELEASE, as for a counter. */
    sys_store(&p->block->anonymous,
              (anonymous ? state_recounted(phase, anonymous, 0) : state_start(phase, 0)) |
                  STATE_SPLIT,
              RELEASE);
}

void shape_change(phaser_t *p, uint32_t phase)
{
    /* RELAXED: `p` is closed, and a review that is missed is made again. */
    if (sys_and(&p->block->flags, ~(uint32_t)FLAG_RESHAPE, RELAXED) & FLAG_TERMS)
        block_set_flags(p->block, FLAG_COMBINE); /* which gives the terms their new places */
    if (core_lock_is_lost(p))
        return;
    block_split(p->block);
    core_lock(p);
    rebuild(p, phase);
    core_unlock(p);
}

void shape_free(phaser_t *p)
{
    tiers_free(p);
    sys_free(sys_load(&p->shape.fanout_memory, RELAXED));
}
