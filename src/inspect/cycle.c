/* A depth-first search. Its path is linked through the nodes, so that it needs no deep stack. */
#include "inspect/cycle.h"

#include "inspect/describe.h"
#include "inspect/observation.h"
#include "sys/life.h"
#include "sys/memory.h"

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
    if (search->wants_new)
        text_add(search->text, "libphaser: watchdog: threads of process %d wait in a cycle\n",
                 sys_own_process_id());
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

void cycle_describe_own(struct text *text, const struct snapshot *snapshot)
{
    const struct blocked *own = snapshot_find(snapshot, current_thread_id());
    if (own)
        search_from_each((struct search){.text = text, .snapshot = snapshot}, own, 1);
}

void cycle_report_new(struct text *text, const struct snapshot *snapshot)
{
    search_from_each((struct search){.text = text, .snapshot = snapshot, .wants_new = true},
                     snapshot->threads, snapshot->count);
}
