/* Creating, registering, arriving and asking, on a flat phaser. */
#include "core/fixture.h"

#include <limits.h>
#include <stdatomic.h>
#include <string.h>

START_TEST(null_and_zeroed_options_give_a_root_at_phase_0)
{
    phaser_t *both[] = {new_root(3), NEW_PHASER(3, 0)};
    for (int i = 0; i < COUNT_OF(both); i++) {
        ASSERT_COUNTS(both[i], 0, 3, 3);
        ck_assert_ptr_null(phaser_parent(both[i]));
        ck_assert_ptr_eq(phaser_root(both[i]), both[i]);
        ck_assert(!phaser_is_terminated(both[i]));
        destroy(both[i]);
    }
}

START_TEST(create_refuses_bad_counts_and_leaves_out_alone)
{
    phaser_t *p = NULL;
    ck_assert_int_eq(phaser_create(NULL, 1, NULL), PHASER_INVALID);
    ck_assert_int_eq(phaser_create(&p, -1, NULL), PHASER_INVALID);
    ck_assert_int_eq(phaser_create(&p, INT_MIN, NULL), PHASER_INVALID);
    ck_assert_int_eq(phaser_create(&p, PHASER_MAX_PARTIES + 1, NULL), PHASER_TOO_MANY_PARTIES);
    ck_assert_int_eq(phaser_create(&p, INT_MAX, NULL), PHASER_TOO_MANY_PARTIES);
    ck_assert_ptr_null(p);
}

START_TEST(create_refuses_bad_options_and_leaves_the_parent_alone)
{
    phaser_t *parent = new_root(1);
    const phaser_options_t bad[] = {
        {.parent = parent, .on_advance = end_at_phase},
        {.parent = parent, .max_lead = 1},
        {.parent = parent, .statistics = true},
        {.parent = parent, .spin_ns = -1},
        {.wait_policy = (phaser_wait_policy_t)(PHASER_POLICY_PASSIVE + 1)},
        {.wait_policy = (phaser_wait_policy_t)-1},
        {.max_lead = -1},
        {.on_peer_death = PHASER_DEATH_DEREGISTERS},
        {.max_handles = 1},
        {.max_reduce_bytes = 1},
        {.undiagnosed = true, .statistics = true},
        {.reserved[0] = 1},
        {.reserved[COUNT_OF(bad[0].reserved) - 1] = 1},
    };
    for (int i = 0; i < COUNT_OF(bad); i++) {
        phaser_t *p = NULL;
        ck_assert_msg(phaser_create(&p, 1, &bad[i]) == PHASER_INVALID && !p, "options %d", i);
    }
    ASSERT_COUNTS(parent, 0, 1, 1);
    destroy(parent);
}

START_TEST(a_name_is_copied_up_to_the_longest)
{
    char name[PHASER_MAX_NAME + 2] = {0};
    memset(name, 'n', PHASER_MAX_NAME + 1);
    phaser_t *p = NULL;
    ck_assert_int_eq(phaser_create(&p, 1, &(phaser_options_t){.name = name}), PHASER_INVALID);
    name[PHASER_MAX_NAME] = '\0';
    p = NEW_PHASER(1, .name = name);
    char report[4096];
    name[0] = 'x';
    ck_assert_int_gt(phaser_describe(p, report, sizeof report), PHASER_MAX_NAME);
    name[0] = 'n';
    ck_assert_ptr_nonnull(strstr(report, name));
    destroy(p);
}

START_TEST(every_call_refuses_a_null_phaser)
{
    phaser_termination_t termination;
    bool elected;
    const int results[] = {
        phaser_destroy(NULL),
        phaser_register(NULL),
        phaser_bulk_register(NULL, 0),
        phaser_arrive(NULL),
        phaser_bulk_arrive(NULL, 1),
        phaser_arrive_and_deregister(NULL),
        phaser_arrive_and_await(NULL),
        phaser_arrive_and_elect(NULL, &elected),
        phaser_await(NULL, 0),
        phaser_await_for(NULL, 0, 0, NULL),
        phaser_await_until(NULL, 0, NULL, NULL),
        phaser_terminate(NULL),
        phaser_terminate_with(NULL, 1),
        phaser_termination(NULL, &termination),
        phaser_phase(NULL),
        phaser_registered_parties(NULL),
        phaser_arrived_parties(NULL),
        phaser_unarrived_parties(NULL),
    };
    for (int i = 0; i < COUNT_OF(results); i++)
        ck_assert_msg(results[i] == PHASER_INVALID, "call %d gave %d", i, results[i]);
    ck_assert(!phaser_is_terminated(NULL));
    ck_assert_ptr_null(phaser_parent(NULL));
    ck_assert_ptr_null(phaser_root(NULL));
}

START_TEST(a_refused_call_changes_nothing)
{
    phaser_t *p = new_root(3);
    ck_assert_int_eq(phaser_arrive(p), 0);
    ck_assert_int_eq(phaser_bulk_register(p, -1), PHASER_INVALID);
    ck_assert_int_eq(phaser_bulk_register(p, PHASER_MAX_PARTIES - 2), PHASER_TOO_MANY_PARTIES);
    ck_assert_int_eq(phaser_bulk_register(p, INT_MAX), PHASER_TOO_MANY_PARTIES);
    ck_assert_int_eq(phaser_bulk_arrive(p, 0), PHASER_INVALID);
    ck_assert_int_eq(phaser_bulk_arrive(p, -1), PHASER_INVALID);
    ck_assert_int_eq(phaser_bulk_arrive(p, 3), PHASER_NOT_REGISTERED);
    ck_assert_int_eq(phaser_bulk_arrive(p, 65537), PHASER_NOT_REGISTERED);
    ck_assert_int_eq(phaser_arrive_and_elect(p, NULL), PHASER_INVALID);
    ck_assert_int_eq(phaser_termination(p, NULL), PHASER_INVALID);
    ASSERT_COUNTS(p, 0, 3, 2);
    ck_assert_int_eq(phaser_bulk_arrive(p, 2), 0);
    ASSERT_COUNTS(p, 1, 3, 3);
    destroy(p);
}

