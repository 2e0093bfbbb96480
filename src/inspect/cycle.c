/* A breadth-first search, whose queue and paths run through the snapshot. */
#include "inspect/cycle.h"

#include "inspect/absent.h"

#include <string.h>

struct search {
    const struct snapshot *snapshot;
    struct blocked *start;
    struct blocked *at;
    struct blocked *tail;
    struct blocked *closing; /* the thread that is blocked as `start` is */
};

static bool same_need(const struct blocked *a, const struct blocked *b)
{
    return a->phaser->root == b->phaser->root && a->held_back == b->held_back;
}

static bool is_queued(const struct search *search, const struct blocked *blocked)
{
    for (const struct blocked *at = search->start; at; at = at->next_to_search)
        if (same_need(at, blocked))
            return true;
    return false;
}

static void follow(const struct absentee *absentee, void *context)
{
    struct search *search = context;
    if (search->closing || (absentee->kind == ABSENT_LAGGARD) != search->at->held_back)
        return;
    struct blocked *blocked = snapshot_find(search->snapshot, absentee->thread_id);
    if (!blocked || blocked->reached)
        return;
    /* It is usual to join for a thread that is slow to start, and then to wait for it. */
    if (absentee->is_new && same_need(blocked, search->at))
        return;
    blocked->reached = true;
    blocked->needed_by = search->at;
    blocked->guessed = search->at->guessed || absentee->kind != ABSENT_HANDLE || absentee->is_new;
    memcpy(blocked->party, absentee->name, strnlen(absentee->name, PHASER_MAX_NAME));
    if (same_need(blocked, search->start))
        search->closing = blocked;
    else if (!is_queued(search, blocked))
        search->tail = search->tail->next_to_search = blocked;
}

static void write_cycle(struct text *text, struct blocked *closing)
{
    text_add(text, "\n  %s:", closing->guessed ? "possible deadlock" : "deadlock");
    struct blocked *first = closing;
    for (closing->next_to_search = NULL; first->needed_by; first = first->needed_by)
        first->needed_by->next_to_search = first;
    for (const struct blocked *at = first->next_to_search; at; at = at->next_to_search) {
        text_add(text, "\n    ");
        text_phaser(text, at->needed_by->phaser->name, at->needed_by->phaser);
        text_add(text, " needs ");
        if (*at->party) {
            text_quote(text, at->party);
            text_add(text, " on ");
        }
        text_add(text, "thread %d, which waits on ", at->thread_id);
        text_phaser(text, at->phaser->name, at->phaser);
    }
}

void cycle_describe(struct text *text, const struct snapshot *snapshot, phaser_t *p, uint32_t phase)
{
    const struct blocked *own = snapshot_find(snapshot, current_thread_id());
    struct blocked start = {
        .phaser = p->owner,
        .phase = phase,
        .held_back = own && own->phaser->root == p->root && own->held_back,
    };
    struct search search = {.snapshot = snapshot, .start = &start, .tail = &start};
    for (search.at = &start; search.at && !search.closing; search.at = search.at->next_to_search) {
        core_lock(search.at->phaser);
        absent_for_each(search.at->phaser->root, search.at->phase, follow, &search);
        core_unlock(search.at->phaser);
    }
    if (search.closing)
        write_cycle(text, search.closing);
}
