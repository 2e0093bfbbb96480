/* Every load here is RELAXED: a report acts on nothing that these words publish. */
#include "inspect/absent.h"

#include "core/lifetime.h"
#include "inspect/regulars.h"

struct search {
    const phaser_t *root;
    uint32_t phase;
    void (*function)(const struct absentee *absentee, void *context);
    void *context;
};

const char *seat_name(const struct seat *seat)
{
    return seat->name.capacity ? buffer_data(&seat->name) : "";
}

static uint32_t phase_before(uint32_t phase)
{
    return (phase - 1) & PHASE_MASK;
}

static struct absentee absentee_in(const struct seat *seat, const phaser_t *p)
{
    return (struct absentee){
        .phaser = p,
        .name = seat_name(seat),
        .count = 1,
        .thread_id = sys_load(&seat->thread_id, RELAXED),
        .process_id = sys_load(&seat->process_id, RELAXED),
    };
}

/* Returns how many of the unarrived parties of `p` are seats. */
static unsigned search_seats(const struct search *search, const phaser_t *p)
{
    unsigned due = 0;
    if (!p->company)
        return due;
    list_for_each (link, &roster_of(p)->members) {
        if (!container_of(link, struct member, link)->is_seat)
            continue;
        const struct seat *seat = container_of(link, struct seat, member.link);
        if (sys_load(&seat->due, RELAXED) != search->phase)
            continue;
        due++;
        if (seat->left || sys_load(&seat->backlog, RELAXED) > 0)
            continue; /* it has done its part, which is about to be delivered */
        struct absentee absentee = absentee_in(seat, p);
        absentee.kind = ABSENT_HANDLE;
        absentee.phase = phase_before(search->phase);
        absentee.is_new = seat->joined == search->phase;
        search->function(&absentee, search->context);
    }
    return due;
}

/* Anonymous parties are what is left of the unarrived, after seats and children. Returns whether
 * there are any. */
static bool search_phaser(const struct search *search, const phaser_t *p)
{
    unsigned others = search_seats(search, p);
    if (!(sys_load(&p->block->duties, RELAXED) & HAD_ANONYMOUS))
        return false;
    list_for_each (link, &p->children)
        others += state_unarrived(core_state(container_of(link, phaser_t, sibling))) > 0;
    state_t state = core_state(p);
    if (state_phase(state) != search->phase || state_unarrived(state) <= others)
        return false;
    struct absentee absentee = {
        .kind = ABSENT_ANONYMOUS,
        .phaser = p,
        .name = "",
        .count = state_unarrived(state) - others,
    };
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

static void search_laggards(const struct search *search)
{
    const phaser_t *root = search->root;
    if (!root->max_lead || !root->company)
        return;
    list_for_each (link, &roster_of(root)->waiters) {
        const struct seat *seat = container_of(link, struct seat, waiting);
        struct absentee absentee = absentee_in(seat, seat_phaser(seat, root->root));
        absentee.kind = ABSENT_LAGGARD;
        absentee.phase = sys_load(&seat->position, RELAXED);
        uint32_t lag = phases_between(absentee.phase, search->phase);
        if (lag > 0 && lag <= PHASE_MASK / 2)
            search->function(&absentee, search->context);
    }
}

void absent_for_each(const phaser_t *root, uint32_t phase,
                     void (*function)(const struct absentee *absentee, void *context),
                     void *context)
{
    struct search search = {root, phase, function, context};
    bool anonymous = search_phaser(&search, root);
    for (const phaser_t *p = core_walk(root, root); p; p = core_walk(root, p))
        anonymous |= search_phaser(&search, p);
    if (anonymous && root->observation)
        regulars_last_seen_at(root, phase_before(phase), suspect_thread, &search);
    search_laggards(&search);
}
