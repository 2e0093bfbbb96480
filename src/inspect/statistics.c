/* Each party leaves its record in `last` just before it arrives. The arrival publishes that, so
 * once a phase has completed, its waiters and its advancer all find the same record there.
 *
 * A waiter adds to the record of a party that may have left meanwhile. It does so in every phase,
 * where neither a lock nor an RCU read section is cheap enough. So a record is used again, but not
 * freed before its tree. Atomics that are only figures are RELAXED. */
#include "inspect/statistics.h"

#include "inspect/text.h"
#include "party/slot.h"
#include "sys/memory.h"

#include <stdlib.h>
#include <string.h>

/* Departed parties that keep a row. The newer half are safe, as waiters may still be adding to
 * them, and the older half are the costliest so far. */
enum { MOST_DEPARTED = 64 };

struct party_record {
    _Alignas(CACHE_LINE) _Atomic uint64_t times_last;
    _Atomic uint64_t cost_ns;
    _Atomic uint32_t arrived_at[2]; /* the marks of its latest even and odd phases */
    _Atomic int thread_id;
    phaser_party_kind_t kind;
    const struct slot *slot; /* of a handle that is still there */
    struct link link;
    char name[PHASER_MAX_NAME + 1]; /* of one that has gone */
};

/* UNCHARGED_NS holds the waits that gave up, until it is known who was last. */
enum { PHASES, SPUN, YIELDED, SLEPT, GAVE_UP, WAITED_NS, LONGEST_NS, UNCHARGED_NS, HISTOGRAM };

struct statistics {
    const phaser_t *root;
    _Alignas(CACHE_LINE) _Atomic(struct party_record *) last[2]; /* by the phase's parity */
    _Alignas(CACHE_LINE) _Atomic uint64_t tallies[HISTOGRAM + PHASER_WAIT_BUCKETS];

    /* The records, under the tree's lock. */
    struct link present;
    struct link departed; /* oldest first */
    struct link spare;
    unsigned departed_count;
    size_t allocated;
    phaser_party_stats_t others; /* the sum of the departed parties that lost their records */
};

static struct party_record *record_at(const struct link *link)
{
    return container_of(link, struct party_record, link);
}

static void move(struct party_record *record, struct link *list)
{
    list_remove(&record->link);
    list_append(list, &record->link);
}

static void clear(struct party_record *record)
{
    sys_store(&record->times_last, 0, RELAXED);
    sys_store(&record->cost_ns, 0, RELAXED);
    sys_store(&record->arrived_at[0], 0, RELAXED);
    sys_store(&record->arrived_at[1], 0, RELAXED);
}

/* For a handle's slot, or with NULL for the calling thread. NULL if there is no memory. */
static struct party_record *open_record(struct statistics *statistics, const struct slot *slot)
{
    sys_assert(core_is_locked(statistics->root));
    bool is_new = list_empty(&statistics->spare);
    struct party_record *record =
        is_new ? sys_new(struct party_record) : record_at(list_next(&statistics->spare));
    if (!record)
        return NULL;
    statistics->allocated += is_new;
    clear(record);
    sys_store(&record->thread_id, current_thread_id(), RELAXED);
    record->kind = slot ? PHASER_KIND_HANDLE : PHASER_KIND_THREAD;
    record->slot = slot;
    record->name[0] = '\0';
    move(record, &statistics->present);
    return record;
}

static void fold_cheapest(struct statistics *statistics)
{
    struct link *link = list_next(&statistics->departed);
    struct party_record *cheapest = record_at(link);
    for (int i = 0; i <= MOST_DEPARTED / 2; i++, link = list_next(link))
        if (sys_load(&record_at(link)->cost_ns, RELAXED) < sys_load(&cheapest->cost_ns, RELAXED))
            cheapest = record_at(link);
    statistics->others.kind = PHASER_KIND_OTHERS;
    statistics->others.times_last += sys_load(&cheapest->times_last, RELAXED);
    statistics->others.cost_ns += sys_load(&cheapest->cost_ns, RELAXED);
    move(cheapest, &statistics->spare);
    statistics->departed_count--;
}

static void close_record(struct statistics *statistics, struct party_record *record)
{
    sys_assert(core_is_locked(statistics->root));
    if (record->slot)
        copy_name(record->name, slot_name(record->slot));
    record->slot = NULL;
    move(record, &statistics->departed);
    if (++statistics->departed_count > MOST_DEPARTED)
        fold_cheapest(statistics);
}

/* The record of a handle, or with NULL of the calling thread. NULL if there is no memory. */
static struct party_record *record_of(struct statistics *statistics, phaser_party_t *party)
{
    struct thread_entry *entry = party ? NULL : thread_table_own(statistics->root);
    if (!party && !entry)
        return NULL;
    struct party_record **own = party ? &party->record : &entry->record;
    if (likely(*own && (party || sys_load(&(*own)->thread_id, RELAXED) == current_thread_id())))
        return *own;
    core_lock(statistics->root);
    if (*own) /* of the thread that had the entry before */
        close_record(statistics, *own);
    *own = open_record(statistics, party ? party->slot : NULL);
    core_unlock(statistics->root);
    return *own;
}

static void count(struct statistics *statistics, unsigned tally, uint64_t amount)
{
    sys_add(&statistics->tallies[tally], amount, RELAXED);
}

