/* phaser_create_tree(). */
#include "core/fixture.h"

#include <stdlib.h>

/* The phase must wait for the very last signal, and each handle must count once. */
static void expect_a_working_tree(phaser_t *p, int parties, phaser_party_t **handles)
{
    int64_t sum = 0;
    for (int i = parties - 1; i >= 0; i--) {
        REQUIRE(phaser_phase(p) == 0);
        REQUIRE(phaser_contribute(handles[i], &(int64_t){i + 1}, &sum, 1, PHASER_INT64,
                                  PHASER_SUM) == 0);
    }
    REQUIRE(phaser_wait(handles[0]) == 1 && sum == (int64_t)parties * (parties + 1) / 2);
}

START_TEST(a_tree_has_the_least_depth_that_its_fan_in_allows)
{
    enum { MOST = 70 };
    const int fan_ins[] = {2, 3, 8, PHASER_MAX_PARTIES};
    for (int i = 0; i < COUNT_OF(fan_ins); i++) {
        for (int parties = 1, depth = 1, room = fan_ins[i]; parties <= MOST; parties++) {
            if (parties > room) {
                room *= fan_ins[i];
                depth++;
            }
            phaser_t *p;
            phaser_party_t *handles[MOST];
            const phaser_shape_t shape = {.fan_in = fan_ins[i]};
            REQUIRE(phaser_create_tree(&p, parties, handles, &shape, NULL) == 0);
            REQUIRE(outline_of(p).depth == depth && outline_of(p).widest <= fan_ins[i]);
            expect_a_working_tree(p, parties, handles);
            destroy(p);
        }
    }
}

START_TEST(the_default_shape_holds_more_than_one_phaser_can)
{
    enum { PARTIES = PHASER_MAX_PARTIES + 2 };
    static phaser_party_t *handles[PARTIES];
    phaser_t *p;
    ck_assert_int_eq(phaser_create_tree(&p, PARTIES, handles, NULL, NULL), 0);
    expect_a_working_tree(p, PARTIES, handles);
    destroy(p);
}

START_TEST(the_parties_of_one_domain_meet_before_they_meet_the_rest)
{
    /* Socket and cache. Cache numbers repeat between sockets, and need not be small or positive. */
    const int domains[][2] = {{7, 0}, {-1, 0}, {7, 900}, {-1, 0}, {7, 0}, {-1, 900}, {3, 0}};
    const phaser_shape_t shape = {.levels = 2, .domains = domains[0]};
    phaser_t *p;
    phaser_party_t *handles[COUNT_OF(domains)];
    ck_assert_int_eq(phaser_create_tree(&p, COUNT_OF(domains), handles, &shape, NULL), 0);
    ck_assert_int_eq(outline_of(p).depth, 3);
    const struct {
        int party;
        int sockets_left;
    } arrivals[] = {{0, 3}, {1, 3}, {2, 3}, {3, 3}, {4, 2}, {6, 1}};
    for (int i = 0; i < COUNT_OF(arrivals); i++) {
        ck_assert_int_eq(phaser_signal(handles[arrivals[i].party]), 0);
        ASSERT_COUNTS(p, 0, 3, arrivals[i].sockets_left);
    }
    ck_assert_int_eq(phaser_next(handles[5]), 1);
    destroy(p);
}

START_TEST(any_domains_give_a_working_tree_within_the_fan_in)
{
    enum { MOST = 40, MOST_LEVELS = 16 };
    for (unsigned trial = 0, seed = 1; trial < 100; trial++) {
        int domains[MOST * MOST_LEVELS];
        int kinds = 1 + rand_r(&seed) % 6;
        for (int i = 0; i < COUNT_OF(domains); i++)
            domains[i] = rand_r(&seed) % kinds;
        int parties = 1 + rand_r(&seed) % MOST;
        const phaser_shape_t shape = {2 + (int)trial % 3, 1 + (int)trial % MOST_LEVELS, domains};
        phaser_t *p;
        phaser_party_t *handles[MOST];
        REQUIRE(phaser_create_tree(&p, parties, handles, &shape, NULL) == 0);
        REQUIRE(outline_of(p).widest <= shape.fan_in);
        expect_a_working_tree(p, parties, handles);
        destroy(p);
    }
}

