#include "inspect/watchdog.h"

#include "inspect/cycle.h"
#include "inspect/describe.h"
#include "inspect/thread_table.h"
#include "sys/life.h"

enum { MOST_LINES = 100 }; /* of each kind, so that a huge tree cannot flood a job's log */

struct report {
    phaser_t *phaser;
    uint32_t phase;
    int64_t waited_ns;

    /* While it is being written. */
    struct text *text;
    struct snapshot snapshot;
    size_t lines;
    size_t unexplained; /* anonymous parties, less the threads suspected of being them */
};

static void add_fate(const struct report *report, int thread_id)
{
    struct text *text = report->text;
    const struct blocked *blocked = snapshot_find(&report->snapshot, thread_id);
    if (!blocked) {
        if (sys_thread_has_exited(thread_id))
            text_add(text, "; the thread has exited");
        return;
    }
    text_add(text, "; the thread is %s on ", blocked->held_back ? "held by max_lead" : "waiting");
    if (blocked->phaser->root == report->phaser->root)
        text_add(text, "this phaser");
    else
        text_phaser(text, blocked->phaser->name, blocked->phaser);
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
        add_fate(report, absentee->thread_id);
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
    for (size_t i = 0; i < report->snapshot.count; i++) {
        const struct blocked *blocked = &report->snapshot.threads[i];
        if (blocked->phaser->root == report->phaser->root || ++report->lines > MOST_LINES)
            continue;
        text_add(report->text, "\n  elsewhere: thread %d is waiting on ", blocked->thread_id);
        text_phaser(report->text, blocked->phaser->name, blocked->phaser);
    }
    end_list(report);
}

static void write_report(struct text *text, void *context)
{
    struct report report = *(const struct report *)context;
    phaser_t *root = report.phaser->root;
    report.text = text;
    report.snapshot = snapshot_take();
    text_add(text, "libphaser: watchdog: thread %d of process %d has waited ", current_thread_id(),
             sys_own_process_id());
    text_duration(text, 0, (uint64_t)report.waited_ns);
    text_add(text, " for phase %u\n", report.phase);

    core_lock(root);
    uint32_t phase = describe_phaser(text, report.phaser->owner);
    absent_for_each(root, phase, add_absentee, &report);
    core_unlock(root);
    end_list(&report);
    if (report.unexplained > 0)
        add_other_waits(&report);
    describe_notices(text, root);
    cycle_describe(text, &report.snapshot, report.phaser, phase);
    text_add(text, "\n");
    snapshot_release(&report.snapshot);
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

int64_t watchdog_check(phaser_t *p, uint32_t phase, int64_t waited_ns, int64_t limit_ns)
{
    struct observation *observation = p->root->observation;
    int64_t in_all = accumulate_wait(p->root, phase, waited_ns);
    if (in_all < limit_ns)
        return waited_ns + limit_ns - in_all;

    /* ACQUIRE keeps this before the state's load, so that a slow thread cannot put an old phase
     * back. A signal that max_lead holds is for a phase to come, and stalls in the present one. */
    uint32_t reported = sys_load(&observation->reported, ACQUIRE);
    state_t state = core_state(p->root);
    uint32_t present = phase_mark(state_phase(state));
    bool over =
        state_terminated(state) || phases_between(state_phase(state), phase) > PHASE_MASK / 2;
    if (!over && reported != present &&
        sys_cas(&observation->reported, &reported, present, RELEASE, RELAXED))
        text_print(write_report,
                   &(struct report){.phaser = p, .phase = phase, .waited_ns = in_all});
    return NEVER;
}
