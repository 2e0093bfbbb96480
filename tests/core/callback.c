/* on_advance: when it runs, what it decides, and what it may call. */
#include "core/fixture.h"

struct scene {
    phaser_t *root;
    phaser_t *child;
    phaser_t *empty_child;
    void (*action)(struct scene *scene, int phase); /* run by on_advance */
    struct call *call;
    int calls;
    int phase;
    int parties;
};

static bool act(int phase, int parties, void *context)
{
    struct scene *scene = context;
    scene->calls++;
    scene->phase = phase;
    scene->parties = parties;
    if (scene->action)
        scene->action(scene, phase);
    return false;
}

/* Runs `action` in the advance of a tree in which the root and a child have one party each. */
static void advance_with(struct scene *scene, void (*action)(struct scene *, int), bool child_last)
{
    *scene = (struct scene){.action = action};
    scene->root = NEW_PHASER(1, .on_advance = act, .context = scene);
    scene->child = new_child(scene->root, 1);
    scene->empty_child = new_child(scene->root, 0);
    ck_assert_int_eq(phaser_arrive(child_last ? scene->root : scene->child), 0);
    ck_assert_int_eq(phaser_arrive(child_last ? scene->child : scene->root), 0);
    ck_assert_int_eq(scene->calls, 1);
}

static void clear(struct scene *scene)
{
    destroy(scene->empty_child);
    destroy(scene->child);
    destroy(scene->root);
}

START_TEST(the_last_arrival_reports_the_phase_and_the_parties_left)
{
    struct scene scene = {0};
    phaser_t *p = NEW_PHASER(3, .on_advance = act, .context = &scene);
    ck_assert_int_eq(phaser_bulk_arrive(p, 2), 0);
    ck_assert_int_eq(scene.calls, 0);
    ck_assert_int_eq(phaser_arrive_and_await(p), 1);
    ck_assert(scene.calls == 1 && scene.phase == 0 && scene.parties == 3);
    ck_assert_int_eq(phaser_bulk_arrive(p, 2), 1);
    ck_assert_int_eq(phaser_arrive_and_deregister(p), 1);
    ck_assert(scene.calls == 2 && scene.phase == 1 && scene.parties == 2);
    destroy(p);
}

START_TEST(a_callback_can_keep_a_deserted_phaser_alive)
{
    struct scene scene = {0};
    phaser_t *p = NEW_PHASER(1, .on_advance = act, .context = &scene);
    ck_assert_int_eq(phaser_arrive_and_deregister(p), 0);
    ck_assert(scene.calls == 1 && scene.parties == 0);
    ASSERT_COUNTS(p, 1, 0, 0);
    ck_assert_int_eq(phaser_register(p), 1);
    ck_assert_int_eq(phaser_arrive_and_await(p), 2);
    destroy(p);
}

static void try_calls_that_cannot_finish(struct scene *scene, int phase)
{
    phaser_t *all[] = {scene->root, scene->child, scene->empty_child};
    phaser_cancel_t *token = new_token();
    for (int i = 0; i < COUNT_OF(all); i++) {
        phaser_t *p = all[i];
        phaser_t *made = NULL;
        phaser_party_t *party = NULL;
        ck_assert_int_eq(phaser_register(p), PHASER_DEADLOCK);
        ck_assert_int_eq(phaser_bulk_register(p, 5), PHASER_DEADLOCK);
        ck_assert_int_eq(phaser_create(&made, 1, &(phaser_options_t){.parent = p}),
                         PHASER_DEADLOCK);
        ck_assert_int_eq(phaser_join(p, PHASER_SIGNAL_WAIT, &party), PHASER_DEADLOCK);
        ck_assert(!made && !party);
        ck_assert_int_eq(phaser_await(p, phase), PHASER_DEADLOCK);
        ck_assert_int_eq(phaser_await_until(p, phase, NULL, token), PHASER_DEADLOCK);
        ck_assert_int_eq(phaser_arrive(p), PHASER_NOT_REGISTERED);
        ck_assert_int_eq(phaser_arrive_and_await(p), PHASER_NOT_REGISTERED);
    }
    ck_assert_int_eq(phaser_destroy(scene->root), PHASER_DEADLOCK);
    ck_assert_int_eq(phaser_cancel_destroy(token), 0);
}

/* _i is whether the child arrives last. */
START_TEST(calls_that_could_never_return_are_refused_and_change_nothing)
{
    struct scene scene;
    advance_with(&scene, try_calls_that_cannot_finish, _i);
    ASSERT_COUNTS(scene.root, 1, 2, 2);
    ASSERT_COUNTS(scene.child, 1, 1, 1);
    ASSERT_COUNTS(scene.empty_child, 1, 0, 0);
    clear(&scene);
}

static void make_harmless_calls(struct scene *scene, int phase)
{
    ASSERT_COUNTS(scene->root, phase, 2, 0);
    ASSERT_COUNTS(scene->child, phase, 1, 0);
    ck_assert_int_eq(phaser_bulk_register(scene->root, 0), phase);
    ck_assert_int_eq(phaser_await(scene->root, phase + 5), phase);
    ck_assert_int_eq(phaser_await_for(scene->root, phase, 0, NULL), PHASER_TIMED_OUT);
    ck_assert_int_eq(phaser_await_for(scene->root, phase, ONE_MILLISECOND, NULL), PHASER_TIMED_OUT);
    destroy(new_child(scene->root, 0));
}

