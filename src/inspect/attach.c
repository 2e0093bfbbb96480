/* Reads the settings, and passes the core's events to the parts of diagnosis that are on. */
#include "inspect/attach.h"

#include "base/setting.h"
#include "core/visit.h"
#include "inspect/census.h"
#include "inspect/ledger.h"
#include "inspect/regulars.h"
#include "inspect/watchdog.h"
#include "sys/memory.h"

static struct sys_once settings_once;
static int64_t watchdog_ns; /* 0 if it is off */
static bool statistics_everywhere;

static void read_settings(void)
{
    watchdog_ns = setting_duration("PHASER_WATCHDOG", 0);
    statistics_everywhere = setting_switch("PHASER_STATS", false);
    if (statistics_everywhere)
        ledger_open();
}

/* NULL if there is no memory. */
static struct party_record *record_of(phaser_t *root, phaser_party_t *party)
{
    if (!party) {
        const struct regular *regular = regulars_own(root);
        return regular ? regular->record : NULL;
    }
    if (unlikely(!party->record)) {
        core_lock(root);
        party->record = records_open(&statistics_of(root)->records, party->seat, visit_thread_id());
        core_unlock(root);
    }
    return party->record;
}

static void arriving(phaser_t *p, phaser_party_t *party)
{
    struct statistics *statistics = statistics_of(p);
    if (!statistics)
        return;
    ledger_list(statistics);
    statistics_arriving(p->root, record_of(p->root, party));
}

static void arrived(phaser_t *p, uint32_t phase, bool leaving)
{
    struct regular *regular = regulars_own(p->root);
    if (regular) /* RELEASE: for the thread that takes over the entry, after this one has exited */
        sys_store(&regular->mark, leaving ? 0 : phase_mark(phase), RELEASE);
}

static void completed(phaser_t *root, uint32_t phase)
{
    if (statistics_of(root))
        statistics_completed(root, phase);
}

static void waited(phaser_t *p, const struct wait *wait, int result, int64_t waited_ns)
{
    ledger_list(statistics_of(p));
    statistics_waited(p->root, wait, result, waited_ns);
}

static int64_t stalled(phaser_t *p, uint32_t phase, int64_t waited_ns)
{
    return watchdog_ns ? watchdog_patrol(p, phase, waited_ns, watchdog_ns) : NEVER;
}

static void party_freed(phaser_party_t *party)
{
    struct statistics *statistics = statistics_of(party->phaser);
    if (statistics && party->record)
        records_retire(&statistics->records, party->record);
}

static void freed(phaser_t *p)
{
    struct observation *observation = p->observation;
    if (!observation)
        return;
    /* Nobody can enter the tree any more, but a report or the ledger may want its lock. */
    core_unlock(p);
    census_await_readers(observation);
    if (observation->statistics) {
        ledger_settle(observation->statistics);
        records_free(&observation->statistics->records);
    }
    core_lock(p);
    p->observation = NULL;
    regulars_free(observation);
    sys_free(observation->statistics);
    sys_free(observation);
}

#define COMMON_HOOKS                                                                               \
    .arriving = arriving, .arrived = arrived, .completed = completed, .stalled = stalled,          \
    .party_freed = party_freed, .freed = freed

int inspect_attach(phaser_t *root, const phaser_options_t *options)
{
    static const struct observer_hooks watching = {COMMON_HOOKS};
    static const struct observer_hooks timing = {COMMON_HOOKS, .waited = waited};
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
    root->observer = counts ? &timing : &watching;
    return 0;
}
