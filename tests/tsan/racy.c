/* Programs with one race each, on `planted`, which the library's annotations must not hide. Thread
 * 0 writes it, and thread 1 reads it later in time. */
#include "scenario.h"

static volatile int planted;
static phaser_t *root;
static phaser_party_t *handles[2];

static void write_planted(void)
{
    planted = 1;
}

static void read_planted(void)
{
    REQUIRE(planted == 1);
}

static void run_pair(void (*body)(int index))
{
    REQUIRE(phaser_create(&root, 2, NULL) == 0);
    run_threads(2, body);
}

static void share_a_phase(int index)
{
    phaser_arrive_and_await(root);
    await_step(index);
    (index == 0 ? write_planted : read_planted)();
    finish_step(1);
    phaser_arrive_and_await(root);
}

static void within_a_phase(void)
{
    run_pair(share_a_phase);
}

static void write_after_arriving(int index)
{
    await_step(index);
    int phase = phaser_arrive(root);
    if (index == 0) {
        write_planted();
        finish_step(1);
    }
    phaser_await(root, phase);
    if (index == 1)
        read_planted();
}

static void between_arrival_and_wait(void)
{
    run_pair(write_after_arriving);
}

/* Thread 0 has arrived for phase 1 by the time that thread 1 finishes its wait for phase 0. */
static void run_ahead(int index)
{
    if (index == 0) {
        phaser_arrive_and_await(root);
        write_planted();
        phaser_arrive(root);
        finish_step(1);
    } else {
        int phase = phaser_arrive(root);
        await_step(1);
        REQUIRE(phaser_await(root, phase) == 1);
        read_planted();
    }
}

static void ahead_of_a_slow_waker(void)
{
    run_pair(run_ahead);
}

static void reduce_ahead(int index)
{
    int64_t sum = 1;
    REQUIRE(phaser_contribute(handles[index], &sum, &sum, 1, PHASER_INT64, PHASER_SUM) == 0);
    await_step(index);
    REQUIRE(phaser_wait(handles[index]) == 1 && sum == 2);
    if (index == 0) {
        write_planted();
        REQUIRE(phaser_contribute(handles[0], &sum, NULL, 1, PHASER_INT64, PHASER_SUM) == 1);
        finish_step(1);
    } else {
        read_planted();
    }
}

static void ahead_of_a_slow_reducer(void)
{
    REQUIRE(phaser_create_tree(&root, 2, handles, NULL, NULL) == 0);
    run_threads(2, reduce_ahead);
}

/* Thread 1's arrival is not the last, so it has no claim on what thread 0 wrote. */
static void arrive_without_waiting(int index)
{
    await_step(index);
    if (index == 0)
        write_planted();
    int phase = phaser_arrive(root);
    finish_step(1);
    REQUIRE(phaser_await_for(root, phase, 0, NULL) == PHASER_TIMED_OUT);
    if (index == 1)
        read_planted();
}

static void after_a_timeout(void)
{
    /* The process's first call sets the library up, which does order its thread before others. */
    REQUIRE(phaser_create(&root, 2, NULL) == 0 && phaser_register(root) == 0);
    run_threads(2, arrive_without_waiting);
}

/* The producer has signalled phases 0 to 2, and the consumer has waited for phase 0 alone. */
static void signal_far_ahead(int index)
{
    if (index == 0) {
        await_step(1);
        phaser_signal(handles[0]);
        phaser_signal(handles[0]);
        write_planted();
        phaser_signal(handles[0]);
        finish_step(2);
    } else {
        phaser_signal(handles[1]);
        finish_step(1);
        await_step(2);
        REQUIRE(phaser_wait(handles[1]) == 1);
        read_planted();
    }
}

static void far_ahead_of_a_consumer(void)
{
    REQUIRE(phaser_create(&root, 0, NULL) == 0);
    REQUIRE(phaser_join(root, PHASER_SIGNAL_ONLY, &handles[0]) == 0);
    REQUIRE(phaser_join(root, PHASER_SIGNAL_WAIT, &handles[1]) == 0);
    run_threads(2, signal_far_ahead);
}

const struct scenario racy_scenarios[] = {
    {"within_a_phase", within_a_phase},
    {"between_arrival_and_wait", between_arrival_and_wait},
    {"ahead_of_a_slow_waker", ahead_of_a_slow_waker},
    {"ahead_of_a_slow_reducer", ahead_of_a_slow_reducer},
    {"after_a_timeout", after_a_timeout},
    {"far_ahead_of_a_consumer", far_ahead_of_a_consumer},
    {NULL, NULL},
};
