/* Trees of phasers with anonymous parties. */
#include "core/fixture.h"

START_TEST(a_child_is_one_party_of_its_parent_while_it_has_any)
{
    phaser_t *root = new_root(1);
    phaser_t *child = new_child(root, 0);
    ASSERT_COUNTS(root, 0, 1, 1);
    ck_assert_int_eq(phaser_bulk_register(child, 2), 0);
    ck_assert_int_eq(phaser_register(child), 0);
    ASSERT_COUNTS(root, 0, 2, 2);
    for (int left = 2; left >= 0; left--) {
        ck_assert_int_eq(phaser_arrive_and_deregister(child), 0);
        ASSERT_COUNTS(child, 0, left, left);
        ck_assert_int_eq(phaser_registered_parties(root), left ? 2 : 1);
    }
    ck_assert_int_eq(phaser_register(child), 0); /* at once: an emptied child is not closed */
    ASSERT_COUNTS(root, 0, 2, 2);
    destroy(child);
    destroy(root);
}

START_TEST(a_child_arrives_when_all_its_parties_have)
{
    phaser_t *root = new_root(1);
    phaser_t *child = new_child(root, 2);
    ck_assert_int_eq(phaser_arrive(child), 0);
    ASSERT_COUNTS(root, 0, 2, 2);
    ck_assert_int_eq(phaser_arrive(child), 0);
    ck_assert_int_eq(phaser_arrive(child), PHASER_NOT_REGISTERED);
    ASSERT_COUNTS(child, 0, 2, 0);
    ASSERT_COUNTS(root, 0, 2, 1);
    ck_assert_int_eq(phaser_arrive(root), 0);
    ASSERT_COUNTS(child, 1, 2, 2);
    destroy(child);
    destroy(root);
}

START_TEST(new_and_idle_children_share_the_phase_of_the_tree)
{
    phaser_t *root = new_root(1);
    phaser_t *idle = new_child(root, 0);
    for (int phase = 0; phase < 5; phase++)
        ck_assert_int_eq(phaser_arrive(root), phase);
    ASSERT_COUNTS(idle, 5, 0, 0);
    phaser_t *late = new_child(idle, 2);
    ASSERT_COUNTS(late, 5, 2, 2);
    ASSERT_COUNTS(idle, 5, 1, 1);
    ck_assert(phaser_parent(late) == idle && phaser_root(late) == root);
    destroy(late);
    destroy(idle);
    destroy(root);
}

START_TEST(registering_on_a_child_that_has_arrived_joins_the_present_phase)
{
    phaser_t *root = new_root(1);
    phaser_t *middle = new_child(root, 0);
    phaser_t *leaf = new_child(middle, 1);
    ck_assert_int_eq(phaser_arrive(leaf), 0);
    ASSERT_COUNTS(root, 0, 2, 1);
    ck_assert_int_eq(phaser_register(leaf), 0);
    ASSERT_COUNTS(leaf, 0, 2, 1);
    ASSERT_COUNTS(middle, 0, 1, 1);
    ASSERT_COUNTS(root, 0, 2, 2);
    ck_assert_int_eq(phaser_arrive(root), 0);
    ck_assert_int_eq(phaser_await_for(root, 0, 0, NULL), PHASER_TIMED_OUT);
    ck_assert_int_eq(phaser_arrive_and_await(leaf), 1);
    ASSERT_COUNTS(leaf, 1, 2, 2);
    ASSERT_COUNTS(root, 1, 2, 2);
    destroy(leaf);
    destroy(middle);
    destroy(root);
}

START_TEST(a_full_ancestor_refuses_a_first_registration_and_nothing_changes)
{
    phaser_t *root = new_root(PHASER_MAX_PARTIES);
    phaser_t *middle = new_child(root, 0);
    phaser_t *leaf = new_child(middle, 0);
    phaser_t *made = NULL;
    ck_assert_int_eq(phaser_register(leaf), PHASER_TOO_MANY_PARTIES);
    ck_assert_int_eq(phaser_create(&made, 1, &(phaser_options_t){.parent = leaf}),
                     PHASER_TOO_MANY_PARTIES);
    ASSERT_COUNTS(middle, 0, 0, 0);
    ASSERT_COUNTS(leaf, 0, 0, 0);
    ck_assert_int_eq(phaser_arrive_and_deregister(root), 0);
    ck_assert_int_eq(phaser_bulk_register(leaf, PHASER_MAX_PARTIES), 0);
    ASSERT_COUNTS(root, 0, PHASER_MAX_PARTIES, PHASER_MAX_PARTIES);
    destroy(leaf);
    destroy(middle);
    destroy(root);
}

