/* Fails each allocation of each call in turn. A refused call changes nothing and leaks nothing. */
#include "field/waiter.h"

#include <limits.h>
#include <stdio.h>
#include <string.h>
#include <sys/eventfd.h>
#include <unistd.h>

enum { LEVELS = 3, TREE_PARTIES = 7, LARGE = 100 };

#define LONG_NAME "a name that is too long for the room that a short name has left behind it"

/* A chain of phasers, with one anonymous party in the last. */
struct scene {
    phaser_t *levels[LEVELS];
    phaser_t *leaf;
    phaser_party_t *member; /* on the root, if the call needs one */
    int fired;

    /* What the call makes. */
    phaser_t *phaser;
    phaser_party_t *party;
    phaser_cancel_t *token;
    phaser_notice_t *notice;
};

static int create_root(struct scene *scene)
{
    return phaser_create(&scene->phaser, 2,
                         &(phaser_options_t){.name = "root", .statistics = true});
}

static int create_child(struct scene *scene)
{
    return phaser_create(&scene->phaser, 2, &(phaser_options_t){.parent = scene->leaf});
}

static int create_tree(struct scene *scene)
{
    static const int domains[TREE_PARTIES] = {1, 0, 1, 0, 1, 2, 1};
    phaser_party_t *handles[TREE_PARTIES];
    return phaser_create_tree(&scene->phaser, TREE_PARTIES, handles,
                              &(phaser_shape_t){.fan_in = 2, .levels = 1, .domains = domains},
                              &(phaser_options_t){.statistics = true});
}

static int open_shared(struct scene *scene)
{
    char name[64];
    (void)snprintf(name, sizeof name, "phaser-faults-%d", (int)getpid());
    int result = phaser_open(&scene->phaser, name, 2,
                             &(phaser_options_t){.statistics = true, .max_reduce_bytes = LARGE});
    ck_assert_int_eq(phaser_unlink(name) == 0, result == 0);
    return result;
}

static int join_to_signal(struct scene *scene)
{
    return phaser_join(scene->leaf, PHASER_SIGNAL_WAIT, &scene->party);
}

static int join_to_wait(struct scene *scene)
{
    return phaser_join(scene->leaf, PHASER_WAIT_ONLY, &scene->party);
}

static int rename_member(struct scene *scene)
{
    return phaser_party_set_name(scene->member, LONG_NAME);
}

static void count_firing(int result, void *scene)
{
    (void)result;
    ((struct scene *)scene)->fired++;
}

static int notify(struct scene *scene)
{
    return phaser_notify(scene->leaf, 0, count_firing, scene, &scene->notice);
}

static int notify_fd(struct scene *scene)
{
    int fd = eventfd(0, 0);
    int result = phaser_notify_fd(scene->leaf, 1, fd, &scene->notice);
    close(fd); /* phase 1 is not the current one, so it has fired */
    return result;
}

static int create_token(struct scene *scene)
{
    return phaser_cancel_create(&scene->token);
}

static const struct call {
    int (*attempt)(struct scene *scene);
    bool needs_member;
} calls[] = {
    {create_root, false},  {create_child, false}, {create_tree, false}, {join_to_signal, false},
    {join_to_wait, false}, {rename_member, true}, {notify, false},      {notify_fd, false},
    {create_token, false}, {open_shared, false},
};

static struct scene set_scene(const struct call *call, bool statistics)
{
    struct scene scene = {.leaf = NULL};
    for (int i = 0; i < LEVELS; i++)
        scene.leaf = scene.levels[i] =
            new_phaser(i == LEVELS - 1,
                       (phaser_options_t){.parent = scene.leaf, .statistics = statistics && !i});
    if (call->needs_member) {
        ck_assert_int_eq(phaser_join(scene.levels[0], PHASER_SIGNAL_WAIT, &scene.member), 0);
        ck_assert_int_eq(phaser_party_set_name(scene.member, "former"), 0);
    }
    return scene;
}

static void check_untouched(struct scene *scene)
{
    ck_assert(!scene->phaser && !scene->party && !scene->token && !scene->notice);
    for (int i = 0; i < LEVELS; i++) {
        ck_assert_int_eq(phaser_registered_parties(scene->levels[i]), 1 + (!i && scene->member));
        ck_assert_int_eq(phaser_arrived_parties(scene->levels[i]), 0);
    }
    if (scene->member) {
        char text[4096];
        ck_assert_int_gt(phaser_describe(scene->levels[0], text, sizeof text), 0);
        ck_assert_ptr_nonnull(strstr(text, "former"));
        ck_assert_int_eq(phaser_signal(scene->member), 0);
    }
    ck_assert_int_eq(phaser_arrive_and_await(scene->leaf), 1);
    ck_assert_int_eq(scene->fired, 0);
}

