#include "inspect/statistics.h"

static void count(struct statistics *statistics, unsigned tally, uint64_t amount)
{
    sys_add(&statistics->tallies[tally], amount, RELAXED);
}

void statistics_arriving(phaser_t *root, struct party_record *record)
{
    state_t state = core_state(root); /* its phase cannot complete before this arrival */
    if (state_terminated(state) || state_unarrived(state) == 0)
        return;
    uint32_t phase = state_phase(state);
    if (record) {
        sys_store(&record->thread_id, current_thread_id(), RELAXED);
        /* Another process may arrive later, unseen. So there, only completing the phase counts. */
        if (!root->attachment)
            sys_store(&record->arrived_at[phase & 1], phase_mark(phase), RELAXED);
    }
    sys_store(&statistics_of(root)->last[phase & 1], record, RELEASE); /* publishes the record */
}

static struct party_record *last_of_parity(struct statistics *statistics, uint32_t phase)
{
    return sys_load(&statistics->last[phase & 1], ACQUIRE); /* pairs with statistics_arriving() */
}

/* NULL if everyone had signalled ahead of time, or if the tree has run on by two phases. */
static struct party_record *last_at(struct statistics *statistics, uint32_t phase)
{
    struct party_record *record = last_of_parity(statistics, phase);
    bool current = record && sys_load(&record->arrived_at[phase & 1], RELAXED) == phase_mark(phase);
    return current ? record : NULL;
}

void statistics_completed(phaser_t *root, uint32_t phase)
{
    struct statistics *statistics = statistics_of(root);
    count(statistics, PHASES, 1);
    uint64_t uncharged = sys_swap(&statistics->tallies[UNCHARGED_NS], 0, RELAXED);
    struct party_record *record =
        root->attachment ? last_of_parity(statistics, phase) : last_at(statistics, phase);
    if (!record)
        return;
    if (root->attachment)
        sys_store(&record->arrived_at[phase & 1], phase_mark(phase), RELAXED);
    sys_add(&record->times_last, 1, RELAXED);
    if (uncharged)
        sys_add(&record->cost_ns, uncharged, RELAXED);
}

static void count_length(struct statistics *statistics, uint64_t ns)
{
    unsigned bucket = 63 - (unsigned)__builtin_clzll(ns | 1);
    count(statistics, HISTOGRAM + (bucket < PHASER_WAIT_BUCKETS ? bucket : PHASER_WAIT_BUCKETS - 1),
          1);
    count(statistics, WAITED_NS, ns);
    uint64_t longest = sys_load(&statistics->tallies[LONGEST_NS], RELAXED);
    while (ns > longest &&
           !sys_cas(&statistics->tallies[LONGEST_NS], &longest, ns, RELAXED, RELAXED))
        continue;
}

void statistics_waited(phaser_t *root, const struct wait *wait, int result, int64_t waited_ns)
{
    if (wait->limits.deadline_ns == 0)
        return;
    struct statistics *statistics = statistics_of(root);
    uint64_t ns = (uint64_t)waited_ns;
    count_length(statistics, ns);
    if (result == PHASER_TIMED_OUT || result == PHASER_CANCELLED) {
        count(statistics, GAVE_UP, 1);
        count(statistics, UNCHARGED_NS, ns); /* until it is known who was last */
        return;
    }
    enum step step = wait->costliest;
    count(statistics, step == STEP_SLEEP ? SLEPT : step == STEP_YIELD ? YIELDED : SPUN, 1);
    struct party_record *record = result >= 0 ? last_at(statistics, wait->policy.phase) : NULL;
    if (record)
        sys_add(&record->cost_ns, ns, RELAXED);
}

void statistics_clear(struct statistics *statistics)
{
    for (unsigned i = 0; i < HISTOGRAM + PHASER_WAIT_BUCKETS; i++)
        sys_store(&statistics->tallies[i], 0, RELAXED);
    records_clear(&statistics->records);
}

int phaser_statistics(const phaser_t *p, phaser_stats_t *out)
{
    if (!p || !out || !statistics_of(p))
        return PHASER_INVALID;
    const _Atomic uint64_t *tallies = statistics_of(p)->tallies;
    *out = (phaser_stats_t){
        .phases = sys_load(&tallies[PHASES], RELAXED),
        .spun = sys_load(&tallies[SPUN], RELAXED),
        .yielded = sys_load(&tallies[YIELDED], RELAXED),
        .slept = sys_load(&tallies[SLEPT], RELAXED),
        .gave_up = sys_load(&tallies[GAVE_UP], RELAXED),
        .waited_ns = sys_load(&tallies[WAITED_NS], RELAXED),
        .longest_ns = sys_load(&tallies[LONGEST_NS], RELAXED),
    };
    for (unsigned i = 0; i < PHASER_WAIT_BUCKETS; i++)
        out->histogram[i] = sys_load(&tallies[HISTOGRAM + i], RELAXED);
    return 0;
}

struct table {
    phaser_party_stats_t *rows;
    int capacity;
    int stored;
};

static void store_row(const phaser_party_stats_t *row, void *context)
{
    struct table *table = context;
    if (table->stored < table->capacity)
        table->rows[table->stored++] = *row;
}

int phaser_party_statistics(const phaser_t *p, phaser_party_stats_t *rows, int capacity)
{
    if (!p || capacity < 0 || (!rows && capacity > 0) || !statistics_of(p))
        return PHASER_INVALID;
    struct table table = {.rows = rows, .capacity = capacity};
    core_lock(p->root);
    int result = records_rank(&statistics_of(p)->records, store_row, &table);
    core_unlock(p->root);
    return result;
}
