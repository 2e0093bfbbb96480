/* max_lead: signal-only parties are held to a distance from the slowest waiter. */
#include "core/fixture.h"

enum { LEAD = 3 };

struct pipeline {
    phaser_t *phaser;
    phaser_party_t *producer;
    phaser_party_t *watcher;
    struct call *held;
};

/* Signals up to the bound, and starts one signal more. */
static struct pipeline fill(int anonymous_parties)
{
    struct pipeline self = {.phaser = NEW_PHASER(anonymous_parties, .max_lead = LEAD)};
    self.producer = new_party(self.phaser, PHASER_SIGNAL_ONLY);
    self.watcher = new_party(self.phaser, PHASER_WAIT_ONLY);
    for (int phase = 0; phase < LEAD; phase++)
        ck_assert_int_eq(phaser_signal(self.producer), phase);
    self.held = start_party_call(phaser_signal, self.producer);
    wait_for_held_signal(self.phaser);
    return self;
}

START_TEST(each_wait_of_the_slowest_waiter_lets_one_signal_through)
{
    struct pipeline pipeline = fill(0);
    phaser_party_t *quick = new_party(pipeline.phaser, PHASER_WAIT_ONLY);
    for (int phase = 0; phase < 2 * LEAD; phase++) {
        ASSERT_COUNTS(pipeline.phaser, LEAD + phase, 1, 1);
        ck_assert_int_eq(phaser_wait(pipeline.watcher), phase + 1);
        ck_assert_int_eq(finish_call(pipeline.held), LEAD + phase);
        ck_assert_int_eq(phaser_wait(quick), LEAD + phase + 1);
        pipeline.held = start_party_call(phaser_signal, pipeline.producer);
        wait_for_held_signal(pipeline.phaser);
    }
    ck_assert_int_eq(phaser_terminate(pipeline.phaser), 0);
    ck_assert_int_eq(finish_call(pipeline.held), PHASER_TERMINATED);
    destroy(pipeline.phaser);
}

START_TEST(a_waiter_that_leaves_holds_nobody_back)
{
    struct pipeline pipeline = fill(0);
    ck_assert_int_eq(phaser_leave(pipeline.watcher), 0);
    ck_assert_int_eq(finish_call(pipeline.held), LEAD);
    for (int phase = LEAD + 1; phase < 5 * LEAD; phase++)
        ck_assert_int_eq(phaser_signal(pipeline.producer), phase);
    destroy(pipeline.phaser);
}

START_TEST(without_a_waiter_the_bound_is_from_the_current_phase)
{
    struct pipeline pipeline = fill(1);
    ck_assert_int_eq(phaser_leave(pipeline.watcher), 0);
    wait_for_held_signal(pipeline.phaser);
    ck_assert_int_eq(phaser_arrive(pipeline.phaser), 0);
    ck_assert_int_eq(finish_call(pipeline.held), LEAD);
    destroy(pipeline.phaser);
}

START_TEST(a_held_signal_makes_destroy_busy_until_termination_ends_it)
{
    struct pipeline pipeline = fill(0);
    ck_assert_int_eq(phaser_destroy(pipeline.phaser), PHASER_BUSY);
    ck_assert_int_eq(phaser_terminate(pipeline.phaser), 0);
    destroy(pipeline.phaser);
    ck_assert_int_eq(finish_call(pipeline.held), PHASER_TERMINATED);
}

static bool signal_in_callback(int phase, int parties, void *context)
{
    (void)parties;
    phaser_party_t **producer = context;
    ck_assert_int_eq(phaser_signal(*producer), phase + 1);
    ck_assert_int_eq(phaser_signal(*producer), PHASER_DEADLOCK);
    return false;
}

START_TEST(a_signal_that_would_be_held_inside_on_advance_is_a_deadlock)
{
    phaser_party_t *producer;
    phaser_t *p =
        NEW_PHASER(1, .max_lead = 2, .on_advance = signal_in_callback, .context = &producer);
    producer = new_party(p, PHASER_SIGNAL_ONLY);
    ck_assert_int_eq(phaser_signal(producer), 0);
    ck_assert_int_eq(phaser_arrive(p), 0);
    ASSERT_COUNTS(p, 1, 2, 1);
    destroy(p);
}

enum { PRODUCERS = 2, TEAM = 5, ITEMS = 600, MOST_SLOTS = 8 };

struct ring {
    int slots;
    int items[MOST_SLOTS][PRODUCERS]; /* plain memory, which only the phaser orders */
    phaser_party_t *parties[TEAM];
};

/* The producers come first, and the last consumer also signals. */
static void produce_or_consume(int index, void *context)
{
    struct ring *ring = context;
    phaser_party_t *party = ring->parties[index];
    for (int item = 0; item < ITEMS; item++) {
        int *slot = ring->items[item % ring->slots];
        if (index < PRODUCERS) {
            slot[index] = item;
            REQUIRE(phaser_signal(party) == item);
            continue;
        }
        REQUIRE((index == TEAM - 1 ? phaser_next(party) : phaser_wait(party)) == item + 1);
        if (item % 16 == index)
            sched_yield(); /* lets the producers run up to the bound */
        for (int producer = 0; producer < PRODUCERS; producer++)
            REQUIRE(slot[producer] == item);
    }
    REQUIRE(phaser_leave(party) == 0);
}

/* _i + 1 is max_lead. */
START_TEST(a_ring_of_max_lead_plus_2_slots_is_never_overwritten)
{
    phaser_t *root = NEW_PHASER(0, .max_lead = _i + 1);
    phaser_t *child = new_child(root, 0);
    struct ring ring = {.slots = _i + 3};
    for (int i = 0; i < TEAM; i++) {
        phaser_mode_t consumer = i == TEAM - 1 ? PHASER_SIGNAL_WAIT : PHASER_WAIT_ONLY;
        ring.parties[i] =
            new_party(i % 2 ? child : root, i < PRODUCERS ? PHASER_SIGNAL_ONLY : consumer);
    }
    run_jostled_team(TEAM, produce_or_consume, &ring);
    ASSERT_ENDED(root, PHASER_REASON_NO_PARTIES, ITEMS);
    destroy(child);
    destroy(root);
}

void add_tests(TCase *tests)
{
    tcase_add_test(tests, each_wait_of_the_slowest_waiter_lets_one_signal_through);
    tcase_add_test(tests, a_waiter_that_leaves_holds_nobody_back);
    tcase_add_test(tests, without_a_waiter_the_bound_is_from_the_current_phase);
    tcase_add_test(tests, a_held_signal_makes_destroy_busy_until_termination_ends_it);
    tcase_add_test(tests, a_signal_that_would_be_held_inside_on_advance_is_a_deadlock);
    tcase_add_loop_test(tests, a_ring_of_max_lead_plus_2_slots_is_never_overwritten, 0, 4);
}