START_TEST(bad_arguments_and_shapes_are_refused_and_nothing_is_written)
{
    phaser_t *p = NULL;
    phaser_party_t *handles[2] = {0};
    const int domains[2 * 17] = {0};
    const phaser_shape_t bad[] = {
        {.fan_in = 1},
        {.fan_in = -2},
        {.fan_in = PHASER_MAX_PARTIES + 1},
        {.levels = 1},
        {.levels = -1, .domains = domains},
        {.levels = 17, .domains = domains},
    };
    for (int i = 0; i < COUNT_OF(bad); i++)
        ck_assert_int_eq(phaser_create_tree(&p, 2, handles, &bad[i], NULL), PHASER_INVALID);
    ck_assert_int_eq(phaser_create_tree(NULL, 2, handles, NULL, NULL), PHASER_INVALID);
    ck_assert_int_eq(phaser_create_tree(&p, 2, NULL, NULL, NULL), PHASER_INVALID);
    ck_assert_int_eq(phaser_create_tree(&p, 0, handles, NULL, NULL), PHASER_INVALID);
    ck_assert_int_eq(phaser_create_tree(&p, -1, handles, NULL, NULL), PHASER_INVALID);
    phaser_t *parent = new_root(0);
    const phaser_options_t options[] = {{.spin_ns = -1}, {.parent = parent}};
    for (int i = 0; i < COUNT_OF(options); i++)
        ck_assert_int_eq(phaser_create_tree(&p, 2, handles, NULL, &options[i]), PHASER_INVALID);
    ck_assert(!p && !handles[0] && !handles[1]);
    destroy(parent);
}

enum { TEAM = 6 };

static phaser_t *new_binary_tree(phaser_party_t **handles)
{
    phaser_t *p;
    REQUIRE(phaser_create_tree(&p, TEAM, handles, &(phaser_shape_t){.fan_in = 2}, NULL) == 0);
    return p;
}

START_TEST(an_anonymous_arrival_cannot_take_the_place_of_a_branch)
{
    phaser_party_t *handles[TEAM];
    phaser_t *p = new_binary_tree(handles);
    ck_assert_int_eq(phaser_arrive(p), PHASER_NOT_REGISTERED);
    ck_assert_int_eq(phaser_arrive_and_deregister(p), PHASER_NOT_REGISTERED);
    expect_a_working_tree(p, TEAM, handles);
    destroy(p);
}

START_TEST(a_tree_ends_when_its_last_party_leaves)
{
    phaser_party_t *handles[TEAM];
    phaser_t *p = new_binary_tree(handles);
    for (int i = 0; i < TEAM; i++) {
        ck_assert(!phaser_is_terminated(p));
        ck_assert_int_eq(phaser_leave(handles[i]), 0);
    }
    ASSERT_ENDED(p, PHASER_REASON_NO_PARTIES, 0);
    destroy(p);
}

START_TEST(the_root_answers_for_threads_inside_its_inner_phasers)
{
    phaser_party_t *handles[TEAM];
    phaser_t *p = new_binary_tree(handles);
    struct call *peers[TEAM];
    for (int i = 1; i < TEAM; i++)
        peers[i] = start_party_call(phaser_next, handles[i]);
    wait_for_sleeper(p, 0);
    ck_assert_int_eq(phaser_destroy(p), PHASER_BUSY);
    ck_assert_int_eq(phaser_next(handles[0]), 1);
    destroy(p);
    for (int i = 1; i < TEAM; i++)
        ck_assert_int_eq(finish_call(peers[i]), 1);
}

void add_tests(TCase *tests)
{
    tcase_add_test(tests, a_tree_has_the_least_depth_that_its_fan_in_allows);
    tcase_add_test(tests, the_default_shape_holds_more_than_one_phaser_can);
    tcase_add_test(tests, the_parties_of_one_domain_meet_before_they_meet_the_rest);
    tcase_add_test(tests, any_domains_give_a_working_tree_within_the_fan_in);
    tcase_add_test(tests, bad_arguments_and_shapes_are_refused_and_nothing_is_written);
    tcase_add_test(tests, an_anonymous_arrival_cannot_take_the_place_of_a_branch);
    tcase_add_test(tests, a_tree_ends_when_its_last_party_leaves);
    tcase_add_test(tests, the_root_answers_for_threads_inside_its_inner_phasers);
}
