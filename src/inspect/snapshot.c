#include "inspect/snapshot.h"

#include "inspect/describe.h"
#include "inspect/observation.h"
#include "inspect/report.h"
#include "sys/life.h"
#include "sys/memory.h"

#include <stdlib.h>

enum { LATECOMERS = 16 }; /* room for threads that block between the count and the copy */

static bool count_waiter(const struct waiter *waiter, struct callers *inside, void *count)
{
    (void)waiter, (void)inside;
    ++*(size_t *)count;
    return true;
}

static bool copy_waiter(const struct waiter *waiter, struct callers *inside, void *context)
{
    struct snapshot *snapshot = context;
    int thread_id = waiter_thread(waiter);
    uint32_t blocked_on = waiter_blocked_on(waiter, inside);
    if (inside == &inside_nothing || blocked_on == BLOCKED_ON_NOTHING || !thread_id ||
        thread_id != waiter_thread(waiter))
        return true;
    const phaser_t *p = container_of(inside, phaser_t, callers);
    core_lock(p); /* a shared phaser may be detaching */
    state_t state = core_root_state(p);
    core_unlock(p);
    bool held_back = blocked_on == BLOCKED_ON_MAX_LEAD;
    if (state_terminated(state) || (!held_back && blocked_on != phase_mark(state_phase(state))))
        return true;
    struct blocked *blocked = &snapshot->threads[snapshot->count++];
    *blocked = (struct blocked){.thread_id = thread_id,
                                .phaser = p,
                                .root = p->root,
                                .phase = state_phase(state),
                                .held_back = held_back};
    copy_name(blocked->name, p->name);
    return snapshot->count < snapshot->room;
}

static int compare_stalls(const void *first, const void *second)
{
    const struct blocked *a = first;
    const struct blocked *b = second;
    if (a->root != b->root)
        return (uintptr_t)a->root < (uintptr_t)b->root ? -1 : 1;
    return a->phase != b->phase ? (int)a->phase - (int)b->phase : a->held_back - b->held_back;
}

static int compare_ids(const void *first, const void *second)
{
    return ((const struct blocked *)first)->thread_id - ((const struct blocked *)second)->thread_id;
}

struct snapshot snapshot_take(void)
{
    struct snapshot snapshot = {.room = LATECOMERS};
    waiters_for_each(UINT64_MAX, count_waiter, &snapshot.room);
    struct blocked *threads = sys_alloc(snapshot.room * sizeof *threads, _Alignof(struct blocked));
    if (!threads)
        return snapshot;
    snapshot.threads = threads;
    waiters_for_each(UINT64_MAX, copy_waiter, &snapshot);
    qsort(threads, snapshot.count, sizeof *threads, compare_stalls);
    for (size_t i = 1; i < snapshot.count; i++)
        threads[i].stall = compare_stalls(&threads[i - 1], &threads[i]) ? i : threads[i - 1].stall;
    qsort(threads, snapshot.count, sizeof *threads, compare_ids);
    return snapshot;
}

const struct blocked *snapshot_find(const struct snapshot *snapshot, int thread_id)
{
    struct blocked key = {.thread_id = thread_id};
    return snapshot->count
               ? bsearch(&key, snapshot->threads, snapshot->count, sizeof key, compare_ids)
               : NULL;
}

/* Cycles are found by a depth-first search, whose path is linked through the nodes so that it needs
 * no deep stack. */

/* An edge: a party that has not arrived, and whose thread is blocked. */
struct need {
    struct need *next;
    const struct blocked *thread;
    bool is_guess;
    char party[PHASER_MAX_NAME + 1];
};

/* A node: one phase of one tree, or its max_lead. */
struct stall {
    enum { UNSEEN, ON_PATH, FINISHED } state;
    const struct blocked *waiter; /* the thread by which the search came to it */
    struct stall *previous;       /* on the path */
    struct need *needs;           /* those still to try; the path goes on through the first */
};

struct search {
    struct text *text;
    const struct snapshot *snapshot;
    bool wants_new; /* any new cycle among reported phases; else one through the start */
    struct stall *stalls;
    struct stall *at;      /* the end of the path */
    struct need **to_fill; /* the end of its needs, while they are listed */
};

static struct stall *next_on_path(const struct search *search, const struct stall *stall)
{
    return &search->stalls[stall->needs->thread->stall];
}

