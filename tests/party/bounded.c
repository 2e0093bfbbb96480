/* Joining, leaving and a held signal all end within a bound. */
#include "core/fixture.h"

#include <stdatomic.h>

START_TEST(a_registration_during_an_advance_has_the_next_phase_to_itself)
{
    struct advance_hold hold = {0};
    phaser_t *root = NEW_PHASER(1, .on_advance = hold_advance, .context = &hold);
    phaser_t *child = new_child(root, 0);
    begin_held_advance(root, &hold);
    struct call *registration = start_call(phaser_register, _i ? child : root);
    wait_for_sleeper(root, 0);
    release_advance(&hold);
    ck_assert_int_eq(phaser_arrive(root), 1); /* most likely before the other thread has woken */
    ck_assert_int_eq(finish_call(registration), 1);
    ASSERT_COUNTS(root, 1, 2, 1);
    destroy(child);
    destroy(root);
}

enum { BACKLOG = 20, LAST = 2000, MANY = 200 };

struct race {
    phaser_t *phaser;
    phaser_party_t *producer;
    int64_t timeout_ns;
    atomic_int signalled;
    atomic_int by_leaver;
    pthread_t leaver;
};

/* Each of the leaver's phases lasts for two more signals, unless the producer comes to wait. */
static bool keep_behind(int phase, int parties, void *context)
{
    (void)parties;
    struct race *race = context;
    if (pthread_equal(pthread_self(), race->leaver)) {
        race->by_leaver++;
        int before = race->signalled;
        WAIT_UNTIL(race->signalled > before + 1 || signal_is_held(race->phaser));
    }
    return phase == LAST;
}

static void *stay_ahead(void *context)
{
    struct race *race = context;
    while (phaser_signal_for(race->producer, race->timeout_ns, NULL) >= 0) {
        race->signalled++;
        WAIT_UNTIL(phaser_phase(race->phaser) < 0 || race->by_leaver > 0 ||
                   race->signalled <= BACKLOG);
    }
    return NULL;
}

START_TEST(a_producer_that_outpaces_on_advance_takes_over_from_a_leaver)
{
    static struct race race;
    race = (struct race){.timeout_ns = _i ? ONE_HOUR : 0};
    race.phaser = NEW_PHASER(1, .on_advance = keep_behind, .context = &race);
    race.producer = new_party(race.phaser, PHASER_SIGNAL_ONLY);
    race.leaver = pthread_self();
    pthread_t producer = start_thread(stay_ahead, &race);
    WAIT_UNTIL(race.signalled > BACKLOG);
    ck_assert_int_eq(phaser_arrive_and_deregister(race.phaser), 0);
    join_thread(producer);
    ck_assert_int_lt(race.by_leaver, MANY);
    ASSERT_ENDED(race.phaser, PHASER_REASON_CALLBACK, LAST);
    destroy(race.phaser);
}

static phaser_cancel_t *token;

static int signal_with_token(phaser_party_t *party)
{
    return phaser_signal_until(party, NULL, token);
}

START_TEST(a_held_signal_that_gives_up_is_not_made_and_may_be_repeated)
{
    phaser_t *p = NEW_PHASER(0, .max_lead = 1);
    phaser_party_t *producer = new_party(p, PHASER_SIGNAL_ONLY);
    phaser_party_t *consumer = new_party(p, PHASER_WAIT_ONLY);
    token = new_token();
    ck_assert_int_eq(phaser_signal_for(producer, 0, NULL), 0);
    struct call *held = start_party_call(signal_with_token, producer);
    wait_for_held_signal(p);
    ck_assert_int_eq(phaser_cancel_request(token), 0);
    ck_assert_int_eq(finish_call(held), PHASER_CANCELLED);
    int64_t began = monotonic_ns();
    ck_assert_int_eq(phaser_signal_for(producer, ONE_MILLISECOND, NULL), PHASER_TIMED_OUT);
    ck_assert_int_ge(monotonic_ns() - began, ONE_MILLISECOND);
    ck_assert_int_eq(phaser_signal_until(producer, &(struct timespec){0}, NULL), PHASER_TIMED_OUT);
    ck_assert_int_eq(phaser_signal_until(producer, &(struct timespec){.tv_nsec = -1}, NULL),
                     PHASER_INVALID);
    ck_assert_int_eq(phaser_phase(p), 1);
    ck_assert_int_eq(phaser_wait(consumer), 1);
    ck_assert_int_eq(phaser_signal_for(producer, ONE_HOUR, token), 1);
    ck_assert_int_eq(phaser_cancel_destroy(token), 0);
    destroy(p);
}

START_TEST(only_the_slowest_waiter_wakes_a_held_signal)
{
    phaser_t *p = NEW_PHASER(0, .max_lead = 1);
    phaser_party_t *producer = new_party(p, PHASER_SIGNAL_ONLY);
    phaser_party_t *consumers[MANY];
    for (int i = 0; i < MANY; i++)
        consumers[i] = new_party(p, PHASER_WAIT_ONLY);
    ck_assert_int_eq(phaser_signal(producer), 0);
    struct call *held = start_party_call(phaser_signal, producer);
    wait_for_held_signal(p);
    for (int i = 0; i < MANY; i++)
        REQUIRE(held_signal_wakes(p) == 0 && phaser_wait(consumers[i]) == 1);
    ck_assert_int_eq(finish_call(held), 1);
    destroy(p);
}

static bool count_once_reserved(int phase, int parties, void *root)
{
    const phaser_t *p = *(phaser_t **)root;
    wait_for_sleeper(p, phase);
    return phaser_registered_parties(p) != parties || phaser_arrived_parties(p) != parties;
}

START_TEST(on_advance_does_not_count_a_registration_that_waits_for_it)
{
    phaser_t *p = NEW_PHASER(1, .on_advance = count_once_reserved, .context = &p);
    struct call *arrival = start_call(phaser_arrive, p);
    WAIT_UNTIL(phaser_unarrived_parties(p) == 0);
    ck_assert_int_eq(phaser_register(p), 1);
    ck_assert_int_eq(finish_call(arrival), 0);
    destroy(p);
}

void add_tests(TCase *tests)
{
    tcase_add_loop_test(tests, a_registration_during_an_advance_has_the_next_phase_to_itself, 0, 2);
    tcase_add_loop_test(tests, a_producer_that_outpaces_on_advance_takes_over_from_a_leaver, 0, 2);
    tcase_add_test(tests, a_held_signal_that_gives_up_is_not_made_and_may_be_repeated);
    tcase_add_test(tests, only_the_slowest_waiter_wakes_a_held_signal);
    tcase_add_test(tests, on_advance_does_not_count_a_registration_that_waits_for_it);
}
