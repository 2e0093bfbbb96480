/* Wait policies, spin budgets and progress hooks. */
#include "core/fixture.h"

static void wait_briefly(phaser_t *p)
{
    ck_assert_int_eq(phaser_await_for(p, 0, 10 * ONE_MILLISECOND, NULL), PHASER_TIMED_OUT);
}

START_TEST(an_active_wait_does_not_sleep_within_its_budget)
{
    phaser_t *p = NEW_PHASER(1, .wait_policy = PHASER_POLICY_ACTIVE);
    wait_briefly(p);
    ck_assert(!has_slept(p, 0));
    destroy(p);
}

static const phaser_options_t sleepy[] = {
    {.wait_policy = PHASER_POLICY_ADAPTIVE},
    {.wait_policy = PHASER_POLICY_ACTIVE, .spin_ns = 1000},
    {.wait_policy = PHASER_POLICY_PASSIVE, .spin_ns = ONE_HOUR},
};

START_TEST(a_wait_sleeps_once_its_policy_allows_no_more_spinning)
{
    phaser_t *p = new_phaser(1, &sleepy[_i]);
    struct call *waiter = start_await(p, 0, NULL);
    wait_for_sleeper(p, 0);
    ck_assert_int_eq(phaser_arrive(p), 0);
    ck_assert_int_eq(finish_call(waiter), 1);
    destroy(p);
}

START_TEST(a_child_takes_what_it_does_not_set_from_its_parent)
{
    phaser_t *root = NEW_PHASER(0, .wait_policy = PHASER_POLICY_ACTIVE, .spin_ns = 7);
    phaser_t *child = NEW_PHASER(0, .parent = root, .spin_ns = 9);
    phaser_t *leaf = NEW_PHASER(0, .parent = child, .wait_policy = PHASER_POLICY_PASSIVE);
    ck_assert(policy_of(child) == PHASER_POLICY_ACTIVE && spin_of(child) == 9);
    ck_assert(policy_of(leaf) == PHASER_POLICY_PASSIVE && spin_of(leaf) == 9);
    destroy(leaf);
    destroy(child);
    destroy(root);
}

enum { TEAM = 8, ROUNDS = 200 };

static void meet(int index, void *context)
{
    phaser_t **phasers = context;
    for (int round = 0; round < ROUNDS; round++)
        REQUIRE(phaser_arrive_and_await(phasers[index]) == round + 1);
}

/* _i is the policy, or past the last, a different one for each child. */
START_TEST(every_policy_keeps_a_large_team_in_step)
{
    phaser_t *root = new_root(0);
    phaser_t *children[TEAM];
    for (int i = 0; i < TEAM; i++) {
        int policy = _i > PHASER_POLICY_PASSIVE ? i % _i : _i;
        children[i] = NEW_PHASER(1, .parent = root, .wait_policy = (phaser_wait_policy_t)policy,
                                 .spin_ns = policy == PHASER_POLICY_ACTIVE ? 100000 : 0);
    }
    run_team(TEAM, meet, children);
    for (int i = 0; i < TEAM; i++)
        destroy(children[i]);
    destroy(root);
}

struct engine {
    phaser_t *phaser;
    int turns;
    int turns_needed;
    bool reports_work;
};

/* Stands for a message from a peer, which comes only while the waiter drives the library. */
static bool turn(void *context)
{
    struct engine *engine = context;
    if (++engine->turns == engine->turns_needed) {
        ck_assert_int_eq(phaser_destroy(engine->phaser), PHASER_DEADLOCK);
        ck_assert_int_eq(phaser_arrive(engine->phaser), 0);
    }
    return engine->reports_work;
}

/* _i is twice the policy, plus whether the hook reports work. */
START_TEST(a_waiter_keeps_calling_the_progress_hook_that_it_depends_on)
{
    struct engine engine = {.turns_needed = 30, .reports_work = _i % 2};
    phaser_t *root = NEW_PHASER(0, .progress = turn, .context = &engine,
                                .wait_policy = (phaser_wait_policy_t)(_i / 2));
    engine.phaser = new_child(root, 2);
    ck_assert_int_eq(phaser_arrive_and_await(engine.phaser), 1);
    ck_assert_int_eq(engine.turns, engine.turns_needed);
    destroy(engine.phaser);
    destroy(root);
}

START_TEST(a_hook_that_always_finds_work_does_not_stretch_a_deadline)
{
    struct engine engine = {.reports_work = true};
    engine.phaser = NEW_PHASER(1, .progress = turn, .context = &engine);
    wait_briefly(engine.phaser);
    ck_assert_int_gt(engine.turns, 0);
    destroy(engine.phaser);
}

void add_tests(TCase *tests)
{
    tcase_add_test(tests, an_active_wait_does_not_sleep_within_its_budget);
    tcase_add_loop_test(tests, a_wait_sleeps_once_its_policy_allows_no_more_spinning, 0,
                        COUNT_OF(sleepy));
    tcase_add_test(tests, a_child_takes_what_it_does_not_set_from_its_parent);
    tcase_add_loop_test(tests, every_policy_keeps_a_large_team_in_step, 0,
                        PHASER_POLICY_PASSIVE + 2);
    tcase_add_loop_test(tests, a_waiter_keeps_calling_the_progress_hook_that_it_depends_on, 0,
                        2 * (PHASER_POLICY_PASSIVE + 1));
    tcase_add_test(tests, a_hook_that_always_finds_work_does_not_stretch_a_deadline);
}
