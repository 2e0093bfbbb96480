/* The last arrival at a phase leaves its record in `last`, before it wakes anyone. A waiter that
 * looks there and charges that record moves two cache lines, which would double the length of a
 * short phase. So it adds up its waits at each site, and charges the sum to the party that it was
 * waiting for as the sum passed a threshold. That samples time fairly, and is exact for long waits.
 */
#include "inspect/statistics.h"

#include "inspect/describe.h"
#include "sys/futex.h"
#include "sys/memory.h"

#include <stdlib.h>
#include <string.h>

/* A charge costs about 1% of this. */
#define SAMPLE_NS (16 * MICROSECOND)
/* A spinner can see a phase end before the last arrival has left its record. It looks this often,
 * and then, if the record is sure to come, for this share of what it would charge. */
enum { QUICK_LOOKS = 8, PATIENCE_DIVISOR = 16 };
/* It yields between those looks for this long, and then sleeps for as long between them. */
#define LOOK_NS (50 * MICROSECOND)

static struct last_arrival *last_at(struct observation *observation, uint32_t phase)
{
    return &observation->last[phase & 1];
}

/* With a remote party, any arrival may turn out to be the last of this process. */
void statistics_note_arrival(struct observation *observation, struct party_record *record,
                             const struct event *event)
{
    if (!event->last && likely(!sys_load(&observation->has_remote, RELAXED)))
        return;
    struct last_arrival *last = last_at(observation, event->phase);
    sys_store(&last->time_ns, event->last ? NEVER : sys_now_ns(), RELAXED);
    /* RELEASE, both: they pair with last_for(). */
    sys_store(&last->record, record, RELEASE);
    sys_store(&last->mark, phase_mark(event->phase), RELEASE);
}

/* The record of the last arrival at `phase`, or NULL if that was not in this process. A producer
 * may have run on by many phases before its consumer wakes, so a later phase stands in. */
static struct party_record *last_for(struct observation *observation, uint32_t phase, int looks)
{
    const struct last_arrival *last = last_at(observation, phase);
    for (; looks > 0; looks--, sys_cpu_relax()) {
        uint32_t mark = sys_load(&last->mark, ACQUIRE);
        if (mark && phases_between(phase_mark(phase), mark) <= PHASE_MASK / 2)
            return sys_load(&last->record, ACQUIRE);
    }
    return NULL;
}

/* The count is added atomically, as the record may not be the caller's alone: it is another's if
 * a remote party calls, and a leaver's may have been given out again. */
void statistics_count_phase(struct observation *observation, struct party_record *record,
                            uint32_t phase)
{
    record = likely(record) ? record : last_for(observation, phase, 1);
    if (unlikely(sys_load(&observation->given_up_ns, RELAXED)))
        record_charge(record, sys_load(&observation->given_up_at, RELAXED),
                      sys_swap(&observation->given_up_ns, 0, RELAXED));
    sys_add(record ? &record->tally.counters[TIMES_LAST] : &observation->other_phases, 1, RELAXED);
}

/* Charges what is owed at a site to whoever held up the wait that has just ended there. */
NEVER_INLINE static void charge(struct observation *observation, struct party_record *record,
                                struct site_tally *at, const struct event *event, int64_t now_ns)
{
    struct party_record *culprit = last_for(observation, event->phase, QUICK_LOOKS);
    bool is_local = !observation->root->attachment && !sys_load(&observation->has_remote, RELAXED);
    int64_t until_ns = now_ns + (int64_t)sys_load(&at->owed_ns, RELAXED) / PATIENCE_DIVISOR;
    for (; !culprit && is_local; culprit = last_for(observation, event->phase, 1)) {
        int64_t looked_ns = sys_now_ns();
        if (looked_ns >= until_ns)
            return; /* it stays owed */
        if (looked_ns < now_ns + LOOK_NS)
            sys_cpu_yield();
        else
            sys_nap(looked_ns + LOOK_NS);
    }
    uint64_t owed_ns = sys_swap(&at->owed_ns, 0, RELAXED);
    int64_t local_until_ns =
        culprit ? sys_load(&last_at(observation, event->phase)->time_ns, RELAXED) : 0;
    uint64_t remote_ns = 0;
    if (local_until_ns <= event->time_ns)
        remote_ns = owed_ns;
    else if (local_until_ns < now_ns)
        remote_ns = (uint64_t)(now_ns - local_until_ns);
    count_up(&record->tally.counters[REMOTE_NS], remote_ns);
    record_charge(culprit, at->site, owed_ns - remote_ns);
    sys_store(&at->culprit, remote_ns < owed_ns / 2 ? culprit : NULL, RELAXED);
}

static void count_length(_Atomic uint64_t *counters, uint64_t ns)
{
    unsigned bucket = 63 - (unsigned)__builtin_clzll(ns | 1);
    count_up(
        &counters[HISTOGRAM + (bucket < PHASER_WAIT_BUCKETS ? bucket : PHASER_WAIT_BUCKETS - 1)],
        1);
    count_up(&counters[WAITED_NS], ns);
    if (ns > sys_load(&counters[LONGEST_NS], RELAXED))
        sys_store(&counters[LONGEST_NS], ns, RELAXED);
}

static bool lacks_only_remote(const struct observation *observation)
{
    if (!sys_load(&observation->has_remote, RELAXED))
        return false;
    core_lock(observation->root);
    bool answer = only_remote_is_absent(observation->root);
    core_unlock(observation->root);
    return answer;
}

static void note_if_local(const struct absentee *absentee, void *found)
{
    *(bool *)found |= absentee->kind != ABSENT_ANONYMOUS && !absentee->is_remote;
}

