/* Passes the core's events to the parts of diagnosis that are on. */
#include "inspect/listener.h"

#include "core/arrive.h"
#include "inspect/process_table.h"
#include "inspect/report.h"
#include "inspect/settings.h"
#include "inspect/statistics.h"
#include "inspect/watchdog.h"
#include "sys/memory.h"

/* A call that is inside no phaser, such as one that opens a shared one, has noted neither. */
static bool has_origin(const struct waiter *waiter)
{
    return sys_load(&waiter->inside, RELAXED) != &inside_nothing;
}

static phaser_party_t *party_of(const struct waiter *waiter)
{
    return has_origin(waiter) && !waiter->has_leaver ? waiter->party : NULL;
}

static struct party_record *leaver_of(const struct waiter *waiter)
{
    return has_origin(waiter) && waiter->has_leaver ? waiter->leaver : NULL;
}

static const void *site_of(const struct waiter *waiter)
{
    return has_origin(waiter) ? waiter->site : NULL;
}

NEVER_INLINE static struct party_record *
open_record(const struct event *event, const phaser_party_t *party, struct party_record **own)
{
    const phaser_t *root = event->phaser->root;
    core_lock(root);
    if (*own) /* of the thread that had the entry before */
        records_close(&root->observation->records, *own);
    *own = records_open(&root->observation->records, party ? party->slot : NULL, event->phase);
    core_unlock(root);
    return *own;
}

/* The record of the call's handle, or else of its thread. NULL if there is no memory. */
ALWAYS_INLINE struct party_record *own_record(const struct event *event)
{
    phaser_party_t *party = party_of(event->waiter);
    if (party)
        return likely(party->record) ? party->record : open_record(event, party, &party->record);
    if (unlikely(leaver_of(event->waiter)))
        return event->waiter->leaver;
    struct thread_entry *entry = thread_table_own(event->phaser->root);
    if (!entry)
        return NULL;
    if (event->kind == EVENT_ARRIVED && !(event->how & ARRIVE_INDIRECT))
        /* RELEASE pairs with is_reusable(), after this thread has exited. */
        sys_store(&entry->mark, event->how & ARRIVE_LEAVING ? 0 : phase_mark(event->phase),
                  RELEASE);
    bool is_own = entry->record && sys_load(&entry->record->thread_id, RELAXED) ==
                                       sys_local(thread_cache)->thread_id;
    return likely(is_own) ? entry->record : open_record(event, NULL, &entry->record);
}

/* For EVENT_ARRIVED and EVENT_ADVANCED. */
static void on_arrival(struct observation *observation, const struct event *event)
{
    const phaser_party_t *party = party_of(event->waiter);
    struct party_record *record = party && party->is_remote ? NULL : own_record(event);
    bool has_arrived = event->kind == EVENT_ARRIVED && record;
    if (observation->counts && has_arrived)
        statistics_note_arrival(observation, record, event);
    if (observation->counts && (event->advanced || event->kind == EVENT_ADVANCED))
        statistics_count_phase(observation, record, event->phase);
    if (!has_arrived || event->how & (ARRIVE_INDIRECT | ARRIVE_LEAVING))
        return;
    sys_store(&record->thread_id, waiter_thread(event->waiter), RELAXED);
    sys_store(&record->has_arrived, true, RELAXED);
    if (settings.watchdog_ns)
        history_add(&record->history, event->phase, site_of(event->waiter));
}

static int64_t on_wait_begins(void)
{
    int64_t now_ns = sys_now_ns();
    if (unlikely(settings.folder))
        process_table_refresh(now_ns);
    return now_ns;
}

static void on_wait_ends(struct observation *observation, const struct event *event)
{
    int64_t now_ns = sys_now_ns();
    struct party_record *record = own_record(event);
    if (record)
        statistics_count_wait(observation, record, site_of(event->waiter), event, now_ns);
}

static int64_t on_stall(const struct event *event)
{
    struct party_record *record = own_record(event);
    if (record) {
        sys_store(&record->stalled_at, site_of(event->waiter), RELAXED);
        sys_store(&record->stalled_in, phase_mark(event->phase), RELAXED);
    }
    int64_t again_ns = settings.watchdog_ns ? watchdog_check(event, settings.watchdog_ns) : NEVER;
    if (!settings.folder)
        return again_ns;
    int64_t now_ns = sys_now_ns();
    /* Only the end of a wait for a phase is told. */
    if (record && sys_load(&event->waiter->blocked_on, RELAXED) == phase_mark(event->phase))
        statistics_note_long_wait(record, site_of(event->waiter), now_ns - event->time_ns);
    return earlier_of(again_ns, event->time_ns + process_table_refresh(now_ns) - now_ns);
}

/* A departure may yet be the last arrival, and is then charged under the handle's name. */
static void on_handle_freed(struct observation *observation, const struct event *event)
{
    const phaser_party_t *party = event->party;
    struct party_record *record = party->record;
    if (!record && observation->counts && has_origin(event->waiter) &&
        slot_can_signal(party->slot) && !party->is_remote)
        record = records_open(&observation->records, party->slot, 0);
    if (record)
        records_close(&observation->records, record);
    event->waiter->leaver = record;
    event->waiter->has_leaver = true;
}

static int64_t on_event(const struct event *event)
{
    struct observation *observation = event->phaser->root->observation;
    if (unlikely(event->kind == EVENT_HANDLE_FREED)) {
        on_handle_freed(observation, event);
        return NEVER;
    }
    if (settings.counts && unlikely(!process_table_has(observation)))
        process_table_add(observation);
    if (event->kind == EVENT_WAIT_BEGINS)
        return on_wait_begins();
    if (event->kind == EVENT_STALLED)
        return on_stall(event);
    if (event->kind == EVENT_WAIT_ENDS)
        on_wait_ends(observation, event);
    else
        on_arrival(observation, event);
    return NEVER;
}

/* With a listener, the calls on an undiagnosed tree use up the sites that wrappers give for them.
 */
static int64_t ignore_event(const struct event *event)
{
    (void)event;
    return NEVER;
}

static void start_diagnosis(void)
{
    settings_read();
    report_first_use();
    if (settings.watchdog_ns)
        watchdog_start();
    if (settings.counts)
        process_table_open();
}

int inspect_attach(phaser_t *root, const phaser_options_t *options)
{
    static struct sys_once once;
    sys_once(&once, start_diagnosis);
    if (likely(!settings.is_on && !options->statistics))
        return 0;
    root->is_rcu_read =
        settings.watchdog_ns != 0; /* a report may name any tree that a thread waits on */
    if (options->undiagnosed) {
        root->listener = ignore_event;
        return 0;
    }
    struct observation *observation = sys_new(struct observation);
    if (!observation)
        return PHASER_NO_MEMORY;
    observation->root = root;
    observation->counts = options->statistics || settings.counts;
    root->observation = observation;
    root->listener = on_event;
    root->times_waits = observation->counts;
    return 0;
}

void inspect_detach(phaser_t *root)
{
    struct observation *observation = root->observation;
    if (!observation)
        return;
    if (settings.counts)
        process_table_remove(observation);
    core_lock(root); /* a report on another tree may be looking */
    root->observation = NULL;
    core_unlock(root);
    records_free(&observation->records);
    thread_table_free(observation);
    sys_free(observation);
}
