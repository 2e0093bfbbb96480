/* Correct programs, on which the sanitizer must stay silent. Each leans on one guarantee alone, so
 * that no other call's ordering can stand in for it. The soak test covers the mixtures. */
#include "scenario.h"

#include <stdlib.h>
#include <string.h>
#include <sys/eventfd.h>
#include <unistd.h>

enum { TEAM = 4, PHASES = 50, CHUNKED = 80000, MAX_LEAD = 2, SLOTS = MAX_LEAD + 2 };
enum { LONG_WAIT_NS = 10 * 1000 * 1000 };

static phaser_t *root;
static phaser_party_t *handles[TEAM];
static phaser_cancel_t *token;
static int cells[2][TEAM], message;

static void create(int parties, phaser_options_t options)
{
    REQUIRE(phaser_create(&root, parties, &options) == 0);
}

static void create_tree(int fan_in, phaser_options_t options)
{
    REQUIRE(phaser_create_tree(&root, TEAM, handles, &(phaser_shape_t){.fan_in = fan_in},
                               &options) == 0);
}

static void run_and_destroy(int threads, void (*body)(int index))
{
    run_threads(threads, body);
    REQUIRE(phaser_destroy(root) == 0);
}

static void read_cells(int phase)
{
    for (int i = 0; i < TEAM; i++)
        REQUIRE(cells[phase & 1][i] == phase);
}

static bool summarise(int phase, int parties, void *context)
{
    (void)parties, (void)context;
    read_cells(phase);
    message = phase;
    return phase == PHASES - 1;
}

static int (*pass)(int index);
static bool has_callback;

static void exchange_cells(int index)
{
    for (int phase = 0; phase < PHASES; phase++) {
        cells[phase & 1][index] = phase;
        bool ends = has_callback && phase == PHASES - 1;
        REQUIRE(pass(index) == (ends ? PHASER_TERMINATED : phase + 1));
        read_cells(phase);
        REQUIRE(!has_callback || message == phase);
    }
}

static int pass_barrier(int index)
{
    (void)index;
    return phaser_arrive_and_await(root);
}

static int pass_split(int index)
{
    (void)index;
    return phaser_await(root, phaser_arrive(root));
}

static int pass_by_asking(int index)
{
    (void)index;
    int phase = phaser_arrive(root), now;
    while ((now = phaser_phase(root)) == phase)
        sched_yield();
    return now;
}

static int pass_tree(int index)
{
    return phaser_next(handles[index]);
}

static void barriers(void)
{
    static int (*const ways[])(int) = {pass_barrier, pass_split, pass_by_asking, pass_tree};
    for (size_t i = 0; i < 2 * sizeof ways / sizeof *ways; i++) {
        pass = ways[i / 2];
        has_callback = i % 2;
        phaser_options_t options = {.on_advance = has_callback ? summarise : NULL};
        if (pass == pass_tree)
            create_tree(2, options);
        else
            create(TEAM, options);
        run_and_destroy(TEAM, exchange_cells);
    }
}

/* Thread 0 produces. A consumer without a handle is an anonymous party. */
static void stream_through_ring(int index)
{
    static int ring[SLOTS];
    for (int phase = 0; phase < 10 * PHASES; phase++) {
        if (index == 0) {
            ring[phase % SLOTS] = phase;
            REQUIRE(phaser_signal(handles[0]) == phase);
            continue;
        }
        int next = handles[index] ? phaser_wait(handles[index]) : phaser_arrive_and_await(root);
        REQUIRE(next == phase + 1 && ring[phase % SLOTS] == phase);
    }
}

static void ring_buffer(void)
{
    for (int anonymous = 0; anonymous < TEAM; anonymous++) {
        create(anonymous, (phaser_options_t){.max_lead = MAX_LEAD});
        memset(handles, 0, sizeof handles);
        for (int i = 0; i < TEAM - anonymous; i++)
            REQUIRE(phaser_join(root, i ? PHASER_WAIT_ONLY : PHASER_SIGNAL_ONLY, &handles[i]) == 0);
        run_and_destroy(TEAM, stream_through_ring);
    }
}

static int length;

static void add(void *total, const void *next, int count, void *context)
{
    (void)context;
    for (int i = 0; i < count; i++)
        ((int64_t *)total)[i] += ((const int64_t *)next)[i];
}