START_TEST(the_callback_may_ask_and_wait_with_a_deadline)
{
    struct scene scene;
    advance_with(&scene, make_harmless_calls, false);
    clear(&scene);
}

static int arrive_for_a_sleeper(phaser_t *p)
{
    wait_for_sleeper(p, 0);
    return phaser_arrive(p);
}

static void meet_on_another_phaser(struct scene *scene, int phase)
{
    phaser_t *other = new_root(2);
    scene->call = start_call(arrive_for_a_sleeper, other);
    ck_assert_int_eq(phaser_arrive_and_await(other), 1);
    destroy(other);
    ck_assert_int_eq(finish_call(scene->call), 0);
    ck_assert_int_eq(phaser_await(scene->root, phase), PHASER_DEADLOCK);
}

START_TEST(the_callback_may_block_on_another_phaser)
{
    struct scene scene;
    advance_with(&scene, meet_on_another_phaser, false);
    clear(&scene);
}

static void await_the_outer_phaser(struct scene *scene, int phase)
{
    ck_assert_int_eq(phaser_await(scene->root, phase), PHASER_DEADLOCK);
}

static void advance_an_inner_phaser(struct scene *scene, int phase)
{
    struct scene inner = {.root = scene->root, .action = await_the_outer_phaser};
    phaser_t *p = NEW_PHASER(1, .on_advance = act, .context = &inner);
    ck_assert_int_eq(phaser_arrive(p), phase);
    ck_assert_int_eq(inner.calls, 1);
    destroy(p);
}

START_TEST(a_deadlock_is_seen_through_a_nested_callback)
{
    struct scene scene;
    advance_with(&scene, advance_an_inner_phaser, false);
    clear(&scene);
}

static void register_from_another_thread(struct scene *scene, int phase)
{
    scene->call = start_call(phaser_register, scene->empty_child);
    wait_for_sleeper(scene->root, phase);
}

START_TEST(a_registration_during_the_advance_joins_the_next_phase)
{
    struct scene scene;
    advance_with(&scene, register_from_another_thread, false);
    ck_assert_int_eq(finish_call(scene.call), 1);
    ASSERT_COUNTS(scene.root, 1, 3, 3);
    clear(&scene);
}

static void terminate_with_7(struct scene *scene, int phase)
{
    register_from_another_thread(scene, phase);
    ck_assert_int_eq(phaser_terminate_with(scene->child, 7), 0);
}

START_TEST(terminating_inside_the_callback_leaves_its_phase_incomplete)
{
    struct scene scene;
    advance_with(&scene, terminate_with_7, false);
    ck_assert_int_eq(finish_call(scene.call), PHASER_TERMINATED);
    ASSERT_ENDED(scene.root, PHASER_REASON_REQUESTED, 0);
    ck_assert_int_eq(termination_of(scene.root).code, 7);
    ck_assert_int_eq(phaser_await(scene.root, 0), PHASER_TERMINATED);
    clear(&scene);
}

enum { TEAM = 4, ROUNDS = 300 };

struct ledger {
    phaser_t *phaser;
    int entries[TEAM];
    int total;
};

static bool add_up(int phase, int parties, void *context)
{
    (void)phase;
    struct ledger *ledger = context;
    ledger->total = 0;
    for (int i = 0; i < parties; i++)
        ledger->total += ledger->entries[i];
    return false;
}

static void enter_then_read_total(int index, void *context)
{
    struct ledger *ledger = context;
    for (int round = 1; round <= ROUNDS; round++) {
        ledger->entries[index] = round;
        REQUIRE(phaser_arrive_and_await(ledger->phaser) == round);
        REQUIRE(ledger->total == TEAM * round);
    }
}

START_TEST(the_callback_runs_after_all_arrivals_and_before_any_release)
{
    struct ledger ledger = {0};
    ledger.phaser = NEW_PHASER(TEAM, .on_advance = add_up, .context = &ledger);
    run_team(TEAM, enter_then_read_total, &ledger);
    destroy(ledger.phaser);
}

void add_tests(TCase *tests)
{
    tcase_add_test(tests, the_last_arrival_reports_the_phase_and_the_parties_left);
    tcase_add_test(tests, a_callback_can_keep_a_deserted_phaser_alive);
    tcase_add_loop_test(tests, calls_that_could_never_return_are_refused_and_change_nothing, 0, 2);
    tcase_add_test(tests, the_callback_may_ask_and_wait_with_a_deadline);
    tcase_add_test(tests, the_callback_may_block_on_another_phaser);
    tcase_add_test(tests, a_deadlock_is_seen_through_a_nested_callback);
    tcase_add_test(tests, a_registration_during_the_advance_joins_the_next_phase);
    tcase_add_test(tests, terminating_inside_the_callback_leaves_its_phase_incomplete);
    tcase_add_test(tests, the_callback_runs_after_all_arrivals_and_before_any_release);
}
