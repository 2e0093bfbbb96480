/* A report needs a snapshot of all blocked threads. If each of N reports took its own, they would
 * cost N squared. So a large snapshot serves every report for a time in proportion to its size.
 *
 * Cycles are only ever sought in a snapshot that has just been taken. A waiter that had to make do
 * with an older one comes back when that expires, so no lasting deadlock is missed. */
#include "inspect/watchdog.h"

#include "inspect/describe.h"
#include "inspect/observation.h"
#include "inspect/places.h"
#include "inspect/report.h"
#include "inspect/snapshot.h"
#include "sys/life.h"
#include "sys/memory.h"
#include "sys/rcu.h"

enum {
    MOST_LINES = 100, /* of each list, so that a huge tree cannot flood a job's log */
    FEW_THREADS = 64  /* with no more blocked, each report has its own snapshot and its own cycle */
};

/* Some fifty times what a thread adds to the cost of a snapshot and its search. */
#define REUSE_NS_PER_THREAD (50 * MICROSECOND)

static struct latest {
    struct sys_lock lock; /* the watchdog's lock, which comes before any tree's */
    struct snapshot snapshot;
    int64_t taken_ns;
    int64_t expires_ns;
    bool is_listed; /* a report has given its threads as "elsewhere" */
} latest;

struct report {
    struct text *text;
    phaser_t *phaser;
    uint32_t phase;
    int64_t waited_ns;
    size_t notices;
    size_t lines;       /* of the list that is being written */
    size_t unexplained; /* anonymous parties, less the threads suspected of being them */
};

static void add_thread_remark(const struct report *report, const struct absentee *absentee)
{
    struct text *text = report->text;
    const struct blocked *blocked = snapshot_find(&latest.snapshot, absentee->thread_id);
    if (!blocked || absentee->is_remote) {
        if (sys_thread_has_exited(absentee->thread_id))
            text_add(text, "; the thread has exited");
        return;
    }
    text_add(text, "; the thread is %s on ", blocked->held_back ? "held by max_lead" : "waiting");
    if (blocked->root == report->phaser->root)
        text_add(text, "this phaser");
    else
        text_phaser(text, blocked->name, blocked->phaser);
}

static void add_absentee(const struct absentee *absentee, void *context)
{
    struct report *report = context;
    if (absentee->kind == ABSENT_ANONYMOUS)
        report->unexplained += absentee->count;
    else if (absentee->kind == ABSENT_THREAD && report->unexplained > 0)
        report->unexplained--;
    if (++report->lines > MOST_LINES)
        return;
    describe_absentee(report->text, absentee);
    if (absentee->thread_id > 0)
        add_thread_remark(report, absentee);
    if (absentee->kind == ABSENT_HANDLE || absentee->kind == ABSENT_THREAD)
        places_add_last_arrival(report->text, &report->phaser->root->observation->records,
                                absentee);
}

static void end_list(struct report *report)
{
    if (report->lines > MOST_LINES)
        text_add(report->text, "\n  and %zu more", report->lines - MOST_LINES);
    report->lines = 0;
}

/* A party that has never arrived has no known thread, but it may well be one of these. */
static void add_other_waits(struct report *report)
{
    if (latest.is_listed) {
        text_add(report->text, "\n  elsewhere: see another report");
        return;
    }
    for (size_t i = 0; i < latest.snapshot.count; i++) {
        const struct blocked *blocked = &latest.snapshot.threads[i];
        if (blocked->root == report->phaser->root || ++report->lines > MOST_LINES)
            continue;
        text_add(report->text, "\n  elsewhere: thread %d is waiting on ", blocked->thread_id);
        text_phaser(report->text, blocked->name, blocked->phaser);
    }
    latest.is_listed = report->lines > 0;
    end_list(report);
}

static void write_report(struct report *report)
{
    sys_assert(sys_lock_is_held(&latest.lock));
    struct text *text = report->text;
    phaser_t *root = report->phaser->root;
    text_add(text, "libphaser: watchdog: thread %d of process %d has waited ", current_thread_id(),
             sys_own_process_id());
    text_duration(text, 0, (uint64_t)report->waited_ns);
    text_add(text, " for phase %u", report->phase);
    report_add_origin(text);
    text_add(text, "\n");

    core_lock(root);
    uint32_t phase = describe_phaser(text, report->phaser->owner);
    absent_for_each(root, phase, add_absentee, report);
    end_list(report);
    places_add_waiters(text, &root->observation->records, phase);
    places_add_divergences(text, &root->observation->records, phase);
    core_unlock(root);
    if (report->unexplained > 0)
        add_other_waits(report);
    describe_notices(text, report->notices);
    text_add(text, "\n");
}

