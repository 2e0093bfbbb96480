/* Handles on real threads: large arrays, and every kind of party coming and going at once. */
#include "core/fixture.h"

#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>

enum { TEAM = 4, MILLION = 1000000 };

/* Lengths around the points where the data moves out of line and is shared out, up and down. */
static const int lengths[] = {1, 12, 13, 4096, 4097, MILLION, 3, 140001, 8192};

static void sum_arrays(int index, void *context)
{
    phaser_party_t *party = ((phaser_party_t **)context)[index];
    uint32_t *data = malloc(MILLION * sizeof *data);
    REQUIRE(data);
    for (int round = 0; round < COUNT_OF(lengths); round++) {
        int length = lengths[round];
        for (int i = 0; i < length; i++)
            data[i] = (uint32_t)(i + round) << index;
        if (index % 2) {
            REQUIRE(phaser_contribute(party, data, data, length, PHASER_UINT32, PHASER_SUM) ==
                    round);
            REQUIRE(phaser_wait(party) == round + 1);
        } else {
            REQUIRE(phaser_allreduce(party, data, data, length, PHASER_UINT32, PHASER_SUM) ==
                    round + 1);
        }
        for (int i = 0; i < length; i++)
            REQUIRE(data[i] == (uint32_t)(i + round) * ((1U << TEAM) - 1));
    }
    free(data);
}

/* _i is whether the phaser is tiered. */
START_TEST(a_team_sums_arrays_of_up_to_a_million_elements_in_place)
{
    phaser_t *p;
    phaser_party_t *handles[TEAM];
    const phaser_shape_t shape = {.fan_in = _i ? 2 : TEAM};
    ck_assert_int_eq(phaser_create_tree(&p, TEAM, handles, &shape, NULL), 0);
    run_team(TEAM, sum_arrays, handles);
    destroy(p);
}

static _Thread_local bool is_closer;
static atomic_int taken_by_helper, done_by_closer; /* in elements */

/* The helper takes one part, and is slower over it than the closer is over all the rest. */
static void add_with_company(void *total, const void *next, int count, void *context)
{
    (void)context;
    if (is_closer) {
        WAIT_UNTIL(taken_by_helper > 0);
        done_by_closer += count;
    } else {
        taken_by_helper = count;
        WAIT_UNTIL(done_by_closer == MILLION - count);
        for (int i = 0; i < 20; i++)
            sched_yield(); /* lets a closer that does not wait get ahead */
    }
    for (int i = 0; i < count; i++)
        ((unsigned char *)total)[i] += ((const unsigned char *)next)[i];
}

START_TEST(a_sleeping_waiter_is_woken_to_share_the_work_on_a_large_array)
{
    static unsigned char data[MILLION];
    const phaser_reducer_t reducer = {1, add_with_company, NULL};
    phaser_t *p;
    phaser_party_t *handles[2];
    ck_assert_int_eq(phaser_create_tree(&p, 2, handles, NULL, NULL), 0);
    memset(data, 21, sizeof data);
    is_closer = true;
    ck_assert_int_eq(phaser_contribute_with(handles[0], data, NULL, MILLION, &reducer), 0);
    struct call *waiter = start_party_call(phaser_wait, handles[0]);
    wait_for_sleeper(p, 0);
    ck_assert_int_eq(phaser_allreduce_with(handles[1], data, data, MILLION, &reducer), 1);
    ck_assert_int_eq(finish_call(waiter), 1);
    for (int i = 0; i < MILLION; i++)
        REQUIRE(data[i] == 42);
    destroy(p);
}

enum { HOMES = 4, CROWD = 6, PHASES = 1500, LONGEST_STAY = 6 };

struct fair {
    phaser_t *homes[HOMES];
    /* Relaxed, so that only the phaser orders them. */
    atomic_int contributed[PHASES + LONGEST_STAY];
    atomic_int signalled[PHASES + LONGEST_STAY];
    int signalled_in_time[PHASES + 1];
};

static void add(atomic_int *total, int amount)
{
    atomic_fetch_add_explicit(total, amount, memory_order_relaxed);
}

