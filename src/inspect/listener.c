/* Reads the settings, and passes the core's events to the parts of diagnosis that are on. */
#include "inspect/listener.h"

#include "base/setting.h"
#include "inspect/exit_table.h"
#include "inspect/statistics.h"
#include "inspect/watchdog.h"
#include "sys/memory.h"

static struct sys_once settings_once;
static int64_t watchdog_ns; /* 0 if it is off */
static bool statistics_everywhere;

static void read_settings(void)
{
    watchdog_ns = setting_duration("PHASER_WATCHDOG", 0);
    if (watchdog_ns)
        watchdog_start();
    statistics_everywhere = setting_switch("PHASER_STATS", false);
    if (statistics_everywhere)
        exit_table_open();
}

static void note_arrival(phaser_t *root, uint32_t phase, bool leaving)
{
    struct thread_entry *entry = thread_table_own(root);
    if (entry) /* RELEASE pairs with is_reusable(), after this thread has exited */
        sys_store(&entry->mark, leaving ? 0 : phase_mark(phase), RELEASE);
}

static int64_t on_event(const struct event *event)
{
    phaser_t *root = event->phaser->root;
    if (event->kind == EVENT_STALLED)
        return watchdog_ns ? watchdog_check(event, watchdog_ns) : NEVER;
    if (event->kind == EVENT_ARRIVED)
        note_arrival(root, event->phase, event->leaving);
    if (statistics_everywhere && (event->kind == EVENT_ARRIVING || event->kind == EVENT_WAIT_ENDS))
        exit_table_add(root->observation);
    struct statistics *statistics = root->observation->statistics;
    return statistics ? statistics_listen(statistics, event) : NEVER;
}

int inspect_attach(phaser_t *root, const phaser_options_t *options)
{
    sys_once(&settings_once, read_settings);
    bool counts = options->statistics || statistics_everywhere;
    if (likely(!counts && !watchdog_ns) || options->undiagnosed)
        return 0;
    struct observation *observation = sys_new(struct observation);
    if (!observation || (counts && !(observation->statistics = statistics_create(root)))) {
        sys_free(observation);
        return PHASER_NO_MEMORY;
    }
    observation->root = root;
    root->observation = observation;
    root->listener = on_event;
    root->is_rcu_read = watchdog_ns != 0;
    return 0;
}

void inspect_detach(phaser_t *root)
{
    struct observation *observation = root->observation;
    if (!observation)
        return;
    if (statistics_everywhere)
        exit_table_remove(observation);
    core_lock(root); /* a report on another tree may be looking */
    root->observation = NULL;
    core_unlock(root);
    if (observation->statistics)
        statistics_free(observation->statistics);
    thread_table_free(observation);
    sys_free(observation);
}
