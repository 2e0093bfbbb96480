#include "inspect/formats.h"
#include "inspect/report.h"
#include "sys/life.h"

#include <inttypes.h>

static void write_party(struct text *text, const phaser_party_stats_t *row)
{
    text_add(text, "  %12" PRIu64, row->times_last);
    text_duration(text, 12, row->cost_ns);
    text_add(text, "  ");
    text_party(text, row);
    text_add(text, "\n");
}

static void write_parties(struct text *text, const struct summary *summary)
{
    if (summary->row_count > 0)
        text_add(text, "  %12s%12s  party\n", "times last", "cost");
    for (int i = 0; i < summary->row_count; i++)
        write_party(text, &summary->rows[i]);
    if (summary->others.times_last || summary->others.cost_ns)
        write_party(text, &summary->others);
}

static void write_site(struct text *text, const struct site_summary *site)
{
    text_add(text, "  %12" PRIu64, site->waits);
    text_duration(text, 12, site->waited_ns);
    text_add(text, "  ");
    text_site(text, site->site);
    for (int i = 0; i < site->cause_count; i++) {
        uint64_t percent =
            (100 * site->causes[i].cost_ns + site->waited_ns / 2) / (site->waited_ns | 1);
        if (percent == 0)
            break;
        text_add(text, "\n%28s%3" PRIu64 "%% for ", "", percent < 100 ? percent : 100);
        text_party(text, &site->causes[i]);
    }
    text_add(text, "\n");
}

static void write_sites(struct text *text, const struct summary *summary)
{
    if (summary->site_count > 0)
        text_add(text, "  %12s%12s  at\n", "waits", "waiting");
    for (int i = 0; i < summary->site_count; i++)
        write_site(text, &summary->sites[i]);
}

static void write_histogram(struct text *text, const phaser_stats_t *waits)
{
    if (waits_in(waits) > 0)
        text_add(text, "  %12s%12s\n", "waits", "from");
    for (int i = 0; i < PHASER_WAIT_BUCKETS; i++) {
        if (waits->histogram[i] == 0)
            continue;
        text_add(text, "  %12" PRIu64, waits->histogram[i]);
        text_duration(text, 12, UINT64_C(1) << i);
        text_add(text, "\n");
    }
}

/* The rest of a heading that the caller has begun. */
static void write_totals(struct text *text, const phaser_stats_t *waits)
{
    uint64_t count = waits_in(waits);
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
    if (waits->remote_ns > 0) {
        text_add(text, "  ");
        text_duration(text, 0, waits->remote_ns);
        text_add(text, " of that was spent after every party of this process had arrived\n");
    }
}

void format_table(struct text *text, const struct summaries *summaries)
{
    text_add(text, "libphaser: statistics of process %d", sys_own_process_id());
    report_add_origin(text);
    text_add(text, "\n");
    for (int i = 0; i < summaries->count; i++) {
        const struct summary *summary = summaries->named[i];
        text_phaser(text, summary->name, summary->address);
        if (summary->trees > 1)
            text_add(text, " (%" PRIu64 " of this name)", summary->trees);
        write_totals(text, &summary->waits);
        write_sites(text, summary);
        write_parties(text, summary);
        write_histogram(text, &summary->waits);
    }
    if (summaries->other_trees > 0) {
        text_add(text, "%" PRIu64 " other %s", summaries->other_trees,
                 plural(summaries->other_trees, "phaser", "phasers"));
        write_totals(text, &summaries->other_waits);
        write_histogram(text, &summaries->other_waits);
    }
}
