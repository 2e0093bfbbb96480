/* Very many threads, at once and one after another, and very many waits. */
#include "scale/size.h"
#include "support/test.h"

#include <phaser.h>

#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/prctl.h>
#include <unistd.h>

static _Atomic int wrong;

static void use_small_stacks(void)
{
    pthread_attr_t attributes;
    pthread_attr_init(&attributes);
    pthread_attr_setstacksize(&attributes, (size_t)PTHREAD_STACK_MIN + (64 << 10));
    ck_assert_int_eq(pthread_setattr_default_np(&attributes), 0);
    pthread_attr_destroy(&attributes);
}

enum { CROWD = 2000 * SCALE, PHASES = 5 };

static phaser_party_t *handles[CROWD];

static void reduce_then_destroy(int index, void *root)
{
    for (int phase = 0; phase < PHASES; phase++) {
        int32_t sum = phase;
        wrong +=
            phaser_allreduce(handles[index], &sum, &sum, 1, PHASER_INT32, PHASER_SUM) != phase + 1;
        wrong += sum != phase * CROWD;
    }
    if (index == 0)
        wrong += phaser_destroy(root) != 0;
}

START_TEST(two_thousand_threads_meet_and_one_destroys_at_once)
{
    phaser_t *root;
    phaser_shape_t shape = {.fan_in = _i ? 0 : PHASER_MAX_PARTIES};
    use_small_stacks();
    ck_assert_int_eq(phaser_create_tree(&root, CROWD, handles, &shape, NULL), 0);
    run_team(CROWD, reduce_then_destroy, root);
    ck_assert_int_eq(wrong, 0);
}
END_TEST

/* Unlike the heap's own count, this also sees what liburcu maps for each thread. */
static long resident_bytes(void)
{
    char line[128], *rest;
    FILE *file = fopen("/proc/self/statm", "re");
    ck_assert(file && fgets(line, sizeof line, file));
    (void)fclose(file);
    (void)strtol(line, &rest, 10);
    return strtol(rest, NULL, 10) * sysconf(_SC_PAGESIZE);
}

enum { PASSERS = 100000 * SCALE, WAVE = 100 };

static void ignore(int result, void *context)
{
    (void)result, (void)context;
}

static void pass_through(int index, void *p)
{
    (void)index;
    char text[64];
    phaser_party_t *party = NULL;
    int phase = phaser_join(p, PHASER_SIGNAL_WAIT, &party);
    wrong += phaser_notify(p, phase, ignore, NULL, NULL) != 0;
    wrong += phaser_describe(p, text, sizeof text) <= 0; /* makes the thread known to liburcu */
    wrong += phaser_leave(party) != 0;
}

START_TEST(a_hundred_thousand_short_lived_threads_leave_memory_flat)
{
    phaser_t *p;
    use_small_stacks();
    mallopt(M_ARENA_MAX, 1); /* or each arena would keep a batch's worth of free memory */
    ck_assert_int_eq(phaser_create(&p, 1, NULL), 0);
    long heap = heap_bytes(), resident = 0;
    for (int wave = 0; wave < PASSERS / WAVE; wave++) {
        run_team(WAVE, pass_through, p);
        ck_assert_int_eq(phaser_arrive_and_await(p), wave + 1);
        if (wave == PASSERS / WAVE / 10)
            resident = resident_bytes();
    }
    ck_assert_int_eq(wrong, 0);
    ck_assert_int_lt(heap_bytes() - heap, FLAT_BYTES);
    ck_assert_int_lt(resident_bytes() - resident, FLAT_BYTES);
    ck_assert_int_eq(phaser_destroy(p), 0);
}
END_TEST

enum { POLLS = 1000000 * SCALE, POLL_NS = 500, SAMPLE_EVERY = 10000 };

struct stuck {
    phaser_t *phaser;
    phaser_cancel_t *token;
    long heap_at_start;
};

static void poll_stuck_phase(int index, void *context)
{
    (void)index;
    const struct stuck *stuck = context;
    for (int i = 0; i < POLLS / 2; i++) {
        wrong += phaser_await_for(stuck->phaser, 0, POLL_NS, stuck->token) != PHASER_TIMED_OUT;
        if (i % SAMPLE_EVERY == 0)
            wrong += heap_bytes() - stuck->heap_at_start >= FLAT_BYTES;
    }
}

START_TEST(a_million_short_cancellable_waits_on_a_stuck_phase_leave_memory_flat)
{
    struct stuck stuck = {.heap_at_start = heap_bytes()};
    /* Only a wait that is about to sleep makes a node. Without timer slack it is soon over. */
    phaser_options_t options = {.wait_policy = PHASER_POLICY_PASSIVE};
    prctl(PR_SET_TIMERSLACK, 1);
    ck_assert_int_eq(phaser_create(&stuck.phaser, 1, &options), 0);
    ck_assert_int_eq(phaser_cancel_create(&stuck.token), 0);
    run_team(2, poll_stuck_phase, &stuck);
    ck_assert_int_eq(wrong, 0);
    ck_assert_int_lt(heap_bytes() - stuck.heap_at_start, FLAT_BYTES);
    ck_assert_int_eq(phaser_arrive_and_await(stuck.phaser), 1);
    ck_assert_int_eq(phaser_cancel_destroy(stuck.token), 0);
    ck_assert_int_eq(phaser_destroy(stuck.phaser), 0);
}
END_TEST

void add_tests(TCase *tests)
{
    tcase_add_loop_test(tests, two_thousand_threads_meet_and_one_destroys_at_once, 0, 2);
    tcase_add_test(tests, a_hundred_thousand_short_lived_threads_leave_memory_flat);
    tcase_add_test(tests, a_million_short_cancellable_waits_on_a_stuck_phase_leave_memory_flat);
}