START_TEST(a_child_of_an_ended_tree_is_born_terminated)
{
    phaser_t *root = new_root(1);
    ck_assert_int_eq(phaser_terminate(root), 0);
    phaser_t *child = new_child(root, 2);
    ASSERT_COUNTS(child, PHASER_TERMINATED, 2, 2);
    ASSERT_COUNTS(root, PHASER_TERMINATED, 1, 1);
    destroy(child);
    destroy(root);
}

START_TEST(one_party_fills_advances_and_empties_a_chain_of_any_depth)
{
    enum { DEEPEST = 70 };
    for (int depth = 1; depth <= DEEPEST; depth++) {
        phaser_t *chain[DEEPEST + 1] = {new_root(0)};
        for (int i = 1; i <= depth; i++)
            chain[i] = new_child(chain[i - 1], 0);
        REQUIRE(phaser_register(chain[depth]) == 0);
        for (int i = 0; i <= depth; i++)
            REQUIRE(phaser_registered_parties(chain[i]) == 1);
        REQUIRE(phaser_arrive_and_await(chain[depth]) == 1);
        REQUIRE(phaser_arrive_and_deregister(chain[depth]) == 1);
        ASSERT_ENDED(chain[0], PHASER_REASON_NO_PARTIES, 1);
        for (int i = 0; i <= depth; i++) {
            REQUIRE(phaser_registered_parties(chain[i]) == 0);
            destroy(chain[i]);
        }
    }
}

enum { TEAM = 4, DEPTH = 24, VISITS = 1500 };

struct chain {
    phaser_t *levels[DEPTH];
    bool stay; /* whether visitors sometimes stay for a phase */
};

static void come_and_go(int index, void *context)
{
    const struct chain *chain = context;
    for (int visit = 0; visit < VISITS; visit++) {
        phaser_t *p = chain->levels[DEPTH - 1 - (visit + index) % 3];
        int phase = phaser_register(p);
        REQUIRE(phase >= 0 && phaser_phase(p) == phase);
        REQUIRE(phaser_unarrived_parties(chain->levels[0]) >= 1);
        if (chain->stay && visit % 8 == 0)
            REQUIRE(phaser_arrive_and_await(p) == ++phase);
        REQUIRE(phaser_arrive_and_deregister(p) == phase);
    }
}

/* _i is 0 if a party of the root holds the phase still, and 1 if the phases run on. */
START_TEST(first_registrations_race_last_deregistrations_and_counts_stay_exact)
{
    struct chain chain = {.stay = _i};
    chain.levels[0] = NEW_PHASER(!_i, .on_advance = end_at_phase, .context = &(int){-1});
    for (int i = 1; i < DEPTH; i++)
        chain.levels[i] = new_child(chain.levels[i - 1], 0);
    run_jostled_team(TEAM, come_and_go, &chain);
    int phase = _i ? phaser_phase(chain.levels[0]) : 0;
    ck_assert_int_ge(phase, _i * VISITS / 8);
    for (int i = 0; i < DEPTH; i++) {
        int parties = i == 0 && !_i;
        ASSERT_COUNTS(chain.levels[i], phase, parties, parties);
        destroy(chain.levels[i]);
    }
}

void add_tests(TCase *tests)
{
    tcase_add_test(tests, a_child_is_one_party_of_its_parent_while_it_has_any);
    tcase_add_test(tests, a_child_arrives_when_all_its_parties_have);
    tcase_add_test(tests, new_and_idle_children_share_the_phase_of_the_tree);
    tcase_add_test(tests, registering_on_a_child_that_has_arrived_joins_the_present_phase);
    tcase_add_test(tests, a_full_ancestor_refuses_a_first_registration_and_nothing_changes);
    tcase_add_test(tests, a_child_of_an_ended_tree_is_born_terminated);
    tcase_add_test(tests, one_party_fills_advances_and_empties_a_chain_of_any_depth);
    tcase_add_loop_test(tests, first_registrations_race_last_deregistrations_and_counts_stay_exact,
                        0, 2);
}
