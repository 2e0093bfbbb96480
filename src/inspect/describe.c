#include "inspect/describe.h"

#include "shared/lock.h"
#include "sys/rcu.h"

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
    else if (end.reason == PHASER_REASON_ABANDONED)
        text_add(text, "a phaser was destroyed with parties that had not arrived");
    else if (end.code)
        text_add(text, "requested with code %d", end.code);
    else
        text_add(text, "requested");
}

static void add_counts(struct text *text, const phaser_t *p, state_t state)
{
    text_phaser(text, p->name, p);
    text_add(text, " [phase = %u parties = %u arrived = %u]", state_phase(state),
             state_parties(state), state_arrived(state));
}

uint32_t describe_phaser(struct text *text, const phaser_t *p)
{
    state_t state = core_state(p);
    add_counts(text, p, state);
    if (p->parent) {
        text_add(text, " under ");
        add_counts(text, p->root, core_state(p->root));
    }
    if (state_terminated(state))
        add_ending(text, p);
    else if (state_closed(core_state(p->root)))
        text_add(text, " advancing");
    return state_phase(state);
}

static void add_party(struct text *text, const struct absentee *absentee)
{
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
}

void describe_absentee(struct text *text, const struct absentee *absentee)
{
    if (absentee->kind == ABSENT_THREAD) {
        text_add(text, "\n  not seen again: ");
    } else {
        text_add(text, "\n  %s: ", absentee->kind == ABSENT_LAGGARD ? "behind" : "not arrived");
        add_party(text, absentee);
        if (absentee->kind == ABSENT_ANONYMOUS)
            return;
        text_add(text, ", ");
    }
    text_add(text, "%sthread %d", absentee->is_new ? "joined by " : "", absentee->thread_id);
    if (absentee->process_id)
        text_add(text, " of process %d", absentee->process_id);
    if (absentee->is_new)
        text_add(text, ", no arrival yet");
    else if (absentee->kind == ABSENT_LAGGARD)
        text_add(text, ", yet to wait for phase %u", absentee->phase);
    else
        text_add(text, ", last phase %u", absentee->phase);
}

void describe_notices(struct text *text, const phaser_t *root)
{
    size_t notices =
        node_stack_count_notices(&root->stacks[0]) + node_stack_count_notices(&root->stacks[1]);
    if (notices > 0)
        text_add(text, "\n  %zu %s pending", notices, plural(notices, "notice", "notices"));
}

static void add_absentee(const struct absentee *absentee, void *text)
{
    describe_absentee(text, absentee);
}

int phaser_describe(const phaser_t *p, char *buffer, size_t size)
{
    if (!p || (!buffer && size > 0))
        return PHASER_INVALID;
    struct text text = {.buffer = buffer, .size = size};
    phaser_t *root = p->root;
    WAITER(waiter, &inside_nothing);
    int result = root->attachment ? segment_lock(waiter, root, NEVER) : 0; /* for the names */
    if (result < 0)
        return result;
    core_lock(root);
    uint32_t phase = describe_phaser(&text, p);
    /* Otherwise the first line has said all that is known. */
    if (root->party_state || !list_empty(&root->children) || root->observation)
        absent_for_each(root, phase, add_absentee, &text);
    core_unlock(root);
    if (root->attachment)
        segment_unlock(root);
    if (node_stack_has_nodes(&root->stacks[0]) || node_stack_has_nodes(&root->stacks[1])) {
        bool section = sys_rcu_read_lock();
        describe_notices(&text, root);
        sys_rcu_read_unlock(section);
    }
    return text.length < INT_MAX ? (int)text.length : INT_MAX;
}
