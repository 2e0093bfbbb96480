#include "inspect/process_table.h"

#include "inspect/formats.h"
#include "inspect/report.h"
#include "inspect/settings.h"
#include "inspect/statistics.h"
#include "sys/life.h"

#include <errno.h>
#include <string.h>

/* The file lacks at most a fifth of a short run, and ten thousand ranks do not swamp a file server.
 */
#define SHORTEST_INTERVAL_NS (50 * MILLISECOND)
#define LONGEST_INTERVAL_NS (30 * SECOND)
enum { INTERVALS_IN_RUN = 4 };

static struct table {
    struct sys_lock lock;
    struct link live;
    struct summaries destroyed;

    struct sys_lock file_lock; /* comes first; the table's is not held while the file is written */
    int64_t started_ns;        /* set with the first tree */
    int names_taken;
    bool has_name;
    bool is_final;
    bool has_failed;
    _Atomic int64_t due_ns; /* RELAXED: it only limits a rate */
} table;

uint32_t process_generation = 1;

/* Fills zeroed `summaries`, and returns the length of the run so far. */
static int64_t summarise(struct summaries *summaries)
{
    sys_lock(&table.lock);
    summaries_copy(summaries, &table.destroyed);
    list_for_each (link, &table.live)
        summaries_add(summaries, container_of(link, struct observation, live));
    int64_t elapsed_ns = sys_now_ns() - table.started_ns;
    sys_unlock(&table.lock);
    summaries_sort(summaries);
    return elapsed_ns;
}

/* A name may be taken by an earlier job, by a container, or by another copy of the library in this
 * process. The first write then adds a number. */
static void name_file(struct text *path)
{
    text_append(path, settings.folder, strlen(settings.folder));
    text_add(path, "/phaser-");
    for (const char *at = settings.host; *at; at++)
        text_add(path, "%c", *at == '/' ? '_' : *at);
    text_add(path, "-%d", sys_own_process_id());
    for (size_t stem = path->length;; path->length = stem, table.names_taken++) {
        if (table.names_taken > 0)
            text_add(path, "-%d", table.names_taken + 1);
        text_add(path, ".json");
        if (table.has_name || !text_is_whole(path) || !sys_file_exists(path->buffer))
            break;
    }
    table.has_name = true;
}

static void write_file(const struct summaries *summaries, int64_t elapsed_ns)
{
    sys_assert(sys_lock_is_held(&table.file_lock));
    GROWING_TEXT(path);
    name_file(&path);
    GROWING_TEXT(text);
    format_json(&text, summaries, elapsed_ns, table.is_final);
    int error = text_is_whole(&path) && text_is_whole(&text)
                    ? sys_replace_file(path.buffer, text.buffer, text.length)
                    : ENOMEM;
    if (error && !table.has_failed)
        report_file_error("cannot write ", path.buffer, error);
    table.has_failed |= error != 0;
    text_free(&text);
    text_free(&path);
}

/* It never waits for the lock, whose holder may be a fork() that needs a mutex of the caller's. */
NEVER_INLINE static void refresh(int64_t now_ns)
{
    sys_store(&table.due_ns, now_ns + SHORTEST_INTERVAL_NS, RELAXED);
    if (!sys_try_lock(&table.file_lock))
        return;
    struct summaries summaries = {0};
    int64_t elapsed_ns = summarise(&summaries);
    if (!table.is_final)
        write_file(&summaries, elapsed_ns);
    summaries_free(&summaries);
    int64_t interval_ns =
        earlier_of(SHORTEST_INTERVAL_NS + elapsed_ns / INTERVALS_IN_RUN, LONGEST_INTERVAL_NS);
    sys_store(&table.due_ns, sys_now_ns() + interval_ns, RELAXED);
    sys_unlock(&table.file_lock);
}

int64_t process_table_refresh(int64_t now_ns)
{
    if (unlikely(now_ns >= sys_load(&table.due_ns, RELAXED)))
        refresh(now_ns);
    return sys_load(&table.due_ns, RELAXED);
}

static void report_at_exit(void)
{
    struct summaries summaries = {0};
    sys_lock(&table.file_lock);
    int64_t elapsed_ns = summarise(&summaries);
    bool was_used = summaries.count > 0 || summaries.other_trees > 0;
    table.is_final = true;
    if (was_used && settings.folder)
        write_file(&summaries, elapsed_ns);
    sys_unlock(&table.file_lock);
    GROWING_TEXT(text);
    if (was_used && settings.prints_table)
        format_table(&text, &summaries);
    report_print(&text);
    summaries_free(&summaries);
}

/* For a child of fork(). A thread that has vanished may have been changing the summaries, so they
 * are only kept as memory to use again. */
static void start_afresh(void)
{
    struct summaries *destroyed = &table.destroyed;
    destroyed->count = 0;
    destroyed->other_trees = 0;
    destroyed->other_waits = (phaser_stats_t){0};
    table = (struct table){.destroyed = *destroyed};
    process_generation++;
}

/* A refresh locks idle trees and the loader's list of modules, which a child may need. */
static void await_refresh(void)
{
    sys_lock(&table.file_lock);
}

static void allow_refresh(void)
{
    sys_unlock(&table.file_lock);
}

void process_table_open(void)
{
    sys_on_fork(await_refresh, allow_refresh, start_afresh);
    sys_on_process_exit(report_at_exit);
}

void process_table_add(struct observation *observation)
{
    sys_lock(&table.lock);
    if (!table.started_ns)
        table.started_ns = sys_now_ns();
    if (!process_table_has(observation)) {
        statistics_clear(observation); /* a parent process reports its own counts */
        list_append(&table.live, &observation->live);
        sys_store(&observation->listed_in, process_generation, RELEASE);
    }
    sys_unlock(&table.lock);
}

void process_table_remove(struct observation *observation)
{
    if (!process_table_has(observation))
        return;
    sys_lock(&table.lock);
    list_remove(&observation->live);
    summaries_add(&table.destroyed, observation);
    sys_unlock(&table.lock);
}
