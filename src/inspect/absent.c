/* Every load here is RELAXED: a report acts on nothing that these words publish. */
#include "inspect/absent.h"

#include "core/lifetime.h"
#include "inspect/thread_table.h"
#include "shared/slots.h"

struct search {
    const phaser_t *root;
    uint32_t phase;
    void (*function)(const struct absentee *absentee, void *context);
    void *context;
};

static struct absentee absentee_in(const struct search *search, const struct slot *slot)
{
    phaser_t *root = search->root->root;
    return (struct absentee){
        .phaser = slot_phaser(slot, root),
        .name = slot_name(slot),
        .count = 1,
        .thread_id = sys_load(&slot->thread_id, RELAXED),
        .process_id = root->attachment ? slots_process_id(root, slot) : 0,
    };
}

static void search_handle(const struct search *search, const struct slot *slot)
{
    /* With a backlog it has done its part, which is about to be delivered. */
    if (!slot_can_signal(slot) || sys_load(&slot->next_phase, RELAXED) != search->phase ||
        sys_load(&slot->backlog, RELAXED) > 0)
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
    state_t state = core_anonymous_state(p);
    if (state_phase(state) != search->phase || state_unarrived(state) == 0)
        return false;
    struct absentee absentee = {
        .kind = ABSENT_ANONYMOUS, .phaser = p, .name = "", .count = state_unarrived(state)};
    search->function(&absentee, search->context);
    return true;
}

static void suspect_thread(int thread_id, void *context)
{
    const struct search *search = context;
    struct absentee absentee = {
        .kind = ABSENT_THREAD,
        .phaser = search->root,
        .name = "",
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
