/* Reads the settings, and passes the core's events to the parts of diagnosis that are on. */
#include "inspect/listener.h"

#include "base/setting.h"
#include "inspect/exit_table.h"
#include "inspect/thread_table.h"
#include "inspect/watchdog.h"
#include "sys/memory.h"

static struct sys_once settings_once;
static int64_t watchdog_ns; /* 0 if it is off */
static bool statistics_everywhere;

static void read_settings(void)
{
    watchdog_ns = setting_duration("PHASER_WATCHDOG", 0);
    if (watchdog_ns)
        watchdog_start(watchdog_ns);
    statistics_everywhere = setting_switch("PHASER_STATS", false);
    if (statistics_everywhere)
        exit_table_open();
}

/* NULL if there is no memory. */
static struct party_record *record_of(phaser_t *root, phaser_party_t *party)
{
    if (!party) {
        const struct thread_entry *entry = thread_table_own(root);
        return entry ? entry->record : NULL;
    }
    if (unlikely(!party->record)) {
        core_lock(root);
        party->record =
            records_open(&statistics_of(root)->records, party->slot, current_thread_id());
        core_unlock(root);
    }
    return party->record;
}

static void arrived(phaser_t *p, uint32_t phase, bool leaving)
{
    struct thread_entry *entry = thread_table_own(p->root);
    if (entry) /* RELEASE: for the thread that takes over the entry, after this one has exited */
        sys_store(&entry->mark, leaving ? 0 : phase_mark(phase), RELEASE);
}

static int64_t on_event(const struct event *event)
{
    phaser_t *p = event->phaser;
    struct statistics *statistics = statistics_of(p);
    if (event->kind == EVENT_STALLED)
        return watchdog_check(p, event->phase, event->time_ns);
    if (event->kind == EVENT_ARRIVED)
        arrived(p, event->phase, event->leaving);
    if (!statistics)
        return 0;
    if (event->kind == EVENT_WAIT_BEGINS)
        return sys_now_ns();
    if (event->kind == EVENT_ARRIVING || event->kind == EVENT_WAIT_ENDS)
        exit_table_list(statistics);
    if (event->kind == EVENT_ARRIVING)
        statistics_arriving(p->root, record_of(p->root, event->party));
    else if (event->kind == EVENT_COMPLETED)
        statistics_completed(p, event->phase);
    else if (event->kind == EVENT_WAIT_ENDS)
        statistics_waited(p->root, event->wait, event->result, sys_now_ns() - event->time_ns);
    else if (event->kind == EVENT_HANDLE_FREED && event->party->record)
        records_retire(&statistics->records, event->party->record);
    return 0;
}

void inspect_detach(phaser_t *root)
{
    struct observation *observation = root->observation;
    if (!observation)
        return;
    if (observation->statistics)
        exit_table_settle(observation->statistics);
    core_lock(root); /* a report on another tree may be looking */
    root->observation = NULL;
    core_unlock(root);
    if (observation->statistics)
        records_free(&observation->statistics->records);
    thread_table_free(observation);
    sys_free(observation->statistics);
    sys_free(observation);
}

int inspect_attach(phaser_t *root, const phaser_options_t *options)
{
    sys_once(&settings_once, read_settings);
    bool counts = options->statistics || statistics_everywhere;
    if (likely(!counts && !watchdog_ns))
        return 0;
    struct observation *observation = sys_new(struct observation);
    struct statistics *statistics = counts ? sys_new(struct statistics) : NULL;
    if (!observation || (counts && !statistics)) {
        sys_free(observation);
        sys_free(statistics);
        return PHASER_NO_MEMORY;
    }
    if (statistics)
        statistics->root = root;
    observation->statistics = statistics;
    root->observation = observation;
    root->listener = on_event;
    root->is_rcu_read = watchdog_ns != 0;
    return 0;
}
