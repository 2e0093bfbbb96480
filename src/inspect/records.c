#include "inspect/records.h"

#include "inspect/text.h"
#include "sys/memory.h"

#include <stdlib.h>
#include <string.h>

/* Departed parties that keep a row. The newer half are safe, as waiters may still be adding to
 * them, and the older half are the costliest so far. */
enum { MOST_DEPARTED = 64 };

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

struct party_record *records_open(struct records *records, const struct slot *slot, int thread_id)
{
    struct party_record *record = list_empty(&records->spare)
                                      ? sys_new(struct party_record)
                                      : record_at(list_next(&records->spare));
    if (!record)
        return NULL;
    clear(record);
    sys_store(&record->thread_id, thread_id, RELAXED);
    record->kind = slot ? PHASER_KIND_HANDLE : PHASER_KIND_THREAD;
    record->slot = slot;
    move(record, &records->present);
    return record;
}

static void fold_cheapest(struct records *records)
{
    struct link *link = list_next(&records->departed);
    struct party_record *cheapest = record_at(link);
    for (int i = 0; i <= MOST_DEPARTED / 2; i++, link = list_next(link))
        if (sys_load(&record_at(link)->cost_ns, RELAXED) < sys_load(&cheapest->cost_ns, RELAXED))
            cheapest = record_at(link);
    records->others.kind = PHASER_KIND_OTHERS;
    sys_add(&records->others.times_last, sys_load(&cheapest->times_last, RELAXED), RELAXED);
    sys_add(&records->others.cost_ns, sys_load(&cheapest->cost_ns, RELAXED), RELAXED);
    sys_free(cheapest->name);
    cheapest->name = NULL;
    move(cheapest, &records->spare);
    records->departed_count--;
}

void records_retire(struct records *records, struct party_record *record)
{
    const char *name = record->slot ? slot_name(record->slot) : "";
    size_t length = strnlen(name, PHASER_MAX_NAME);
    record->name = length ? sys_alloc(length + 1, 1) : NULL;
    if (record->name)
        memcpy(record->name, name, length);
    record->slot = NULL;
    move(record, &records->departed);
    if (++records->departed_count > MOST_DEPARTED)
        fold_cheapest(records);
}

static void for_each(struct records *records, void (*function)(struct party_record *, void *),
                     void *context)
{
    list_for_each (link, &records->present)
        function(record_at(link), context);
    list_for_each (link, &records->departed)
        function(record_at(link), context);
    if (records->others.kind == PHASER_KIND_OTHERS)
        function(&records->others, context);
}

/* The figures are copied, because they must stand still while they are sorted. */
struct rank {
    uint64_t cost_ns;
    uint64_t times_last;
    size_t order;
    const struct party_record *record;
};

struct ranking {
    struct rank *ranks;
    size_t count;
};

static void count_record(struct party_record *record, void *count)
{
    (void)record;
    ++*(size_t *)count;
}

static void add_rank(struct party_record *record, void *context)
{
    struct ranking *ranking = context;
    struct rank rank = {sys_load(&record->cost_ns, RELAXED), sys_load(&record->times_last, RELAXED),
                        ranking->count, record};
    if (record->kind == PHASER_KIND_HANDLE || rank.times_last || rank.cost_ns)
        ranking->ranks[ranking->count++] = rank;
}

static int compare_ranks(const void *first, const void *second)
{
    const struct rank *a = first;
    const struct rank *b = second;
    if (a->cost_ns != b->cost_ns)
        return a->cost_ns > b->cost_ns ? -1 : 1;
    if (a->times_last != b->times_last)
        return a->times_last > b->times_last ? -1 : 1;
    return (a->order > b->order) - (a->order < b->order);
}

int records_rank(struct records *records,
                 void (*function)(const phaser_party_stats_t *row, void *context), void *context)
{
    size_t room = 1;
    for_each(records, count_record, &room);
    struct ranking ranking = {.ranks =
                                  sys_alloc(room * sizeof(struct rank), _Alignof(struct rank))};
    if (!ranking.ranks)
        return PHASER_NO_MEMORY;
    for_each(records, add_rank, &ranking);
    qsort(ranking.ranks, ranking.count, sizeof *ranking.ranks, compare_ranks);
    for (const struct rank *rank = ranking.ranks; rank < ranking.ranks + ranking.count; rank++) {
        const struct party_record *record = rank->record;
        phaser_party_stats_t row = {
            .kind = record->kind,
            .thread_id = sys_load(&record->thread_id, RELAXED),
            .times_last = rank->times_last,
            .cost_ns = rank->cost_ns,
        };
        const char *name = record->slot ? slot_name(record->slot) : record->name;
        if (name)
            memcpy(row.name, name, strnlen(name, PHASER_MAX_NAME));
        function(&row, context);
    }
    sys_free(ranking.ranks);
    return (int)ranking.count;
}

static void clear_record(struct party_record *record, void *unused)
{
    (void)unused;
    clear(record);
}

void records_clear(struct records *records)
{
    for_each(records, clear_record, NULL);
}

static void free_list(struct link *list)
{
    list_for_each (link, list) {
        sys_free(record_at(link)->name);
        sys_free(record_at(link));
    }
}

void records_free(struct records *records)
{
    free_list(&records->present);
    free_list(&records->departed);
    free_list(&records->spare);
}