static void clear_scene(struct scene *scene)
{
    phaser_notice_withdraw(scene->notice);
    phaser_cancel_destroy(scene->token);
    phaser_destroy(scene->phaser);
    for (int i = 0; i < LEVELS; i++)
        ck_assert_int_eq(phaser_destroy(scene->levels[i]), 0);
}

/* Returns whether the call got as far as the allocation that fails. */
static bool try_call(const struct call *call, bool statistics, int first_failure, int last_failure)
{
    long blocks = spy_live_blocks();
    struct scene scene = set_scene(call, statistics);
    struct spy spy = {.first_failure = first_failure, .last_failure = last_failure};
    spy_on(&spy);
    int result = call->attempt(&scene);
    spy_on(NULL);
    bool reached = spy.allocations >= first_failure;
    if (result != 0) { /* a call may do without memory that only serves a report */
        ck_assert(reached);
        ck_assert_int_eq(result, PHASER_NO_MEMORY);
        check_untouched(&scene);
    }
    ck_assert(result != 0 || first_failure > 1);
    blocks += scene.notice != NULL; /* it waits for a grace period */
    clear_scene(&scene);
    ck_assert_int_eq(spy_live_blocks(), blocks);
    return reached;
}

START_TEST(a_call_that_lacks_memory_changes_nothing_and_leaks_nothing)
{
    const struct call *call = &calls[_i / 2];
    for (int failure = 1; try_call(call, _i % 2, failure, failure); failure++)
        try_call(call, _i % 2, failure, INT_MAX);
}
END_TEST

/* It allocates each party's copy, and the results on the way up. Returns what every party got. */
static int reduce_in_tree(phaser_party_t **handles, struct spy *spy)
{
    static int64_t data[TREE_PARTIES][LARGE];
    for (int i = 0; i < TREE_PARTIES; i++) {
        data[i][LARGE - 1] = 1;
        spy_on(spy);
        int phase =
            phaser_contribute(handles[i], data[i], data[i], LARGE, PHASER_INT64, PHASER_SUM);
        spy_on(NULL);
        ck_assert_int_ge(phase, 0);
    }
    int result = phaser_wait(handles[0]);
    for (int i = 0; i < TREE_PARTIES; i++) {
        ck_assert_int_eq(i ? phaser_wait(handles[i]) : result, result);
        ck_assert_int_eq(data[i][LARGE - 1], result < 0 ? 1 : TREE_PARTIES);
    }
    return result;
}

START_TEST(a_reduction_that_lacks_memory_tells_every_contributor_and_the_next_one_works)
{
    int refusals = 0;
    for (int failure = 1, allocations = 1; failure <= allocations; failure++) {
        long blocks = spy_live_blocks();
        phaser_t *p;
        phaser_party_t *handles[TREE_PARTIES];
        ck_assert_int_eq(
            phaser_create_tree(&p, TREE_PARTIES, handles, &(phaser_shape_t){.fan_in = 2}, NULL), 0);
        struct spy spy = {.first_failure = failure, .last_failure = failure};
        int result = reduce_in_tree(handles, &spy);
        allocations = spy.allocations > allocations ? spy.allocations : allocations;
        refusals += result < 0;
        ck_assert_msg(result == 1 || result == PHASER_NO_MEMORY, "allocation %d gave %d", failure,
                      result);
        ck_assert_int_eq(reduce_in_tree(handles, NULL), 2);
        ck_assert_int_eq(phaser_destroy(p), 0);
        ck_assert_int_eq(spy_live_blocks(), blocks);
    }
    ck_assert_int_gt(refusals, 1);
}
END_TEST

START_TEST(a_cancellable_wait_needs_no_memory)
{
    bool cancels = _i;
    struct waiter waiter = {.phaser = new_phaser(1, DEFAULTS),
                            .call = call_await,
                            .spy = {.first_failure = 1, .last_failure = INT_MAX}};
    ck_assert_int_eq(phaser_cancel_create(&waiter.cancel), 0);
    start_sleeper(&waiter);
    ck_assert_int_gt(waiter.spy.allocations, 0);
    ck_assert_int_eq(cancels ? phaser_cancel_request(waiter.cancel) : phaser_arrive(waiter.phaser),
                     0);
    ck_assert_int_eq(finish_waiter(&waiter), cancels ? PHASER_CANCELLED : 1);
    ck_assert_int_eq(phaser_cancel_destroy(waiter.cancel), 0);
    ck_assert_int_eq(phaser_destroy(waiter.phaser), 0);
}
END_TEST

void add_tests(TCase *tests)
{
    tcase_add_loop_test(tests, a_call_that_lacks_memory_changes_nothing_and_leaks_nothing, 0,
                        2 * LENGTH(calls));
    tcase_add_test(tests,
                   a_reduction_that_lacks_memory_tells_every_contributor_and_the_next_one_works);
    tcase_add_loop_test(tests, a_cancellable_wait_needs_no_memory, 0, 2);
}
