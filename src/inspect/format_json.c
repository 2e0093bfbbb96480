#include "inspect/formats.h"
#include "inspect/settings.h"
#include "sys/life.h"

#include <inttypes.h>
#include <stdlib.h>

enum { FORMAT_VERSION = 1 }; /* new keys do not raise it */

static void write_figure(struct text *text, const char *key, uint64_t value)
{
    text_add(text, ", \"%s\": %" PRIu64, key, value);
}

/* Each of these begins an element of a list, on a line of its own. */
static void begin_element(struct text *text, int index, int depth, const char *key,
                          const char *value)
{
    text_add(text, "%s\n%*s{\"%s\": ", index > 0 ? "," : "", 2 * depth, "", key);
    text_json(text, value);
}

static void begin_party(struct text *text, int index, int depth, const phaser_party_stats_t *row)
{
    static const char *const kinds[] = {[PHASER_KIND_HANDLE] = "handle",
                                        [PHASER_KIND_THREAD] = "thread",
                                        [PHASER_KIND_OTHERS] = "others"};
    begin_element(text, index, depth, "name", row->name);
    text_add(text, ", \"kind\": \"%s\", \"thread\": %d", kinds[row->kind], row->thread_id);
    write_figure(text, "cost_ns", row->cost_ns);
}

static void begin_site(struct text *text, int index, const void *site, uint64_t waits,
                       uint64_t waited_ns)
{
    uintptr_t offset;
    char *module = locate_site(site, &offset);
    begin_element(text, index, 2, "module", module);
    free(module);
    write_figure(text, "offset", offset);
    write_figure(text, "waits", waits);
    write_figure(text, "waited_ns", waited_ns);
    text_add(text, ", \"causes\": [");
}

static void begin_phaser(struct text *text, int index, const char *name, uint64_t trees,
                         const phaser_stats_t *waits)
{
    begin_element(text, index, 1, "name", name);
    write_figure(text, "count", trees);
    write_figure(text, "phases", waits->phases);
    write_figure(text, "spun", waits->spun);
    write_figure(text, "yielded", waits->yielded);
    write_figure(text, "slept", waits->slept);
    write_figure(text, "gave_up", waits->gave_up);
    write_figure(text, "waited_ns", waits->waited_ns);
    write_figure(text, "longest_ns", waits->longest_ns);
    write_figure(text, "remote_ns", waits->remote_ns);
    for (int i = 0; i < PHASER_WAIT_BUCKETS; i++)
        text_add(text, "%s%" PRIu64, i > 0 ? ", " : ",\n   \"histogram\": [", waits->histogram[i]);
    text_add(text, "]");
}

static void write_parties(struct text *text, const struct summary *summary)
{
    text_add(text, ",\n   \"parties\": [");
    int count = summary->row_count + (summary->others.times_last || summary->others.cost_ns);
    for (int i = 0; i < count; i++) {
        const phaser_party_stats_t *row =
            i < summary->row_count ? &summary->rows[i] : &summary->others;
        begin_party(text, i, 2, row);
        write_figure(text, "times_last", row->times_last);
        text_add(text, "}");
    }
    text_add(text, "]");
}

static void write_sites(struct text *text, const struct summary *summary)
{
    text_add(text, ",\n   \"sites\": [");
    uint64_t waits = 0;
    uint64_t waited_ns = 0;
    for (int i = 0; i < summary->site_count; i++) {
        const struct site_summary *site = &summary->sites[i];
        begin_site(text, i, site->site, site->waits, site->waited_ns);
        for (int cause = 0; cause < site->cause_count; cause++) {
            begin_party(text, cause, 3, &site->causes[cause]);
            text_add(text, "}");
        }
        text_add(text, "]}");
        waits += site->waits;
        waited_ns += site->waited_ns;
    }
    /* The total was read first, so a running tree's sites may have passed it. */
    if (waits < waits_in(&summary->waits) && waited_ns < summary->waits.waited_ns) {
        begin_site(text, summary->site_count, NULL, waits_in(&summary->waits) - waits,
                   summary->waits.waited_ns - waited_ns);
        text_add(text, "]}");
    }
    text_add(text, "]");
}

void format_json(struct text *text, const struct summaries *summaries, int64_t elapsed_ns,
                 bool is_final)
{
    text_add(text,
             "{\"format\": \"libphaser statistics\", \"version\": %d, \"host\": ", FORMAT_VERSION);
    text_json(text, settings.host);
    write_figure(text, "process", (uint64_t)sys_own_process_id());
    if (settings.rank >= 0)
        write_figure(text, "rank", (uint64_t)settings.rank);
    else
        text_add(text, ", \"rank\": null");
    write_figure(text, "elapsed_ns", (uint64_t)elapsed_ns);
    text_add(text, ", \"final\": %s, \"phasers\": [", is_final ? "true" : "false");
    for (int i = 0; i < summaries->count; i++) {
        const struct summary *summary = summaries->named[i];
        begin_phaser(text, i, summary->name, summary->trees, &summary->waits);
        write_parties(text, summary);
        write_sites(text, summary);
        text_add(text, "}");
    }
    if (summaries->other_trees > 0) {
        begin_phaser(text, summaries->count, NULL, summaries->other_trees, &summaries->other_waits);
        text_add(text, ", \"rest\": true, \"parties\": [], \"sites\": []}");
    }
    text_add(text, "]}\n");
}
