#include "inspect/summary.h"

#include <inttypes.h>
#include <string.h>

void summary_add_waits(struct summary *summary, const phaser_stats_t *waits, uint64_t trees)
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

static void add_figures(phaser_party_stats_t *sum, const phaser_party_stats_t *row)
{
    sum->times_last += row->times_last;
    sum->cost_ns += row->cost_ns;
}

static bool is_same_party(const phaser_party_stats_t *a, const phaser_party_stats_t *b)
{
    return a->kind == b->kind && strcmp(a->name, b->name) == 0 &&
           (*a->name || a->thread_id == b->thread_id);
}

void summary_add_party(struct summary *summary, const phaser_party_stats_t *row)
{
    phaser_party_stats_t *rows = summary->rows;
    int at = 0;
    while (at < summary->row_count && !is_same_party(&rows[at], row))
        at++;
    if (row->kind == PHASER_KIND_OTHERS ||
        (at == SUMMARY_ROWS && row->cost_ns <= rows[at - 1].cost_ns)) {
        summary->others.kind = PHASER_KIND_OTHERS;
        add_figures(&summary->others, row);
        return;
    }
    phaser_party_stats_t sum = *row;
    if (at == SUMMARY_ROWS) {
        summary->others.kind = PHASER_KIND_OTHERS;
        add_figures(&summary->others, &rows[--at]);
    } else if (at < summary->row_count) {
        add_figures(&sum, &rows[at]);
    } else {
        summary->row_count++;
    }
    for (; at > 0 && rows[at - 1].cost_ns < sum.cost_ns; at--)
        rows[at] = rows[at - 1];
    rows[at] = sum;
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

void summary_write(struct text *text, const struct summary *summary)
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
