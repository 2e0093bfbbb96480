#include "inspect/exit_table.h"

#include "inspect/statistics.h"
#include "inspect/text.h"
#include "sys/life.h"
#include "sys/memory.h"
#include "sys/thread.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

/* Those with the most waiting are kept apart, and the rest are summed. */
enum { MOST_SUMMARIES = 32, MOST_ROWS = 16 };

/* The statistics of all trees of one name. About 6 kB. */
struct summary {
    char name[PHASER_MAX_NAME + 1];
    const void *address;
    uint64_t trees;
    phaser_stats_t waits;
    int row_count;
    phaser_party_stats_t rows[MOST_ROWS]; /* the costliest first */
    phaser_party_stats_t others;
};

static struct {
    struct sys_lock lock;
    struct link live;
    int count;
    struct summary *summaries[MOST_SUMMARIES];
    struct summary rest;
} table;

/* Counts the forks that led to this process, from 1. It changes only where
 * no other thread can be counting. */
static uint32_t generation = 1;

static void add_waits(struct summary *summary, const phaser_stats_t *waits, uint64_t trees)
{
    phaser_stats_t *sum = &summary->waits;
    summary->trees += trees;
    sum->phases += waits->phases;
    sum->spun += waits->spun;
    sum->yielded += waits->yielded;
    sum->slept += waits->slept;
    sum->gave_up += waits->gave_up;
    sum->waited_ns += waits->waited_ns;
    if (waits->longest_ns > sum->longest_ns)
        sum->longest_ns = waits->longest_ns;
    for (int i = 0; i < PHASER_WAIT_BUCKETS; i++)
        sum->histogram[i] += waits->histogram[i];
}

static bool is_same_party(const phaser_party_stats_t *a, const phaser_party_stats_t *b)
{
    return a->kind == b->kind && strcmp(a->name, b->name) == 0 &&
           (*a->name || a->thread_id == b->thread_id);
}

static void add_figures(phaser_party_stats_t *sum, const phaser_party_stats_t *row)
{
    sum->times_last += row->times_last;
    sum->cost_ns += row->cost_ns;
}

/* Joins the row to that of the same party, and keeps the rows in order. */
static void add_party(struct summary *summary, phaser_party_stats_t row)
{
    phaser_party_stats_t *rows = summary->rows;
    int at = 0;
    while (at < summary->row_count && !is_same_party(&rows[at], &row))
        at++;
    bool is_sum = row.kind == PHASER_KIND_OTHERS;
    if (is_sum || at == MOST_ROWS) {
        bool displaces = !is_sum && row.cost_ns > rows[at - 1].cost_ns;
        summary->others.kind = PHASER_KIND_OTHERS;
        add_figures(&summary->others, displaces ? &rows[--at] : &row);
        if (!displaces)
            return;
    } else if (at < summary->row_count) {
        add_figures(&row, &rows[at]);
    } else {
        summary->row_count++;
    }
    for (; at > 0 && rows[at - 1].cost_ns < row.cost_ns; at--)
        rows[at] = rows[at - 1];
    rows[at] = row;
}

/* A new summary, or the one with the least waiting if that is less than `waited_ns`, or NULL. */
static struct summary *take_summary(uint64_t waited_ns)
{
    if (table.count < MOST_SUMMARIES) {
        struct summary **next = &table.summaries[table.count];
        *next = *next ? memset(*next, 0, sizeof **next) : sys_new(struct summary);
        table.count += *next != NULL;
        return *next;
    }
    struct summary *least = table.summaries[0];
    for (int i = 1; i < MOST_SUMMARIES; i++)
        if (table.summaries[i]->waits.waited_ns < least->waits.waited_ns)
            least = table.summaries[i];
    if (least->waits.waited_ns >= waited_ns)
        return NULL;
    add_waits(&table.rest, &least->waits, least->trees);
    return memset(least, 0, sizeof *least);
}

/* NULL if the tree belongs with the rest. */
static struct summary *summary_for(const phaser_t *root, uint64_t waited_ns)
{
    for (int i = 0; *root->name && i < table.count; i++)
        if (strcmp(table.summaries[i]->name, root->name) == 0)
            return table.summaries[i];
    struct summary *summary = take_summary(waited_ns);
    if (summary) {
        copy_name(summary->name, root->name);
        summary->address = root;
    }
    return summary;
}

static void summarise(struct observation *observation)
{
    sys_assert(sys_lock_is_held(&table.lock));
    const phaser_t *root = observation->root;
    phaser_stats_t waits;
    phaser_statistics(root, &waits);
    list_remove(&observation->live);
    struct summary *summary = summary_for(root, waits.waited_ns);
    add_waits(summary ? summary : &table.rest, &waits, 1);
    if (!summary)
        return;
    phaser_party_stats_t *rows;
    int count = statistics_rank(observation->statistics, &rows);
    for (int i = 0; i < count; i++)
        add_party(summary, rows[i]);
    sys_free(rows);
}