static void arriving(struct statistics *statistics, struct party_record *record)
{
    const phaser_t *root = statistics->root;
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
    /* RELEASE publishes the record to last_of_parity(). */
    sys_store(&statistics->last[phase & 1], record, RELEASE);
}

static struct party_record *last_of_parity(struct statistics *statistics, uint32_t phase)
{
    return sys_load(&statistics->last[phase & 1], ACQUIRE); /* pairs with arriving() */
}

/* NULL if everyone had signalled ahead of time, or if the tree has run on by two phases. */
static struct party_record *last_at(struct statistics *statistics, uint32_t phase)
{
    struct party_record *record = last_of_parity(statistics, phase);
    bool current = record && sys_load(&record->arrived_at[phase & 1], RELAXED) == phase_mark(phase);
    return current ? record : NULL;
}

static void completed(struct statistics *statistics, uint32_t phase)
{
    const phaser_t *root = statistics->root;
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

static void waited(struct statistics *statistics, const struct wait *wait, int result,
                   int64_t waited_ns)
{
    if (wait->limits.deadline_ns == 0)
        return;
    uint64_t ns = (uint64_t)waited_ns;
    count_length(statistics, ns);
    if (result == PHASER_TIMED_OUT || result == PHASER_CANCELLED) {
        count(statistics, GAVE_UP, 1);
        count(statistics, UNCHARGED_NS, ns);
        return;
    }
    enum step step = wait->costliest;
    count(statistics, step == STEP_SLEEP ? SLEPT : step == STEP_YIELD ? YIELDED : SPUN, 1);
    struct party_record *record = result >= 0 ? last_at(statistics, wait->policy.phase) : NULL;
    if (record)
        sys_add(&record->cost_ns, ns, RELAXED);
}

int64_t statistics_listen(struct statistics *statistics, const struct event *event)
{
    if (event->kind == EVENT_ARRIVING)
        arriving(statistics, record_of(statistics, event->party));
    else if (event->kind == EVENT_COMPLETED)
        completed(statistics, event->phase);
    else if (event->kind == EVENT_WAIT_ENDS)
        waited(statistics, event->wait, event->result, sys_now_ns() - event->time_ns);
    else if (event->kind == EVENT_HANDLE_FREED && event->party->record)
        close_record(statistics, event->party->record);
    return event->kind == EVENT_WAIT_BEGINS ? sys_now_ns() : NEVER;
}

struct statistics *statistics_create(const phaser_t *root)
{
    struct statistics *statistics = sys_new(struct statistics);
    if (statistics)
        statistics->root = root;
    return statistics;
}

void statistics_free(struct statistics *statistics)
{
    list_for_each (link, &statistics->present)
        sys_free(record_at(link));
    list_for_each (link, &statistics->departed)
        sys_free(record_at(link));
    list_for_each (link, &statistics->spare)
        sys_free(record_at(link));
    sys_free(statistics);
}

void statistics_clear(struct statistics *statistics)
{
    for (unsigned i = 0; i < HISTOGRAM + PHASER_WAIT_BUCKETS; i++)
        sys_store(&statistics->tallies[i], 0, RELAXED);
    core_lock(statistics->root);
    list_for_each (link, &statistics->present)
        clear(record_at(link));
    list_for_each (link, &statistics->departed)
        clear(record_at(link));
    statistics->others = (phaser_party_stats_t){0};
    core_unlock(statistics->root);
}

/* Returns the end of the rows that it has added. A thread that was never last gets none. */
static phaser_party_stats_t *add_rows(phaser_party_stats_t *row, const struct link *list)
{
    list_for_each (link, list) {
        const struct party_record *record = record_at(link);
        *row = (phaser_party_stats_t){
            .kind = record->kind,
            .thread_id = sys_load(&record->thread_id, RELAXED),
            .times_last = sys_load(&record->times_last, RELAXED),
            .cost_ns = sys_load(&record->cost_ns, RELAXED),
        };
        copy_name(row->name, record->slot ? slot_name(record->slot) : record->name);
        if (row->kind == PHASER_KIND_HANDLE || row->times_last || row->cost_ns)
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

int statistics_rank(const struct statistics *statistics, phaser_party_stats_t **rows)
{
    core_lock(statistics->root);
    phaser_party_stats_t *end = *rows =
        sys_alloc((statistics->allocated + 1) * sizeof *end, _Alignof(phaser_party_stats_t));
    if (end)
        end = add_rows(add_rows(end, &statistics->present), &statistics->departed);
    if (end && statistics->others.kind == PHASER_KIND_OTHERS)
        *end++ = statistics->others;
    core_unlock(statistics->root);
    if (!end)
        return PHASER_NO_MEMORY;
    qsort(*rows, (size_t)(end - *rows), sizeof *end, compare_rows);
    return (int)(end - *rows);
}

static const struct statistics *statistics_of(const phaser_t *p)
{
    return p && p->root->observation ? p->root->observation->statistics : NULL;
}

int phaser_statistics(const phaser_t *p, phaser_stats_t *out)
{
    if (!out || !statistics_of(p))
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

int phaser_party_statistics(const phaser_t *p, phaser_party_stats_t *rows, int capacity)
{
    if (capacity < 0 || (!rows && capacity > 0) || !statistics_of(p))
        return PHASER_INVALID;
    phaser_party_stats_t *ranked;
    int result = statistics_rank(statistics_of(p), &ranked);
    for (int i = 0; i < result && i < capacity; i++)
        rows[i] = ranked[i];
    sys_free(ranked);
    return result;
}