int64_t statistics_remote_since(const struct observation *observation)
{
    const phaser_t *root = observation->root;
    uint32_t phase = state_phase(core_root_state(root));
    if (!root->attachment)
        return only_remote_is_absent(root)
                   ? sys_load(&observation->last[phase & 1].time_ns, RELAXED)
                   : NEVER;
    bool lacks_local = false;
    absent_for_each(root, phase, note_if_local, &lacks_local);
    return lacks_local ? NEVER : 0;
}

void statistics_note_long_wait(struct party_record *record, const void *site, int64_t since_ns)
{
    struct site_tally *at = tally_at(&record->tally, site);
    if (at)
        sys_store(&at->open_since_ns, since_ns, RELAXED);
}

void statistics_count_wait(struct observation *observation, struct party_record *record,
                           const void *site, const struct event *event, int64_t now_ns)
{
    uint64_t ns = (uint64_t)(now_ns - event->time_ns);
    bool gave_up = event->result == PHASER_TIMED_OUT || event->result == PHASER_CANCELLED;
    enum step step = event->wait->costliest;
    _Atomic uint64_t *counters = record->tally.counters;
    count_up(&counters[gave_up              ? GAVE_UP
                       : step == STEP_SLEEP ? SLEPT
                       : step == STEP_YIELD ? YIELDED
                                            : SPUN],
             1);
    count_length(counters, ns);
    bool knows_culprit = likely(!gave_up) ? event->result >= 0 : lacks_only_remote(observation);
    if (unlikely(gave_up) && !knows_culprit) {
        sys_store(&observation->given_up_at, site, RELAXED);
        sys_add(&observation->given_up_ns, ns, RELAXED);
    }
    struct site_tally *at = tally_at(&record->tally, site);
    if (!at)
        return;
    bool is_first = count_up(&at->waits, 1) == 1;
    count_up(&at->waited_ns, ns);
    sys_store(&at->open_since_ns, 0, RELAXED);
    if (knows_culprit && unlikely(count_up(&at->owed_ns, ns) >= SAMPLE_NS || is_first ||
                                  sys_load(&observation->has_remote, RELAXED)))
        charge(observation, record, at, event, now_ns);
}

void statistics_clear(struct observation *observation)
{
    sys_store(&observation->given_up_ns, 0, RELAXED);
    sys_store(&observation->other_phases, 0, RELAXED);
    core_lock(observation->root);
    records_for_each (record, &observation->records)
        tally_clear(&record->tally);
    core_unlock(observation->root);
}

/* What is still owed goes to whoever was charged last. */
static void sum_what_is_owed(const struct records *records)
{
    records_for_each (record, records)
        record->owed_ns = 0;
    records_for_each (record, records) {
        tally_for_each_site (site, &record->tally) {
            /* RELAXED: the lock orders this after the making of any record. */
            struct party_record *culprit = sys_load(&site->culprit, RELAXED);
            if (culprit)
                culprit->owed_ns += sys_load(&site->owed_ns, RELAXED);
        }
    }
}

/* Returns the end of the rows. A thread that was never last gets none. */
static phaser_party_stats_t *fill_rows(phaser_party_stats_t *row, const struct records *records)
{
    sum_what_is_owed(records);
    records_for_each (record, records) {
        if (record->state == RECORD_SPARE)
            continue;
        *row = record_identity(record);
        row->times_last = sys_load(&record->tally.counters[TIMES_LAST], RELAXED);
        row->cost_ns = tally_cost(&record->tally) + record->owed_ns;
        if (row->times_last || row->cost_ns ||
            (row->kind == PHASER_KIND_HANDLE && sys_load(&record->has_arrived, RELAXED)))
            row++;
    }
    return row;
}

static int compare_rows(const void *first, const void *second)
{
    const phaser_party_stats_t *a = first;
    const phaser_party_stats_t *b = second;
    if (a->cost_ns != b->cost_ns)
        return a->cost_ns > b->cost_ns ? -1 : 1;
    if (a->times_last != b->times_last)
        return a->times_last > b->times_last ? -1 : 1;
    return a->thread_id != b->thread_id ? a->thread_id - b->thread_id : strcmp(a->name, b->name);
}

int statistics_rank(const struct observation *observation, phaser_party_stats_t **rows)
{
    core_lock(observation->root);
    phaser_party_stats_t *end = *rows =
        sys_alloc((observation->records.count + 1) * sizeof *end, _Alignof(phaser_party_stats_t));
    if (end)
        end = fill_rows(end, &observation->records);
    core_unlock(observation->root);
    if (!end)
        return PHASER_NO_MEMORY;
    qsort(*rows, (size_t)(end - *rows), sizeof *end, compare_rows);
    return (int)(end - *rows);
}

static bool has_statistics(const phaser_t *p)
{
    return p && p->root->observation && p->root->observation->counts;
}

int phaser_statistics(const phaser_t *p, phaser_stats_t *out)
{
    if (!out || !has_statistics(p))
        return PHASER_INVALID;
    const struct observation *observation = p->root->observation;
    *out = (phaser_stats_t){.phases = sys_load(&observation->other_phases, RELAXED)};
    core_lock(p);
    records_for_each (record, &observation->records)
        tally_read(&record->tally, out);
    core_unlock(p);
    return 0;
}

int phaser_party_statistics(const phaser_t *p, phaser_party_stats_t *rows, int capacity)
{
    if (capacity < 0 || (!rows && capacity > 0) || !has_statistics(p))
        return PHASER_INVALID;
    phaser_party_stats_t *ranked;
    int result = statistics_rank(p->root->observation, &ranked);
    for (int i = 0; i < result && i < capacity; i++)
        rows[i] = ranked[i];
    sys_free(ranked);
    return result;
}
