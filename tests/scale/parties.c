/* Very many parties, and very deep trees. */
#include "scale/size.h"
#include "support/test.h"

#include <phaser.h>

#include <limits.h>
#include <stdlib.h>

enum { MILLION = 1000000 * SCALE, TEAM = 4, PHASES = 3 };

/* All but the last handle contribute, and nothing may complete until the last has too. */
static void reduce_over(phaser_t *root, phaser_party_t **handles, int count, int phase)
{
    int64_t sum;
    int wrong = 0;
    for (int64_t i = 0; i < count; i++) {
        wrong += phaser_phase(root) != phase;
        wrong += phaser_contribute(handles[i], &i, &sum, 1, PHASER_INT64, PHASER_SUM) != phase;
    }
    for (int i = 0; i < count; i++) {
        sum = 0;
        wrong += phaser_wait(handles[i]) != phase + 1 || sum != (int64_t)count * (count - 1) / 2;
    }
    ck_assert_int_eq(wrong, 0);
}

static void exercise(phaser_t *root, phaser_party_t **handles, int count)
{
    char text[1024];
    ck_assert_int_gt(phaser_describe(root, text, sizeof text), 0);
    for (int phase = 0; phase < PHASES; phase++)
        reduce_over(root, handles, count, phase);
    int wrong = 0;
    for (int i = 0; i < count; i++)
        wrong += phaser_is_terminated(root) || phaser_leave(handles[i]) != 0;
    ck_assert_int_eq(wrong, 0);
    ck_assert(phaser_is_terminated(root));
    ck_assert_int_eq(phaser_destroy(root), 0);
}

START_TEST(one_phaser_holds_65535_handles)
{
    static phaser_party_t *handles[PHASER_MAX_PARTIES];
    phaser_t *p;
    ck_assert_int_eq(phaser_create(&p, 0, NULL), 0);
    int wrong = 0;
    for (int i = 0; i < PHASER_MAX_PARTIES; i++)
        wrong += phaser_join(p, PHASER_SIGNAL_WAIT, &handles[i]) != 0;
    ck_assert_int_eq(wrong, 0);
    ck_assert_int_eq(phaser_register(p), PHASER_TOO_MANY_PARTIES);
    exercise(p, handles, PHASER_MAX_PARTIES);
}
END_TEST

START_TEST(a_built_tree_holds_a_million_handles)
{
    static phaser_party_t *handles[MILLION];
    phaser_t *root;
    ck_assert_int_eq(phaser_create_tree(&root, MILLION, handles, NULL, NULL), 0);
    exercise(root, handles, MILLION);
}
END_TEST

enum { CHILDREN = MILLION / PHASER_MAX_PARTIES + 1 };

static phaser_t *children[CHILDREN];
static _Atomic int wrong_arrivals;

/* The threads share each child's parties, so they contend on every one. */
static void arrive_for_a_share(int index, void *root)
{
    for (int phase = 0; phase < PHASES; phase++) {
        for (int child = 0; child < CHILDREN; child++)
            for (int party = index; party < PHASER_MAX_PARTIES; party += TEAM)
                if (phaser_arrive(children[child]) != phase)
                    wrong_arrivals++;
        phaser_await(root, phase);
    }
}

START_TEST(threads_arrive_for_a_million_parties_on_full_children)
{
    phaser_t *root;
    ck_assert_int_eq(phaser_create(&root, 0, NULL), 0);
    for (int i = 0; i < CHILDREN; i++)
        ck_assert_int_eq(
            phaser_create(&children[i], PHASER_MAX_PARTIES, &(phaser_options_t){.parent = root}),
            0);
    run_team(TEAM, arrive_for_a_share, root);
    ck_assert_int_eq(wrong_arrivals, 0);
    ck_assert_int_eq(phaser_phase(root), PHASES);
    for (int i = 0; i < CHILDREN; i++) {
        ck_assert_int_eq(phaser_unarrived_parties(children[i]), PHASER_MAX_PARTIES);
        ck_assert_int_eq(phaser_destroy(children[i]), 0);
    }
    ck_assert_int_eq(phaser_destroy(root), 0);
}
END_TEST

enum { DEPTH = 100000 * SCALE, SMALL_STACK = 64 << 10 };

static bool root_goes_first;

static void *use_a_chain(void *unused)
{
    static phaser_t *chain[DEPTH];
    int wrong = 0;
    for (int i = 0; i < DEPTH; i++)
        wrong +=
            phaser_create(&chain[i], 0, &(phaser_options_t){.parent = i ? chain[i - 1] : NULL});
    ck_assert_int_eq(wrong, 0);
    phaser_t *leaf = chain[DEPTH - 1];
    ck_assert_int_eq(phaser_register(leaf), 0);
    ck_assert_int_eq(phaser_arrive_and_await(leaf), 1);

    phaser_party_t *party;
    char text[1024];
    ck_assert_int_eq(phaser_join(leaf, PHASER_SIGNAL_WAIT, &party), 1);
    ck_assert_int_gt(phaser_describe(chain[0], text, sizeof text), 0);
    ck_assert_int_eq(phaser_arrive_and_deregister(leaf), 1);
    reduce_over(chain[0], &party, 1, 1);
    ck_assert_int_eq(phaser_leave(party), 0);
    ck_assert(phaser_is_terminated(leaf));

    for (int i = 0; i < DEPTH; i++)
        wrong += phaser_destroy(chain[root_goes_first ? i : DEPTH - 1 - i]);
    ck_assert_int_eq(wrong, 0);
    return unused;
}

START_TEST(a_chain_of_100000_children_fits_a_small_stack)
{
    root_goes_first = _i;
    long before = heap_bytes();
    pthread_attr_t attributes;
    pthread_t thread;
    pthread_attr_init(&attributes);
    ck_assert_int_eq(
        pthread_attr_setstacksize(&attributes, (size_t)PTHREAD_STACK_MIN + SMALL_STACK), 0);
    ck_assert_int_eq(pthread_create(&thread, &attributes, use_a_chain, NULL), 0);
    join_thread(thread);
    pthread_attr_destroy(&attributes);
    ck_assert_int_lt(heap_bytes() - before, FLAT_BYTES);
}
END_TEST

void add_tests(TCase *tests)
{
    tcase_add_test(tests, one_phaser_holds_65535_handles);
    tcase_add_test(tests, a_built_tree_holds_a_million_handles);
    tcase_add_test(tests, threads_arrive_for_a_million_parties_on_full_children);
    tcase_add_loop_test(tests, a_chain_of_100000_children_fits_a_small_stack, 0, 2);
}
