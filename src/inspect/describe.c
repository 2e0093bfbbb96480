/* Loads from slots are RELAXED: a report acts on nothing that they publish. */
#include "inspect/describe.h"

#include "core/counts.h"
#include "core/lifetime.h"
#include "inspect/observation.h"
#include "shared/lock.h"
#include "shared/slots.h"
#include "sys/rcu.h"

#include <phaser/inspect.h>

#include <limits.h>

/* The segment's lock keeps names steady, but a report on a stopped holder has to do without. */
#define LOCK_PATIENCE_NS (2000 * MILLISECOND)

struct search {
    const phaser_t *root;
    uint32_t phase;
    void (*function)(const struct absentee *absentee, void *context);
    void *context;
};

/* By liveness token, because process ids can be equal in two PID namespaces. */
static bool is_remote(const phaser_t *root, const struct slot *slot)
{
    uint32_t owner = (uint32_t)sys_load(&shared_slot_of(slot)->lease, RELAXED);
    return owner == OWNER_NONE || owner == OWNER_TO_COME ||
           sys_load(&segment_of(root)->peers[owner - 1].token, RELAXED) !=
               sys_load(&root->attachment->token, RELAXED);
}

static struct absentee absentee_in(const struct search *search, const struct slot *slot)
{
    phaser_t *root = search->root->root;
    struct absentee absentee = {.phaser = slot_phaser(slot, root),
                                .slot = slot,
                                .thread_id = sys_load(&slot->thread_id, RELAXED)};
    /* Without the segment's lock, a shared slot may give a mix of its old name and its new. */
    sanitizer_look_away();
    copy_name(absentee.name, slot_name(slot));
    sanitizer_look_back();
    if (root->attachment) {
        absentee.is_remote = is_remote(root, slot);
        absentee.process_id = slots_process_id(root, slot);
    }
    return absentee;
}

/* The slot of the party that stands for other processes, or NULL. */
static const struct slot *remote_slot(const phaser_t *p)
{
    return p->party_state && p->party_state->remote ? p->party_state->remote->slot : NULL;
}

static bool remote_is_absent(const phaser_t *p, state_t state)
{
    return remote_slot(p) && sys_load(&remote_slot(p)->next_phase, RELAXED) == state_phase(state);
}

bool only_remote_is_absent(const phaser_t *root)
{
    state_t state = core_counts(root);
    return state_unarrived(state) == 1 && remote_is_absent(root, state);
}

static void search_handle(const struct search *search, const struct slot *slot)
{
    /* With a backlog it has done its part, which is about to be delivered. */
    if (!slot_can_signal(slot) || sys_load(&slot->next_phase, RELAXED) != search->phase ||
        sys_load(&slot->backlog, RELAXED) > 0 || slot == remote_slot(search->root))
        return;
    struct absentee absentee = absentee_in(search, slot);
    absentee.kind = ABSENT_HANDLE;
    absentee.phase = phase_before(search->phase);
    absentee.is_new = sys_load(&slot->joined, RELAXED) == search->phase;
    search->function(&absentee, search->context);
}

/* Returns whether there are any. */
static bool search_anonymous(const struct search *search, const phaser_t *p)
{
    state_t state = core_anonymous_counts(p);
    if (state_phase(state) != search->phase || state_unarrived(state) == 0)
        return false;
    struct absentee absentee = {
        .kind = ABSENT_ANONYMOUS, .phaser = p, .count = state_unarrived(state)};
    search->function(&absentee, search->context);
    return true;
}

static void suspect_thread(int thread_id, void *context)
{
    const struct search *search = context;
    struct absentee absentee = {
        .kind = ABSENT_THREAD,
        .phaser = search->root,
        .thread_id = thread_id,
        .phase = phase_before(search->phase),
    };
    search->function(&absentee, search->context);
}

static void search_laggard(const struct search *search, const struct slot *slot)
{
    uint32_t position = sys_load(&slot->position, RELAXED);
    uint32_t lag = position ? phases_between(position - 1, search->phase) : 0;
    if (lag == 0 || lag > PHASE_MASK / 2)
        return;
    struct absentee absentee = absentee_in(search, slot);
    absentee.kind = ABSENT_LAGGARD;
    absentee.phase = position - 1;
    search->function(&absentee, search->context);
}

static void search_slots(const struct search *search,
                         void (*examine)(const struct search *search, const struct slot *slot))
{
    if (search->root->party_state)
        open_list_for_each (link, &table_of(search->root)->slots)
            examine(search, container_of(link, struct slot, in_tree));
}

void absent_for_each(const phaser_t *root, uint32_t phase,
                     void (*function)(const struct absentee *absentee, void *context),
                     void *context)
{
    sys_assert(core_is_locked(root));
    struct search search = {root, phase, function, context};
    search_slots(&search, search_handle);
    bool anonymous = false;
    for (const phaser_t *p = root; p; p = core_walk(root, p))
        anonymous |= search_anonymous(&search, p);
    if (anonymous && root->observation)
        thread_table_last_seen_at(root, phase_before(phase), suspect_thread, &search);
    if (root->max_lead)
        search_slots(&search, search_laggard);
}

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
    bool has_remote = remote_slot(p) != NULL;
    bool remote_arrived = has_remote && !remote_is_absent(p, state) && state_arrived(state) > 0;
    text_add(text, " [phase = %u parties = %u arrived = %u]", state_phase(state),
             state_parties(state) - has_remote, state_arrived(state) - remote_arrived);
}

uint32_t describe_phaser(struct text *text, const phaser_t *p)
{
    state_t state = core_counts(p);
    add_counts(text, p, state);
    if (p->parent) {
        text_add(text, " under ");
        add_counts(text, p->root, core_counts(p->root));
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
    if (!absentee->thread_id) {
        text_add(text, "which has not opened the team yet");
        return;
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

size_t pending_notices(const phaser_t *root)
{
    if (!node_stack_has_nodes(&root->stacks[0]) && !node_stack_has_nodes(&root->stacks[1]))
        return 0;
    bool section = sys_rcu_read_lock();
    size_t notices =
        node_stack_count_notices(&root->stacks[0]) + node_stack_count_notices(&root->stacks[1]);
    sys_rcu_read_unlock(section);
    return notices;
}

void describe_notices(struct text *text, size_t notices)
{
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
    bool steady =
        root->attachment && segment_lock(waiter, root, sys_now_ns() + LOCK_PATIENCE_NS) == 0;
    core_lock(root);
    uint32_t phase = describe_phaser(&text, p);
    /* Otherwise the first line has said all that is known. */
    if (root->party_state || !list_empty(&root->children) || root->observation)
        absent_for_each(root, phase, add_absentee, &text);
    core_unlock(root);
    if (steady)
        segment_unlock(root);
    describe_notices(&text, pending_notices(root));
    return text.length < INT_MAX ? (int)text.length : INT_MAX;
}
