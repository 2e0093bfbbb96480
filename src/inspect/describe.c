/* The report on a tree: one line for the phaser, and one for each absentee. */
#include "inspect/absent.h"
#include "inspect/text.h"

#include <phaser/inspect.h>

#include <limits.h>

static void add_ending(struct text *text, const phaser_t *p)
{
    phaser_termination_t end;
    phaser_termination(p, &end);
    text_add(text, " terminated: ");
    if (end.reason == PHASER_REASON_NO_PARTIES)
        text_add(text, "no parties left");
    else if (end.reason == PHASER_REASON_CALLBACK)
        text_add(text, "on_advance returned true");
    else if (end.reason == PHASER_REASON_EXCEPTION)
        text_add(text, "a callback threw an exception");
    else if (end.reason == PHASER_REASON_PEER_DIED)
        text_add(text, "process %d died", end.code);
    else if (end.code)
        text_add(text, "requested with code %d", end.code);
    else
        text_add(text, "requested");
}

static void add_counts(struct text *text, const phaser_t *p, state_t state)
{
    text_phaser(text, p->name, p);
    text_add(text, " [phase = %u parties = %u arrived = %u]", state_phase(state),
             state_parties(state), state_parties(state) - state_unarrived(state));
}

static void add_absentee(const struct absentee *absentee, void *context)
{
    struct text *text = context;
    text_add(text, "\n  %s: ", absentee->kind == ABSENT_LAGGARD ? "behind" : "not arrived");
    if (absentee->kind == ABSENT_ANONYMOUS)
        text_add(text, "%u anonymous %s", absentee->count,
                 plural(absentee->count, "party", "parties"));
    else if (*absentee->name)
        text_quote(text, absentee->name);
    else
        text_add(text, "unnamed party");
    if (absentee->phaser->parent) {
        text_add(text, " of ");
        text_phaser(text, absentee->phaser->name, absentee->phaser);
    }
    if (absentee->kind == ABSENT_LAGGARD)
        text_add(text, ", thread %d, yet to wait for phase %u", absentee->thread_id,
                 absentee->phase);
    else if (absentee->kind == ABSENT_HANDLE && absentee->phase == PHASE_MASK)
        text_add(text, ", joined by thread %d, no arrival yet", absentee->thread_id);
    else if (absentee->kind == ABSENT_HANDLE)
        text_add(text, ", thread %d, last phase %u", absentee->thread_id, absentee->phase);
}

int phaser_describe(const phaser_t *p, char *buffer, size_t size)
{
    if (!p || (!buffer && size > 0))
        return PHASER_INVALID;
    struct text text = {.buffer = buffer, .size = size};
    phaser_t *root = p->root;
    core_lock(root);
    state_t state = core_state(p);
    add_counts(&text, p, state);
    if (p->parent) {
        text_add(&text, " under ");
        add_counts(&text, root, core_state(root));
    }
    if (state_terminated(state))
        add_ending(&text, p);
    if (root->company || !list_empty(&root->children))
        absent_for_each(root, state_phase(state), add_absentee, &text);
    core_unlock(root);
    size_t notices = stack_count_notices(&root->stacks[0]) + stack_count_notices(&root->stacks[1]);
    if (notices > 0)
        text_add(&text, "\n  %zu %s pending", notices, plural(notices, "notice", "notices"));
    return text.length < INT_MAX ? (int)text.length : INT_MAX;
}
