/* Looks inside the library, so that scenarios of its calls need not. */
#include "scenarios/team.h"

#include "core/advance.h"
#include "party/terms.h"
#include "sys/rcu.h"

struct team team;

static phaser_t *children[MOST_MEMBERS];
static int child_count;
static bool starts_with_tiers;
static int64_t done[MOST_ROUNDS][MOST_MEMBERS];

phaser_t *team_add_child(phaser_t *parent, int parties)
{
    phaser_t **child = &children[child_count++];
    always(phaser_create(child, parties, &(phaser_options_t){.parent = parent}) == 0);
    return *child;
}

void team_create_empty(int size, enum shape shape, phaser_options_t options)
{
    starts_with_tiers = runs_tiered() && any_of(2);
    team.size = size;
    team.first_phase = LAST_PHASE;
    always(phaser_create(&team.root, 0, &options) == 0);
    block_init(team.root->block, state_start(LAST_PHASE, 0));
    phaser_t *child = shape == TIERED ? team_add_child(team.root, 0) : team.root;
    for (int member = 0; member < size; member++)
        team.at[member] = member < size - 1 ? child : team.root;
}

void team_reshape(phaser_t *p)
{
    /* As if the phase before had just closed, which it is as good as while nobody has arrived. */
    uint32_t before = phase_before(state_phase(core_state(p)));
    if (phaser_arrived_parties(p) > 0)
        return;
    CALL_ON(waiter, p);
    shape_review(waiter, p->root, before, state_parties(core_state(p->root)));
    if (p->parent)
        shape_review(waiter, p, before, state_parties(core_state(p)));
    if (sys_load(&p->block->flags, RELAXED) & FLAG_RESHAPE)
        shape_change(p, before);
}

int team_tiered_parties(const phaser_t *p)
{
    return tiers_of(p) ? (int)sys_load(&tiers_of(p)->parties, RELAXED) : 0;
}

bool team_is_split(const phaser_t *p)
{
    return sys_load(&p->block->anonymous, RELAXED) & STATE_SPLIT;
}

bool team_uses_terms(const phaser_t *p)
{
    return terms_are_used(p->block);
}

/* The other variant begins with none, and gets them while its threads run. */
static void start_with_tiers(phaser_t *p)
{
    if (!starts_with_tiers)
        return;
    explore_choices(false);
    team_reshape(p);
    if (p->party_state)
        table_of(p)->was_small = true; /* so that the second reduction uses terms */
    explore_choices(true);
}

void team_create(int size, enum shape shape, phaser_options_t options)
{
    team_create_empty(size, shape, options);
    for (int member = 0; member < size; member++)
        always(phaser_register(team.at[member]) == phase_of(0));
    start_with_tiers(team.at[0]);
}

void team_join(int member, phaser_mode_t mode)
{
    always(phaser_join(team.at[member], mode, &team.handle[member]) == phase_of(0));
    if (machine.thread_count == 1)
        start_with_tiers(team.at[member]);
}

void team_start(void (*function)(int member))
{
    for (int member = 0; member < team.size; member++)
        spawn(function, member, (unsigned)member);
}

void team_destroy(void)
{
    join_all();
    always(phaser_destroy(team.root) == 0);
    for (int i = 0; i < child_count; i++)
        always(phaser_destroy(children[i]) == 0);
}

int phase_of(int round)
{
    return (int)(((uint32_t)team.first_phase + (uint32_t)round) & PHASE_MASK);
}

int round_of(int phase)
{
    always(phase >= 0);
    return (int)phases_between((uint32_t)team.first_phase, (uint32_t)phase);
}

void work(int member, int round)
{
    always(round < MOST_ROUNDS);
    done[round][member] = 1;
}

void expect_work(int member, int round)
{
    bool released_early = !done[round][member];
    always(!released_early);
}

void expect_all_work(int round)
{
    for (int member = 0; member < team.size; member++)
        expect_work(member, round);
}

void meet(int member, int round)
{
    work(member, round);
    phaser_party_t *handle = team.handle[member];
    int next = handle ? phaser_next(handle) : phaser_arrive_and_await(team.at[member]);
    always(next == phase_of(round + 1));
    expect_all_work(round);
}

bool never_terminate(int phase, int parties, void *context)
{
    (void)phase, (void)parties, (void)context;
    return false;
}

void meet_once(int member)
{
    meet(member, 0);
}

void meet_twice(int member)
{
    meet(member, 0);
    meet(member, 1);
}

void only_arrive(int member)
{
    work(member, 0);
    always(phaser_arrive(team.at[member]) == phase_of(0));
}

void expect_counts(const phaser_t *p, int registered, int unarrived)
{
    always(phaser_registered_parties(p) == registered && phaser_unarrived_parties(p) == unarrived);
}

void expect_ending(phaser_reason_t reason, int round)
{
    phaser_termination_t end;
    always(phaser_termination(team.root, &end) == 0);
    always(end.reason == reason && end.phase == phase_of(round));
}

size_t count_notices(int round)
{
    bool section = sys_rcu_read_lock();
    size_t count = node_stack_count_notices(&team.root->stacks[phase_of(round) & 1]);
    sys_rcu_read_unlock(section);
    return count;
}

void sweep_notices(int round)
{
    CALL_ON(waiter, team.root);
    node_stack_release(waiter, &team.root->stacks[phase_of(round) & 1], core_predicate(team.root));
}