static void add_need(const struct absentee *absentee, void *context)
{
    struct search *search = context;
    const struct blocked *waiter = search->at->waiter;
    const struct blocked *thread = snapshot_find(search->snapshot, absentee->thread_id);
    if (!thread || absentee->is_remote || (absentee->kind == ABSENT_LAGGARD) != waiter->held_back)
        return;
    /* It is usual to join for a thread that is slow to start, and then to wait for it. */
    if (absentee->is_new && thread->stall == waiter->stall)
        return;
    struct need *need = sys_new(struct need);
    if (!need)
        return;
    need->thread = thread;
    /* A progress hook may switch to a fiber that arrives. */
    need->is_guess =
        absentee->kind != ABSENT_HANDLE || absentee->is_new || thread->phaser->config.progress;
    copy_name(need->party, absentee->name);
    *search->to_fill = need;
    search->to_fill = &need->next;
}

static void drop_need(struct stall *stall)
{
    struct need *first = stall->needs;
    stall->needs = first->next;
    sys_free(first);
}

/* Extends the path to what `waiter` waits for. */
static void enter(struct search *search, const struct blocked *waiter)
{
    struct stall *stall = &search->stalls[waiter->stall];
    *stall = (struct stall){.state = ON_PATH, .waiter = waiter, .previous = search->at};
    search->at = stall;
    search->to_fill = &stall->needs;
    core_lock(waiter->root);
    const struct observation *observation = waiter->root->observation;
    uint32_t mark = phase_mark(waiter->phase);
    if (observation && state_holds(core_root_state(waiter->root), waiter->phase) &&
        (!search->wants_new || (observation->reported == mark && observation->in_cycle != mark)))
        absent_for_each(waiter->root, waiter->phase, add_need, search);
    core_unlock(waiter->root);
}

static void write_step(struct text *text, const struct stall *stall)
{
    const struct need *need = stall->needs;
    text_add(text, "    ");
    text_phaser(text, stall->waiter->name, stall->waiter->phaser);
    text_add(text, " needs ");
    if (*need->party) {
        text_quote(text, need->party);
        text_add(text, " on ");
    }
    text_add(text, "thread %d, which waits on ", need->thread->thread_id);
    text_phaser(text, need->thread->name, need->thread->phaser);
    text_add(text, "\n");
}

static void mark_in_cycle(const struct blocked *waiter)
{
    core_lock(waiter->root);
    if (waiter->root->observation)
        waiter->root->observation->in_cycle = phase_mark(waiter->phase);
    core_unlock(waiter->root);
}

/* The path has come back to `first`. Its nodes from there on lose their edges, so that the search
 * backs out of them and prints none twice. */
static void write_cycle(struct search *search, struct stall *first)
{
    bool is_guess = false;
    for (const struct stall *at = search->at; at != first->previous; at = at->previous)
        is_guess |= at->needs->is_guess;
    if (search->wants_new) {
        text_add(search->text, "libphaser: watchdog: threads of process %d wait in a cycle",
                 sys_own_process_id());
        report_add_origin(search->text);
        text_add(search->text, "\n");
    }
    text_add(search->text, "  %s:\n", is_guess ? "possible deadlock" : "deadlock");
    for (struct stall *at = first, *next; at->needs; at = next) {
        next = next_on_path(search, at);
        write_step(search->text, at);
        mark_in_cycle(at->waiter);
        while (at->needs)
            drop_need(at);
    }
}

static void search_from(struct search *search, const struct blocked *start)
{
    enter(search, start);
    for (struct stall *at; (at = search->at);) {
        struct stall *next = at->needs ? next_on_path(search, at) : NULL;
        if (!next) {
            at->state = FINISHED;
            search->at = at->previous;
        } else if (next->state == UNSEEN) {
            enter(search, at->needs->thread);
        } else if (next->state == ON_PATH && (search->wants_new || next->waiter == start)) {
            write_cycle(search, next);
        } else {
            drop_need(at);
        }
    }
}

static void search_from_each(struct search search, const struct blocked *starts, size_t count)
{
    search.stalls =
        sys_alloc(search.snapshot->room * sizeof *search.stalls, _Alignof(struct stall));
    for (size_t i = 0; search.stalls && i < count; i++)
        if (search.stalls[starts[i].stall].state == UNSEEN)
            search_from(&search, &starts[i]);
    sys_free(search.stalls);
}

void snapshot_describe_own_cycle(struct text *text, const struct snapshot *snapshot)
{
    const struct blocked *own = snapshot_find(snapshot, current_thread_id());
    if (own)
        search_from_each((struct search){.text = text, .snapshot = snapshot}, own, 1);
}

void snapshot_report_new_cycles(struct text *text, const struct snapshot *snapshot)
{
    search_from_each((struct search){.text = text, .snapshot = snapshot, .wants_new = true},
                     snapshot->threads, snapshot->count);
}
