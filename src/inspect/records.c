#include "inspect/records.h"

#include "inspect/text.h"
#include "sys/memory.h"

/* Departed parties that keep a row. The newer half are safe, as waiters may still be charging them,
 * and the older half are the costliest so far. */
enum { MOST_DEPARTED = 64 };

static struct party_record *record_at(const struct link *link)
{
    return container_of(link, struct party_record, link);
}

static struct party_record *add_record(struct records *records)
{
    struct party_record *record = sys_new(struct party_record);
    if (!record)
        return NULL;
    record->history.older = records->newest ? &records->newest->history : NULL;
    records->count++;
    return records->newest = record;
}

struct party_record *records_open(struct records *records, const struct slot *slot, uint32_t phase)
{
    struct party_record *record =
        list_empty(&records->spare) ? add_record(records) : record_at(list_next(&records->spare));
    if (!record)
        return NULL;
    list_remove(&record->link);
    history_start(&record->history, phase);
    sys_store(&record->thread_id, current_thread_id(), RELAXED);
    sys_store(&record->has_arrived, false, RELAXED);
    sys_store(&record->stalled_in, 0, RELAXED);
    record->state = RECORD_PRESENT;
    record->kind = slot ? PHASER_KIND_HANDLE : PHASER_KIND_THREAD;
    record->slot = slot;
    record->name[0] = '\0';
    return record;
}

void record_charge(struct party_record *culprit, const void *site, uint64_t ns)
{
    struct site_tally *at = culprit && ns ? tally_at(&culprit->tally, site) : NULL;
    if (at)
        sys_add(&at->caused_ns, ns, RELAXED);
}

static void fold_cheapest(struct records *records)
{
    if (!records->others && !(records->others = add_record(records)))
        return;
    records->others->state = RECORD_DEPARTED;
    records->others->kind = PHASER_KIND_OTHERS;
    struct party_record *cheapest = NULL;
    uint64_t least_ns = UINT64_MAX;
    struct link *link = list_next(&records->departed);
    for (int i = 0; i <= MOST_DEPARTED / 2 && least_ns > 0; i++, link = list_next(link)) {
        uint64_t cost_ns = tally_cost(&record_at(link)->tally);
        if (cost_ns < least_ns || !cheapest)
            cheapest = record_at(link), least_ns = cost_ns;
    }
    tally_merge(&records->others->tally, &cheapest->tally);
    tally_clear(&cheapest->tally);
    cheapest->state = RECORD_SPARE;
    list_remove(&cheapest->link);
    list_append(&records->spare, &cheapest->link);
    records->departed_count--;
}

void records_close(struct records *records, struct party_record *record)
{
    tally_for_each_site (site, &record->tally) /* RELAXED: records are made under the lock */
        record_charge(sys_load(&site->culprit, RELAXED), site->site,
                      sys_swap(&site->owed_ns, 0, RELAXED));
    if (record->slot)
        copy_name(record->name, slot_name(record->slot));
    record->slot = NULL;
    record->state = RECORD_DEPARTED;
    list_append(&records->departed, &record->link);
    if (++records->departed_count > MOST_DEPARTED)
        fold_cheapest(records);
}

void records_free(const struct records *records)
{
    for (struct party_record *record = records->newest, *older; record; record = older) {
        older = record_of_history(record->history.older);
        tally_free(&record->tally);
        sys_free(record);
    }
}

phaser_party_stats_t record_identity(const struct party_record *record)
{
    phaser_party_stats_t row = {.kind = record->kind,
                                .thread_id = sys_load(&record->thread_id, RELAXED)};
    copy_name(row.name, record->slot ? slot_name(record->slot) : record->name);
    return row;
}
