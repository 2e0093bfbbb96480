#include "inspect/summary.h"

#include "inspect/statistics.h"
#include "inspect/text.h"
#include "sys/memory.h"

#include <stdlib.h>
#include <string.h>

static void add_waits(phaser_stats_t *sum, const phaser_stats_t *waits)
{
    sum->phases += waits->phases;
    sum->spun += waits->spun;
    sum->yielded += waits->yielded;
    sum->slept += waits->slept;
    sum->gave_up += waits->gave_up;
    sum->waited_ns += waits->waited_ns;
    sum->remote_ns += waits->remote_ns;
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

/* Joins the row to that of the same party, and keeps the rows in order. Returns the row for which
 * there is no room, or an empty one. */
static phaser_party_stats_t add_row(phaser_party_stats_t *rows, int *count, int room,
                                    phaser_party_stats_t row)
{
    phaser_party_stats_t dropped = {0};
    int at = 0;
    while (at < *count && !is_same_party(&rows[at], &row))
        at++;
    if (at < *count)
        add_figures(&row, &rows[at]);
    else if (at < room)
        ++*count;
    else if (row.cost_ns > rows[--at].cost_ns)
        dropped = rows[at];
    else
        return row;
    for (; at > 0 && rows[at - 1].cost_ns < row.cost_ns; at--)
        rows[at] = rows[at - 1];
    rows[at] = row;
    return dropped;
}

static void add_parties(struct summary *summary, const struct observation *observation)
{
    phaser_party_stats_t *rows;
    int count = statistics_rank(observation, &rows);
    for (int i = 0; i < count; i++) {
        if (rows[i].kind != PHASER_KIND_OTHERS)
            rows[i] = add_row(summary->rows, &summary->row_count, MOST_ROWS, rows[i]);
        add_figures(&summary->others, &rows[i]);
    }
    summary->others.kind = PHASER_KIND_OTHERS;
    sys_free(rows);
}

/* What one party waited or caused at one site. */
struct share {
    const void *site;
    const struct party_record *record;
    uint64_t waits, waited_ns, caused_ns;
    int64_t open_since_ns;
};

static int compare_shares(const void *first, const void *second)
{
    const struct share *a = first;
    const struct share *b = second;
    if (a->site != b->site)
        return (uintptr_t)a->site < (uintptr_t)b->site ? -1 : 1;
    return ((uintptr_t)a->record > (uintptr_t)b->record) -
           ((uintptr_t)a->record < (uintptr_t)b->record);
}

/* Fills as many as there is room for, and returns how many there are. What is still owed goes to
 * whoever was charged last, as in statistics.c. */
static size_t list_shares(const struct records *records, struct share *shares, size_t room)
{
    size_t count = 0;
    records_for_each (record, records) {
        tally_for_each_site (at, &record->tally) {
            if ((count += 2) > room)
                continue;
            *shares++ = (struct share){at->site,
                                       record,
                                       sys_load(&at->waits, RELAXED),
                                       sys_load(&at->waited_ns, RELAXED),
                                       sys_load(&at->caused_ns, RELAXED),
                                       sys_load(&at->open_since_ns, RELAXED)};
            *shares++ = (struct share){at->site, sys_load(&at->culprit, RELAXED),
                                       .caused_ns = sys_load(&at->owed_ns, RELAXED)};
        }
    }
    return count;
}

/* That of `site`, a new one, or the one with the least waiting if that is less than `waited_ns`. */
static struct site_summary *site_summary_for(struct summary *summary, const void *site,
                                             uint64_t waited_ns)
{
    struct site_summary *least = summary->sites;
    for (struct site_summary *at = least; at < summary->sites + summary->site_count; at++) {
        if (at->site == site)
            return at;
        least = at->waited_ns < least->waited_ns ? at : least;
    }
    if (summary->site_count < MOST_SITES)
        least = &summary->sites[summary->site_count++];
    else if (least->waited_ns >= waited_ns)
        return NULL;
    memset(least, 0, sizeof *least);
    least->site = site;
    return least;
}

/* Takes the shares of one site, in which those of each party are together. */
static void add_site(struct summary *summary, const struct share *shares, const struct share *end,
                     int64_t remote_since_ns)
{
    struct share total = {0};
    for (const struct share *share = shares; share < end; share++) {
        /* A job that is killed while it hangs should show where, and for whom. */
        int64_t now_ns = share->open_since_ns ? sys_now_ns() : 0;
        int64_t open_ns = now_ns - share->open_since_ns;
        summary->waits.waited_ns += (uint64_t)open_ns;
        if (remote_since_ns < now_ns)
            summary->waits.remote_ns += (uint64_t)earlier_of(open_ns, now_ns - remote_since_ns);
        total.waited_ns += share->waited_ns + (uint64_t)open_ns;
        total.waits += share->waits;
    }
    bool is_used = shares->site && (total.waits || total.waited_ns);
    struct site_summary *at =
        is_used ? site_summary_for(summary, shares->site, total.waited_ns) : NULL;
    if (!at)
        return;
    at->waits += total.waits;
    at->waited_ns += total.waited_ns;
    while (shares < end) {
        const struct party_record *record = shares->record;
        uint64_t caused_ns = 0;
        for (; shares < end && shares->record == record; shares++)
            caused_ns += shares->caused_ns;
        if (!caused_ns || !record || record->state == RECORD_SPARE)
            continue;
        phaser_party_stats_t row = record_identity(record);
        row.cost_ns = caused_ns;
        add_row(at->causes, &at->cause_count, MOST_CAUSES, row);
    }
}

static void add_sites(struct summary *summary, const struct observation *observation)
{
    core_lock(observation->root);
    size_t count = list_shares(&observation->records, NULL, 0);
    struct share *shares = count ? sys_alloc(count * sizeof *shares, _Alignof(struct share)) : NULL;
    if (shares) {
        list_shares(&observation->records, shares, count); /* sites are added, but never removed */
        qsort(shares, count, sizeof *shares, compare_shares);
        int64_t remote_since_ns = statistics_remote_since(observation);
        for (size_t first = 0, end = 0; first < count; first = end) {
            while (end < count && shares[end].site == shares[first].site)
                end++;
            add_site(summary, shares + first, shares + end, remote_since_ns);
        }
    }
    core_unlock(observation->root);
    sys_free(shares);
}

static void add_to_the_rest(struct summaries *summaries, const phaser_stats_t *waits,
                            uint64_t trees)
{
    summaries->other_trees += trees;
    add_waits(&summaries->other_waits, waits);
}

/* A new summary, or the one with the least waiting if that is less than `waited_ns`, or NULL. */
static struct summary *take_summary(struct summaries *summaries, uint64_t waited_ns)
{
    if (summaries->count < MOST_SUMMARIES) {
        struct summary **next = &summaries->named[summaries->count]; /* a fork may have left one */
        *next = *next ? memset(*next, 0, sizeof **next) : sys_new(struct summary);
        summaries->count += *next != NULL;
        return *next;
    }
    struct summary *least = summaries->named[0];
    for (int i = 1; i < MOST_SUMMARIES; i++)
        if (summaries->named[i]->waits.waited_ns < least->waits.waited_ns)
            least = summaries->named[i];
    if (least->waits.waited_ns >= waited_ns)
        return NULL;
    add_to_the_rest(summaries, &least->waits, least->trees);
    return memset(least, 0, offsetof(struct summary, sites));
}

/* NULL if the tree belongs with the rest. */
static struct summary *summary_for(struct summaries *summaries, const phaser_t *root,
                                   uint64_t waited_ns)
{
    for (int i = 0; *root->name && i < summaries->count; i++)
        if (strcmp(summaries->named[i]->name, root->name) == 0)
            return summaries->named[i];
    struct summary *summary = take_summary(summaries, waited_ns);
    if (summary) {
        copy_name(summary->name, root->name);
        summary->address = root;
    }
    return summary;
}

void summaries_add(struct summaries *summaries, const struct observation *observation)
{
    phaser_stats_t waits;
    phaser_statistics(observation->root, &waits);
    struct summary *summary = summary_for(summaries, observation->root, waits.waited_ns);
    if (!summary) {
        add_to_the_rest(summaries, &waits, 1);
        return;
    }
    summary->trees++;
    add_waits(&summary->waits, &waits);
    add_parties(summary, observation);
    add_sites(summary, observation);
}

void summaries_copy(struct summaries *copy, const struct summaries *summaries)
{
    add_to_the_rest(copy, &summaries->other_waits, summaries->other_trees);
    for (int i = 0; i < summaries->count; i++) {
        const struct summary *summary = summaries->named[i];
        struct summary *twin = take_summary(copy, 0);
        if (twin)
            *twin = *summary;
        else
            add_to_the_rest(copy, &summary->waits, summary->trees);
    }
}

void summaries_free(const struct summaries *summaries)
{
    for (int i = 0; i < summaries->count; i++)
        sys_free(summaries->named[i]);
}

static int compare_summaries(const void *first, const void *second)
{
    uint64_t a = (*(struct summary *const *)first)->waits.waited_ns;
    uint64_t b = (*(struct summary *const *)second)->waits.waited_ns;
    return (a < b) - (a > b);
}

static int compare_sites(const void *first, const void *second)
{
    uint64_t a = ((const struct site_summary *)first)->waited_ns;
    uint64_t b = ((const struct site_summary *)second)->waited_ns;
    return (a < b) - (a > b);
}

void summaries_sort(struct summaries *summaries)
{
    qsort(summaries->named, (size_t)summaries->count, sizeof(struct summary *), compare_summaries);
    for (int i = 0; i < summaries->count; i++) {
        struct summary *summary = summaries->named[i];
        qsort(summary->sites, (size_t)summary->site_count, sizeof *summary->sites, compare_sites);
    }
}
