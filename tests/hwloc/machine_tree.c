/* Trees on hwloc's synthetic machines. A member of the root arrives when all the parties below it
 * have signalled, which shows from outside who was grouped with whom. */
#include "support/test.h"

#include <phaser/hwloc.h>

enum { MOST_PARTIES = 512 };

static phaser_t *root;
static phaser_party_t *handles[MOST_PARTIES];

static int create_on(const char *machine, int parties, const int *cpus)
{
    hwloc_topology_t topology;
    ck_assert_int_eq(hwloc_topology_init(&topology), 0);
    ck_assert_int_eq(hwloc_topology_set_synthetic(topology, machine), 0);
    ck_assert_int_eq(hwloc_topology_load(topology), 0);
    int result = phaser_create_machine_tree(&root, parties, handles, cpus, topology, NULL);
    hwloc_topology_destroy(topology);
    return result;
}

/* Signals for parties first, first + stride, ..., and expects just the last to complete a group. */
static void expect_group(int first, int stride, int count)
{
    int before = phaser_arrived_parties(root);
    for (int i = 0; i < count; i++) {
        ck_assert_int_eq(phaser_arrived_parties(root), before);
        ck_assert_int_eq(phaser_signal(handles[first + i * stride]), 0);
    }
    if (before + 1 < phaser_registered_parties(root))
        ck_assert_int_eq(phaser_arrived_parties(root), before + 1);
    else
        ck_assert_int_eq(phaser_phase(root), 1);
}

static const struct {
    const char *machine;
    int parties, groups;
} even_cases[] = {
    {"pack:2 l3:4 core:8 pu:2", 128, 2},     /* sockets */
    {"pack:2 l3:4 core:8 pu:2", 6, 2},       /* fewer parties than CPUs */
    {"pack:2 core:2 pu:1", 500, 2},          /* more */
    {"pack:1 numa:3 core:10 pu:1", 30, 3},   /* NUMA nodes within a socket */
    {"pack:1 l3:4 l2:5 core:1 pu:1", 20, 4}, /* caches */
};

START_TEST(the_outermost_domains_are_the_members_of_the_root)
{
    int groups = even_cases[_i].groups;
    int size = even_cases[_i].parties / groups;
    ck_assert_int_eq(create_on(even_cases[_i].machine, even_cases[_i].parties, NULL), 0);
    ck_assert_int_eq(phaser_registered_parties(root), groups);
    for (int group = 0; group < groups; group++)
        expect_group(group * size, 1, size);
    ck_assert_int_eq(phaser_destroy(root), 0);
}
END_TEST

START_TEST(parties_are_grouped_by_the_cpus_that_they_name)
{
    const int alternating[] = {0, 4, 1, 5, 2, 6, 3, 7};
    ck_assert_int_eq(create_on("pack:2 core:4 pu:1", 8, alternating), 0);
    expect_group(1, 2, 4);
    expect_group(0, 2, 4);
    ck_assert_int_eq(phaser_destroy(root), 0);
}
END_TEST

START_TEST(bad_arguments_are_refused)
{
    ck_assert_int_eq(create_on("core:4 pu:1", 2, (const int[]){0, 4}), PHASER_INVALID);
    ck_assert_int_eq(create_on("core:4 pu:1", 2, (const int[]){-1, 0}), PHASER_INVALID);
    ck_assert_int_eq(create_on("core:4 pu:1", 0, NULL), PHASER_INVALID);
    ck_assert_int_eq(phaser_create_machine_tree(NULL, 1, handles, NULL, NULL, NULL),
                     PHASER_INVALID);
}
END_TEST

static void add_up_indices(int index, void *sums)
{
    int *sum = (int *)sums + index;
    ck_assert_int_eq(phaser_allreduce(handles[index], &index, sum, 1, PHASER_INT32, PHASER_SUM), 1);
}

START_TEST(a_tree_for_this_machine_reduces)
{
    int sums[11];
    ck_assert_int_eq(phaser_create_machine_tree(&root, 11, handles, NULL, NULL, NULL), 0);
    run_team(11, add_up_indices, sums);
    for (int i = 0; i < 11; i++)
        ck_assert_int_eq(sums[i], 55);
    ck_assert_int_eq(phaser_destroy(root), 0);
}
END_TEST

void add_tests(TCase *tests)
{
    tcase_add_loop_test(tests, the_outermost_domains_are_the_members_of_the_root, 0,
                        sizeof even_cases / sizeof *even_cases);
    tcase_add_test(tests, parties_are_grouped_by_the_cpus_that_they_name);
    tcase_add_test(tests, bad_arguments_are_refused);
    tcase_add_test(tests, a_tree_for_this_machine_reduces);
}