static void write_party(struct text *text, const phaser_party_stats_t *row)
{
    text_add(text, "  %12" PRIu64, row->times_last);
    text_duration(text, 12, row->cost_ns);
    text_add(text, "  ");
    if (row->kind == PHASER_KIND_OTHERS) {
        text_add(text, "other parties\n");
        return;
    }
    if (*row->name)
        text_quote(text, row->name);
    else
        text_add(text, "%s", row->kind == PHASER_KIND_THREAD ? "anonymous" : "unnamed party");
    text_add(text, ", thread %d\n", row->thread_id);
}

static void write_histogram(struct text *text, const phaser_stats_t *waits)
{
    text_add(text, "  %12s%12s\n", "waits", "from");
    for (int i = 0; i < PHASER_WAIT_BUCKETS; i++) {
        if (waits->histogram[i] == 0)
            continue;
        text_add(text, "  %12" PRIu64, waits->histogram[i]);
        text_duration(text, 12, UINT64_C(1) << i);
        text_add(text, "\n");
    }
}

/* The rest of a heading that the caller has begun, and the lines below it. */
static void write_summary(struct text *text, const struct summary *summary)
{
    const phaser_stats_t *waits = &summary->waits;
    uint64_t count = waits->spun + waits->yielded + waits->slept + waits->gave_up;
    text_add(text, ": %" PRIu64 " %s, %" PRIu64 " %s", waits->phases,
             plural(waits->phases, "phase", "phases"), count, plural(count, "wait", "waits"));
    if (count > 0) {
        text_add(text, ", ");
        text_duration(text, 0, waits->waited_ns);
        text_add(text, " in all, longest ");
        text_duration(text, 0, waits->longest_ns);
        text_add(text, "\n  spun %" PRIu64 ", yielded %" PRIu64 ", slept %" PRIu64, waits->spun,
                 waits->yielded, waits->slept);
        text_add(text, ", gave up %" PRIu64, waits->gave_up);
    }
    text_add(text, "\n");
    if (summary->row_count > 0)
        text_add(text, "  %12s%12s  party\n", "times last", "cost");
    for (int i = 0; i < summary->row_count; i++)
        write_party(text, &summary->rows[i]);
    if (summary->others.kind == PHASER_KIND_OTHERS)
        write_party(text, &summary->others);
    if (count > 0)
        write_histogram(text, waits);
}

static void write_table(struct text *text)
{
    text_add(text, "libphaser: statistics of process %d\n", sys_own_process_id());
    for (int i = 0; i < table.count; i++) {
        const struct summary *summary = table.summaries[i];
        text_phaser(text, summary->name, summary->address);
        if (summary->trees > 1)
            text_add(text, " (%" PRIu64 " of this name)", summary->trees);
        write_summary(text, summary);
    }
    if (table.rest.trees > 0) {
        text_add(text, "%" PRIu64 " other %s", table.rest.trees,
                 plural(table.rest.trees, "phaser", "phasers"));
        write_summary(text, &table.rest);
    }
}

static int compare_summaries(const void *first, const void *second)
{
    uint64_t a = (*(struct summary *const *)first)->waits.waited_ns;
    uint64_t b = (*(struct summary *const *)second)->waits.waited_ns;
    return (a < b) - (a > b);
}

static void print_table(void)
{
    sys_lock(&table.lock);
    list_for_each (link, &table.live)
        summarise(container_of(link, struct observation, live));
    qsort(table.summaries, (size_t)table.count, sizeof(struct summary *), compare_summaries);
    GROWING_TEXT(text);
    if (table.count > 0 || table.rest.trees > 0)
        write_table(&text);
    sys_unlock(&table.lock);
    text_print(&text);
}

/* For a child of fork(). A thread that has vanished may have been changing the table, so the
 * summaries are only kept as memory to use again. */
static void start_afresh(void)
{
    table.lock = (struct sys_lock){0};
    table.live = (struct link){0};
    table.count = 0;
    memset(&table.rest, 0, sizeof table.rest);
    generation++;
}

void exit_table_open(void)
{
    sys_on_fork(NULL, NULL, start_afresh);
    sys_on_process_exit(print_table);
}

static bool is_listed(const struct observation *observation)
{
    /* ACQUIRE pairs with exit_table_add(): nobody counts before the figures are cleared. */
    return sys_load(&observation->listed_in, ACQUIRE) == generation;
}

void exit_table_add(struct observation *observation)
{
    if (likely(is_listed(observation)))
        return;
    sys_lock(&table.lock);
    if (!is_listed(observation)) {
        statistics_clear(observation->statistics); /* a parent process reports its own counts */
        list_append(&table.live, &observation->live);
        sys_store(&observation->listed_in, generation, RELEASE);
    }
    sys_unlock(&table.lock);
}

void exit_table_remove(struct observation *observation)
{
    if (!is_listed(observation))
        return;
    sys_lock(&table.lock);
    if (!list_empty(&observation->live))
        summarise(observation);
    sys_unlock(&table.lock);
}