static void reduce_then_destroy(int index)
{
    static const phaser_reducer_t adder = {.size = sizeof(int64_t), .combine = add};
    int64_t *data = calloc((size_t)length, sizeof *data);
    REQUIRE(data);
    for (int phase = 0; phase < 4; phase++) {
        phaser_party_t *self = handles[index];
        data[length - 1] = phase;
        int result = phase < 2
                         ? phaser_allreduce_with(self, data, data, length, &adder)
                         : phaser_allreduce(self, data, data, length, PHASER_INT64, PHASER_SUM);
        REQUIRE(result == phase + 1 && data[length - 1] == (int64_t)phase * TEAM);
    }
    if (index == 0)
        REQUIRE(phaser_destroy(root) == 0);
    free(data);
}

static void reductions_and_destroy(void)
{
    static const int lengths[] = {1, 100, CHUNKED};
    for (size_t i = 0; i < 2 * sizeof lengths / sizeof *lengths; i++) {
        length = lengths[i / 2];
        create_tree(i % 2 ? 2 : TEAM, (phaser_options_t){0});
        run_threads(TEAM, reduce_then_destroy);
    }
}

/* Thread 0 writes the message and then acts. Thread 1 learns of the act and then reads. */
static int (*act)(void);
static bool (*learn)(void);

static void hand_over(int index)
{
    if (index == 0) {
        await_step(1);
        message = -1;
        REQUIRE(act() >= 0);
        finish_step(2);
    } else {
        REQUIRE(learn() && message == -1);
    }
}

static void let_it_act(void)
{
    finish_step(1);
    await_step(2);
}

static int act_arrive(void)
{
    return phaser_arrive(root);
}

static int act_terminate(void)
{
    return phaser_terminate(root);
}

static int act_cancel(void)
{
    return phaser_cancel_request(token);
}

static bool learn_by_waiting(void)
{
    let_it_act();
    return phaser_await_until(root, 0, NULL, token) != 0;
}

static bool learn_by_registering(void)
{
    let_it_act();
    return phaser_register(root) != 0;
}

static bool learn_by_asking_why(void)
{
    phaser_termination_t end;
    let_it_act();
    return phaser_termination(root, &end) == 0 && (end.phase == 1 || end.reason);
}

static void double_it(int result, void *number)
{
    *(int *)number *= 2 * (result == 1 && message == -1);
}

static bool learn_by_callback(void)
{
    int number = 1;
    phaser_notice_t *notice;
    REQUIRE(phaser_notify(root, 0, double_it, &number, &notice) == 0);
    let_it_act();
    return phaser_notice_withdraw(notice) == 1 && number == 2;
}

static bool learn_by_descriptor(void)
{
    int fd = eventfd(0, 0);
    eventfd_t count;
    phaser_notice_t *notice;
    REQUIRE(phaser_notify_fd(root, 0, fd, &notice) == 0);
    let_it_act();
    REQUIRE(eventfd_read(fd, &count) == 0 && message == -1);
    return phaser_notice_withdraw(notice) == 1 && close(fd) == 0;
}

static void messages(void)
{
    static const struct {
        int (*act)(void);
        bool (*learn)(void);
    } pairs[] = {
        {act_arrive, learn_by_waiting},        {act_arrive, learn_by_registering},
        {act_arrive, learn_by_asking_why},     {act_arrive, learn_by_callback},
        {act_arrive, learn_by_descriptor},     {act_terminate, learn_by_waiting},
        {act_terminate, learn_by_registering}, {act_terminate, learn_by_asking_why},
        {act_cancel, learn_by_waiting},
    };
    for (size_t i = 0; i < sizeof pairs / sizeof *pairs; i++) {
        act = pairs[i].act;
        learn = pairs[i].learn;
        message = 0;
        create(1, (phaser_options_t){0});
        REQUIRE(phaser_cancel_create(&token) == 0);
        run_and_destroy(2, hand_over);
        REQUIRE(phaser_cancel_destroy(token) == 0);
    }
}

/* Nothing orders these threads. Each spins in vain, and so has the library read the CPU quota. */
static void time_out_in_turn(int index)
{
    await_step(index);
    for (int i = 0; i < 3; i++)
        REQUIRE(phaser_await_for(root, 0, LONG_WAIT_NS, NULL) == PHASER_TIMED_OUT);
    finish_step(index + 1);
    await_step(TEAM);
}

static void long_waits(void)
{
    create(1, (phaser_options_t){0});
    run_and_destroy(TEAM, time_out_in_turn);
}

const struct scenario correct_scenarios[] = {
    {"long_waits", long_waits}, /* first, while the quota is still read often */
    {"barriers", barriers},
    {"ring_buffer", ring_buffer},
    {"reductions_and_destroy", reductions_and_destroy},
    {"messages", messages},
    {NULL, NULL},
};