START_TEST(a_phaser_without_parties_lives_and_refuses_arrivals)
{
    phaser_t *p = new_root(0);
    bool elected = true;
    ck_assert_int_eq(phaser_arrive(p), PHASER_NOT_REGISTERED);
    ck_assert_int_eq(phaser_arrive_and_deregister(p), PHASER_NOT_REGISTERED);
    ck_assert_int_eq(phaser_arrive_and_await(p), PHASER_NOT_REGISTERED);
    ck_assert_int_eq(phaser_arrive_and_elect(p, &elected), PHASER_NOT_REGISTERED);
    ck_assert(!elected);
    ASSERT_COUNTS(p, 0, 0, 0);
    ck_assert_int_eq(phaser_register(p), 0);
    ck_assert_int_eq(phaser_arrive_and_await(p), 1);
    destroy(p);
}

START_TEST(a_registration_joins_the_current_phase)
{
    phaser_t *p = new_root(2);
    for (int arrivals = 0; arrivals < 3; arrivals++)
        ck_assert_int_eq(phaser_arrive(p), arrivals / 2);
    ck_assert_int_eq(phaser_bulk_register(p, 0), 1);
    ASSERT_COUNTS(p, 1, 2, 1);
    ck_assert_int_eq(phaser_register(p), 1);
    ck_assert_int_eq(phaser_bulk_register(p, 4), 1);
    ASSERT_COUNTS(p, 1, 7, 6);
    destroy(p);
}

START_TEST(a_deregistration_counts_as_an_arrival)
{
    phaser_t *p = new_root(3);
    ck_assert_int_eq(phaser_arrive_and_deregister(p), 0);
    ASSERT_COUNTS(p, 0, 2, 2);
    ck_assert_int_eq(phaser_arrive(p), 0);
    ck_assert_int_eq(phaser_arrive_and_deregister(p), 0);
    ASSERT_COUNTS(p, 1, 1, 1);
    destroy(p);
}

START_TEST(a_full_phaser_refuses_one_more_and_still_works)
{
    phaser_t *p = new_root(PHASER_MAX_PARTIES);
    ck_assert_int_eq(phaser_register(p), PHASER_TOO_MANY_PARTIES);
    ck_assert_int_eq(phaser_bulk_arrive(p, PHASER_MAX_PARTIES - 1), 0);
    ck_assert_int_eq(phaser_register(p), PHASER_TOO_MANY_PARTIES);
    ck_assert_int_eq(phaser_arrive_and_deregister(p), 0);
    ck_assert_int_eq(phaser_register(p), 1);
    ASSERT_COUNTS(p, 1, PHASER_MAX_PARTIES, PHASER_MAX_PARTIES);
    destroy(p);
}

enum { TEAM = 6, ROUNDS = 300 };

struct relay {
    phaser_t *phasers[TEAM];
    int written[2][TEAM]; /* plain memory, which only the phaser orders */
    atomic_int elected[ROUNDS];
};

static void write_then_read(int index, void *context)
{
    struct relay *relay = context;
    for (int round = 0; round < ROUNDS; round++) {
        relay->written[round % 2][index] = round + 1;
        bool elected;
        REQUIRE(phaser_arrive_and_elect(relay->phasers[index], &elected) == round + 1);
        atomic_fetch_add_explicit(&relay->elected[round], elected, memory_order_relaxed);
        for (int peer = 0; peer < TEAM; peer++)
            REQUIRE(relay->written[round % 2][peer] == round + 1);
    }
}

/* _i is 0 for a flat phaser, and 1 for a root and two children. */
START_TEST(each_phase_publishes_all_writes_and_elects_one_arrival)
{
    phaser_t *root = new_root(0);
    phaser_t *homes[] = {root, new_child(root, 0), new_child(root, 0)};
    struct relay relay = {0};
    for (int i = 0; i < TEAM; i++) {
        relay.phasers[i] = homes[_i * i % COUNT_OF(homes)];
        ck_assert_int_eq(phaser_register(relay.phasers[i]), 0);
    }
    run_team(TEAM, write_then_read, &relay);
    for (int round = 0; round < ROUNDS; round++)
        ck_assert_int_eq(relay.elected[round], 1);
    for (int i = 0; i < COUNT_OF(homes); i++)
        destroy(homes[i]);
}

void add_tests(TCase *tests)
{
    tcase_add_test(tests, null_and_zeroed_options_give_a_root_at_phase_0);
    tcase_add_test(tests, create_refuses_bad_counts_and_leaves_out_alone);
    tcase_add_test(tests, create_refuses_bad_options_and_leaves_the_parent_alone);
    tcase_add_test(tests, a_name_is_copied_up_to_the_longest);
    tcase_add_test(tests, every_call_refuses_a_null_phaser);
    tcase_add_test(tests, a_refused_call_changes_nothing);
    tcase_add_test(tests, a_phaser_without_parties_lives_and_refuses_arrivals);
    tcase_add_test(tests, a_registration_joins_the_current_phase);
    tcase_add_test(tests, a_deregistration_counts_as_an_arrival);
    tcase_add_test(tests, a_full_phaser_refuses_one_more_and_still_works);
    tcase_add_loop_test(tests, each_phase_publishes_all_writes_and_elects_one_arrival, 0, 2);
}