static bool audit(int phase, int parties, void *context)
{
    (void)parties;
    struct fair *fair = context;
    const void *data = &(int32_t){0};
    REQUIRE(phaser_reduction(fair->homes[0], &data) >= 0);
    REQUIRE(*(const int32_t *)data == fair->contributed[phase]);
    fair->signalled_in_time[phase] = fair->signalled[phase];
    return phase == PHASES;
}

/* One phase in the given mode. Returns the party's next phase, or an error. */
static int take_part(struct fair *fair, phaser_party_t *party, phaser_mode_t mode, int32_t value)
{
    int phase = phaser_party_phase(party);
    if (mode == PHASER_WAIT_ONLY)
        return phaser_wait_for(party, 0, NULL); /* everyone else may be waiting too */
    add(&fair->signalled[phase], 1);
    if (mode == PHASER_SIGNAL_ONLY)
        return phaser_signal(party) < 0 ? PHASER_TERMINATED : phaser_party_phase(party);
    add(&fair->contributed[phase], value);
    int result = phaser_allreduce(party, &value, &value, 1, PHASER_INT32, PHASER_SUM);
    REQUIRE(value == fair->contributed[phase]);
    return result;
}

/* Joins, stays for a few phases and leaves. Returns a negative code once the fair is over. */
static int visit(struct fair *fair, unsigned *seed)
{
    phaser_t *home = fair->homes[rand_r(seed) % HOMES];
    int kind = rand_r(seed) % 5;
    if (kind == 4)
        return phaser_register(home) < 0 || phaser_arrive_and_await(home) < 0
                   ? PHASER_TERMINATED
                   : phaser_arrive_and_deregister(home);
    phaser_mode_t mode = (phaser_mode_t)(kind % 3);
    phaser_party_t *party;
    int phase = phaser_join(home, mode, &party);
    if (phase < 0)
        return phase;
    for (int stay = rand_r(seed) % LONGEST_STAY; stay > 0 && phase >= 0; stay--) {
        if (rand_r(seed) % 8 == 0)
            sched_yield(); /* holds the phase up, so that others run ahead */
        int next = take_part(fair, party, mode, rand_r(seed) % 1000);
        if (next == PHASER_TIMED_OUT)
            break;
        REQUIRE(next == phase + 1 || next == PHASER_TERMINATED);
        phase = next;
    }
    if (kind == 3 && phase >= 0) { /* a parting gift */
        add(&fair->contributed[phase], 1);
        REQUIRE(phaser_contribute(party, &(int32_t){1}, NULL, 1, PHASER_INT32, PHASER_SUM) ==
                phase);
    }
    REQUIRE(phaser_leave(party) == 0);
    return phase;
}

static void keep_visiting(int index, void *context)
{
    unsigned seed = (unsigned)index;
    int result;
    while ((result = visit(context, &seed)) >= 0)
        continue;
    REQUIRE(result == PHASER_TERMINATED);
}

START_TEST(every_signal_and_contribution_counts_while_all_kinds_of_party_come_and_go)
{
    static struct fair fair;
    fair.homes[0] = NEW_PHASER(0, .on_advance = audit, .context = &fair);
    for (int i = 1; i < HOMES; i++)
        fair.homes[i] = new_child(fair.homes[i / 3], 0);
    run_jostled_team(CROWD, keep_visiting, &fair);
    ASSERT_ENDED(fair.homes[0], PHASER_REASON_CALLBACK, PHASES);
    for (int phase = 0; phase <= PHASES; phase++)
        REQUIRE(fair.signalled_in_time[phase] == fair.signalled[phase]);
    for (int i = 0; i < HOMES; i++)
        destroy(fair.homes[i]);
}

void add_tests(TCase *tests)
{
    tcase_add_loop_test(tests, a_team_sums_arrays_of_up_to_a_million_elements_in_place, 0, 2);
    tcase_add_test(tests, a_sleeping_waiter_is_woken_to_share_the_work_on_a_large_array);
    tcase_add_test(tests,
                   every_signal_and_contribution_counts_while_all_kinds_of_party_come_and_go);
}