/* Takes a new snapshot, writes `report` if there is one, and then any new cycles. */
static void look_afresh(struct text *text, struct report *report)
{
    sys_assert(sys_lock_is_held(&latest.lock));
    sys_free(latest.snapshot.threads);
    latest.taken_ns = sys_now_ns();
    latest.is_listed = false;
    bool section = sys_rcu_read_lock();
    latest.snapshot = snapshot_take();
    bool is_small = latest.snapshot.count <= FEW_THREADS;
    if (report)
        write_report(report);
    if (report && is_small)
        snapshot_describe_own_cycle(text, &latest.snapshot);
    snapshot_report_new_cycles(text, &latest.snapshot);
    sys_rcu_read_unlock(section);
    if (is_small) {
        sys_free(latest.snapshot.threads);
        latest.snapshot = (struct snapshot){0};
    } else {
        latest.expires_ns = sys_now_ns() + (int64_t)latest.snapshot.count * REUSE_NS_PER_THREAD;
    }
}

/* For a wait that reached the limit at `due_ns`. Returns how soon to come back, or NEVER. */
static int64_t examine_stall(struct report *report, int64_t due_ns)
{
    sys_assert(sys_lock_is_held(&latest.lock));
    struct observation *observation = report->phaser->root->observation;
    /* A signal that max_lead holds is for a phase to come, and stalls in the present one. */
    state_t state = core_root_state(report->phaser);
    uint32_t present = state_phase(state);
    if (state_terminated(state) || phases_between(present, report->phase) > PHASE_MASK / 2)
        return NEVER;
    int64_t now = sys_now_ns();
    bool is_first = observation->reported != phase_mark(present);
    if (is_first) {
        observation->reported = phase_mark(present);
        observation->reported_ns = now;
        report->notices = pending_notices(report->phaser->root);
    } else if (latest.taken_ns > due_ns && latest.taken_ns > observation->reported_ns) {
        return NEVER; /* that search has covered this wait */
    }
    if (now >= latest.expires_ns) {
        look_afresh(report->text, is_first ? report : NULL);
        return NEVER;
    }
    if (is_first)
        write_report(report);
    return latest.expires_ns - now;
}

/* How long this thread has waited for `phase` in all, given the length of its present wait. Its
 * waits add up, so that a loop of short timeouts is caught. */
static int64_t accumulate_wait(phaser_t *root, uint32_t phase, int64_t waited_ns)
{
    struct thread_entry *own = thread_table_own(root);
    if (!own)
        return waited_ns;
    if (own->stalled_in != phase_mark(phase))
        own->waited_ns = own->counted_until_ns = 0;
    own->stalled_in = phase_mark(phase);
    int64_t now = sys_now_ns();
    own->waited_ns += earlier_of(waited_ns, now - own->counted_until_ns);
    own->counted_until_ns = now;
    return own->waited_ns > waited_ns ? own->waited_ns : waited_ns;
}

int64_t watchdog_check(const struct event *event, int64_t limit_ns)
{
    int64_t in_all = accumulate_wait(event->phaser->root, event->phase, event->time_ns);
    if (in_all < limit_ns)
        return time_after(event->time_ns, limit_ns - in_all);
    core_lock(event->phaser);
    bool is_not_ours = only_remote_is_absent(event->phaser->root);
    core_unlock(event->phaser);
    if (is_not_ours)
        return NEVER;
    int64_t due_ns = sys_now_ns() - (in_all - limit_ns);
    GROWING_TEXT(text);
    struct report report = {
        .text = &text, .phaser = event->phaser, .phase = event->phase, .waited_ns = in_all};
    sys_lock(&latest.lock);
    int64_t again_ns = examine_stall(&report, due_ns);
    sys_unlock(&latest.lock);
    report_print(&text); /* outside the lock, since standard error may block */
    return time_after(event->time_ns, again_ns);
}

/* The snapshot is not freed, because a thread that has vanished may have been replacing it. */
static void forget_after_fork(void)
{
    latest = (struct latest){0};
}

void watchdog_start(void)
{
    sys_on_fork(NULL, NULL, forget_after_fork);
}
