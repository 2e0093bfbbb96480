#include "inspect/exit_table.h"

#include "inspect/summary.h"
#include "sys/life.h"
#include "sys/memory.h"
#include "sys/thread.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

enum { MOST_SUMMARIES = 32 }; /* about 6 kB each; those with the least waiting are summed */

static struct {
    struct sys_lock lock;
    struct link live;
    int count;
    struct summary *summaries[MOST_SUMMARIES];
} table;

static struct summary rest;

/* Counts the forks that led to this process, from 1; 0 while the exit table is shut. It changes
 * only where no other thread can be counting. */
static uint32_t generation;

static void clear(struct summary *summary)
{
    memset(summary, 0, sizeof *summary);
}

/* Gives up the summary with the least waiting, if that is less than `waited_ns`. */
static struct summary *evict(uint64_t waited_ns)
{
    struct summary *least = table.summaries[0];
    for (int i = 1; i < MOST_SUMMARIES; i++)
        if (table.summaries[i]->waits.waited_ns < least->waits.waited_ns)
            least = table.summaries[i];
    if (least->waits.waited_ns >= waited_ns)
        return NULL;
    summary_add_waits(&rest, &least->waits, least->trees);
    return least;
}

/* Trees of one name share a summary. NULL if the tree gets none. */
static struct summary *summary_for(const phaser_t *root, uint64_t waited_ns)
{
    for (int i = 0; *root->name && i < table.count; i++)
        if (strcmp(table.summaries[i]->name, root->name) == 0)
            return table.summaries[i];
    struct summary *summary;
    if (table.count == MOST_SUMMARIES) {
        summary = evict(waited_ns);
    } else {
        struct summary **slot = &table.summaries[table.count];
        summary = *slot ? *slot : (*slot = sys_new(struct summary));
        table.count += summary != NULL;
    }
    if (summary) {
        clear(summary);
        memcpy(summary->name, root->name, strnlen(root->name, PHASER_MAX_NAME));
        summary->address = root;
    }
    return summary;
}

static void add_party(const phaser_party_stats_t *row, void *summary)
{
    summary_add_party(summary, row);
}

static void summarise(struct statistics *statistics)
{
    phaser_t *root = statistics->root;
    phaser_stats_t waits;
    phaser_statistics(root, &waits);
    list_remove(&statistics->live);
    struct summary *summary = summary_for(root, waits.waited_ns);
    summary_add_waits(summary ? summary : &rest, &waits, 1);
    if (!summary)
        return;
    core_lock(root);
    records_rank(&statistics->records, add_party, summary);
    core_unlock(root);
}

static int compare_summaries(const void *first, const void *second)
{
    uint64_t a = (*(struct summary *const *)first)->waits.waited_ns;
    uint64_t b = (*(struct summary *const *)second)->waits.waited_ns;
    return (a < b) - (a > b);
}

static void write_table(struct text *text)
{
    text_add(text, "libphaser: statistics of process %d\n", sys_own_process_id());
    for (int i = 0; i < table.count; i++) {
        const struct summary *summary = table.summaries[i];
        text_phaser(text, summary->name, summary->address);
        if (summary->trees > 1)
            text_add(text, " (%" PRIu64 " of this name)", summary->trees);
        summary_write(text, summary);
    }
    if (rest.trees > 0) {
        text_add(text, "%" PRIu64 " other %s", rest.trees, plural(rest.trees, "phaser", "phasers"));
        summary_write(text, &rest);
    }
}

static void print_table(void)
{
    sys_lock(&table.lock);
    list_for_each (link, &table.live)
        summarise(container_of(link, struct statistics, live));
    qsort(table.summaries, (size_t)table.count, sizeof(struct summary *), compare_summaries);
    GROWING_TEXT(text);
    if (table.count > 0 || rest.trees > 0)
        write_table(&text);
    sys_unlock(&table.lock);
    text_print(&text);
}

/* Whatever a vanished thread was doing to the exit table, none of it is kept. */
static void start_afresh(void)
{
    memset(&table.lock, 0, sizeof table.lock);
    table.live = (struct link){0};
    table.count = 0;
    clear(&rest);
    generation++;
}

void exit_table_open(void)
{
    generation = 1;
    sys_on_fork(NULL, NULL, start_afresh);
    sys_on_process_exit(print_table);
}

static bool is_listed(const struct statistics *statistics)
{
    /* ACQUIRE pairs with exit_table_list(), so that nobody counts before the figures are cleared.
     */
    return sys_load(&statistics->listed_in, ACQUIRE) == generation;
}

void exit_table_list(struct statistics *statistics)
{
    if (likely(is_listed(statistics)))
        return;
    sys_lock(&table.lock);
    if (!is_listed(statistics)) {
        core_lock(statistics->root);
        statistics_clear(statistics); /* what a parent process counted is for it to report */
        core_unlock(statistics->root);
        list_append(&table.live, &statistics->live);
        sys_store(&statistics->listed_in, generation, RELEASE);
    }
    sys_unlock(&table.lock);
}

void exit_table_settle(struct statistics *statistics)
{
    if (!generation || !is_listed(statistics))
        return;
    sys_lock(&table.lock);
    if (!list_empty(&statistics->live))
        summarise(statistics);
    sys_unlock(&table.lock);
}
