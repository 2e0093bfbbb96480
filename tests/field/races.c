/* Races that have broken other barriers. Where one schedule matters, the spy forces it. */
#include "field/waiter.h"

static int call_destroy(struct waiter *self)
{
    int phase = phaser_arrive_and_await(self->phaser);
    return phase == 1 ? phaser_destroy(self->phaser) : phase;
}

START_TEST(destroy_frees_nothing_until_a_woken_waiter_is_out)
{
    phaser_t *p = new_phaser(2, PASSIVE);
    long blocks = spy_live_blocks();
    struct waiter slow = {.phaser = p, .spy.hold = _i};
    struct waiter destroyer = {.phaser = p, .call = call_destroy};
    start_sleeper(&slow);
    start_sleeper(&destroyer);
    ck_assert_int_eq(spy_live_blocks(), blocks);
    slow.spy.hold = HOLD_NOWHERE;
    ck_assert_int_eq(finish_waiter(&slow), 1);
    ck_assert_int_eq(finish_waiter(&destroyer), 0);
    ck_assert_int_lt(spy_live_blocks(), blocks);
}
END_TEST

enum { MOST_ADVANCES = 4 };

/* In each phase a new sleeper arms the futex word again, which could pass for the old arming. */
START_TEST(a_delayed_waiter_is_not_lost_while_others_advance_and_sleep_again)
{
    int advances = 1 + _i / 2;
    phaser_t *p = new_phaser(1, PASSIVE);
    struct waiter delayed = {
        .phaser = p, .call = call_await, .spy.hold = _i % 2 ? HOLD_BEFORE_SLEEP : HOLD_AFTER_SLEEP};
    struct waiter later[MOST_ADVANCES];
    start_sleeper(&delayed);
    for (int i = 0; i < advances; i++) {
        ck_assert_int_eq(phaser_arrive(p), i);
        later[i] = (struct waiter){.phaser = p, .call = call_await, .phase = i + 1};
        start_sleeper(&later[i]);
    }
    WAIT_UNTIL(delayed.spy.held);
    delayed.spy.hold = HOLD_NOWHERE;
    ck_assert_int_eq(finish_waiter(&delayed), advances);
    ck_assert_int_eq(phaser_arrive(p), advances);
    for (int i = 0; i < advances; i++)
        ck_assert_int_gt(finish_waiter(&later[i]), i + 1);
    ck_assert_int_eq(phaser_destroy(p), 0);
}
END_TEST

enum { TEAM = 4, FLIPS = 300 };

struct flip {
    phaser_t *phaser;
    phaser_t *call_up; /* lets the guests in, once they are registered */
    _Atomic int wrong;
};

static bool check_flip(int phase, int parties, void *context)
{
    struct flip *flip = context;
    flip->wrong += parties != (phase % 2 ? 1 : TEAM);
    return false;
}

/* The guests are registered in each even phase, and leave in the odd one after it. */
static void flip_count(int index, void *context)
{
    struct flip *flip = context;
    phaser_t *p = flip->phaser;
    for (int phase = 0; phase < 2 * FLIPS; phase += 2) {
        if (index == 0) {
            flip->wrong += phaser_registered_parties(p) != 1 || phaser_unarrived_parties(p) != 1;
            flip->wrong += phaser_bulk_register(p, TEAM - 1) != phase;
        }
        phaser_arrive_and_await(flip->call_up);
        flip->wrong += phaser_arrive_and_await(p) != phase + 1;
        flip->wrong += index == 0 ? phaser_arrive_and_await(p) != phase + 2
                                  : phaser_arrive_and_deregister(p) != phase + 1;
    }
}

START_TEST(counts_stay_exact_when_they_flip_between_one_and_many)
{
    struct flip flip = {.call_up = new_phaser(TEAM, DEFAULTS)};
    phaser_options_t options = {.on_advance = _i ? check_flip : NULL, .context = &flip};
    flip.phaser = new_phaser(1, options);
    run_team(TEAM, flip_count, &flip);
    ck_assert_int_eq(flip.wrong, 0);
    ck_assert_int_eq(phaser_phase(flip.phaser), FLIPS + FLIPS);
    ck_assert_int_eq(phaser_destroy(flip.phaser), 0);
    ck_assert_int_eq(phaser_destroy(flip.call_up), 0);
}
END_TEST

START_TEST(a_slow_waiter_gets_its_phase_though_termination_came_next)
{
    phaser_t *p = new_phaser(2, PASSIVE);
    struct waiter slow = {.phaser = p, .spy.hold = _i};
    start_sleeper(&slow);
    ck_assert_int_eq(phaser_arrive_and_await(p), 1);
    ck_assert_int_eq(phaser_terminate(p), 0);
    slow.spy.hold = HOLD_NOWHERE;
    ck_assert_int_eq(finish_waiter(&slow), 1);
    ck_assert_int_eq(phaser_destroy(p), 0);
}
END_TEST

enum { DUELS = 200 };

struct duel {
    phaser_t *phaser;
    int rounds[TEAM];
};

static void advance_or_terminate(int index, void *context)
{
    struct duel *duels = context;
    for (int i = 0; i < DUELS; i++) {
        struct duel *duel = &duels[i];
        if (index == TEAM) {
            phaser_await(duel->phaser, 0);
            phaser_terminate(duel->phaser);
            continue;
        }
        while (phaser_arrive_and_await(duel->phaser) >= 0)
            duel->rounds[index]++;
    }
}

static bool go_on(int phase, int parties, void *context)
{
    (void)phase, (void)parties, (void)context;
    return false;
}

START_TEST(all_agree_on_the_last_phase_when_termination_races_an_advance)
{
    static struct duel duels[DUELS];
    for (int i = 0; i < DUELS; i++)
        duels[i] = (struct duel){
            .phaser = new_phaser(TEAM, (phaser_options_t){.on_advance = i % 2 ? go_on : NULL})};
    run_team(TEAM + 1, advance_or_terminate, duels);
    for (int i = 0; i < DUELS; i++) {
        phaser_termination_t end;
        ck_assert_int_eq(phaser_termination(duels[i].phaser, &end), 0);
        for (int party = 0; party < TEAM; party++)
            ck_assert_int_eq(duels[i].rounds[party], end.phase);
        ck_assert_int_eq(phaser_destroy(duels[i].phaser), 0);
    }
}
END_TEST

START_TEST(the_others_go_on_when_parties_that_never_started_are_deregistered)
{
    enum { PLANNED = 7 };
    phaser_t *p = new_phaser(PLANNED, DEFAULTS);
    struct waiter started[TEAM];
    for (int i = 0; i < TEAM; i++) {
        started[i] = (struct waiter){.phaser = p};
        start_sleeper(&started[i]);
    }
    for (int i = TEAM; i < PLANNED; i++)
        ck_assert_int_eq(phaser_arrive_and_deregister(p), 0);
    for (int i = 0; i < TEAM; i++)
        ck_assert_int_eq(finish_waiter(&started[i]), 1);
    ck_assert_int_eq(phaser_unarrived_parties(p), TEAM);
    ck_assert_int_eq(phaser_destroy(p), 0);
}
END_TEST

START_TEST(registration_number_65536_is_refused_and_the_phaser_still_works)
{
    phaser_t *p = new_phaser(PHASER_MAX_PARTIES - 1, DEFAULTS);
    phaser_t *child = new_phaser(0, (phaser_options_t){.parent = p});
    phaser_party_t *party = NULL;
    ck_assert_int_eq(phaser_bulk_register(p, 2), PHASER_TOO_MANY_PARTIES);
    ck_assert_int_eq(phaser_register(p), 0);
    ck_assert_int_eq(phaser_register(p), PHASER_TOO_MANY_PARTIES);
    ck_assert_int_eq(phaser_join(p, PHASER_SIGNAL_WAIT, &party), PHASER_TOO_MANY_PARTIES);
    ck_assert_int_eq(phaser_register(child), PHASER_TOO_MANY_PARTIES);
    ck_assert_int_eq(phaser_registered_parties(child), 0);
    ck_assert_int_eq(phaser_bulk_arrive(p, PHASER_MAX_PARTIES - 1), 0);
    ck_assert_int_eq(phaser_arrive_and_await(p), 1);
    ck_assert_int_eq(phaser_unarrived_parties(p), PHASER_MAX_PARTIES);
    ck_assert_int_eq(phaser_destroy(child), 0);
    ck_assert_int_eq(phaser_destroy(p), 0);
}
END_TEST

void add_tests(TCase *tests)
{
    tcase_add_loop_test(tests, destroy_frees_nothing_until_a_woken_waiter_is_out, HOLD_BEFORE_SLEEP,
                        HOLD_AFTER_SLEEP + 1);
    tcase_add_loop_test(tests, a_delayed_waiter_is_not_lost_while_others_advance_and_sleep_again, 0,
                        2 * MOST_ADVANCES);
    tcase_add_loop_test(tests, counts_stay_exact_when_they_flip_between_one_and_many, 0, 2);
    tcase_add_loop_test(tests, a_slow_waiter_gets_its_phase_though_termination_came_next,
                        HOLD_BEFORE_SLEEP, HOLD_AFTER_SLEEP + 1);
    tcase_add_test(tests, all_agree_on_the_last_phase_when_termination_races_an_advance);
    tcase_add_test(tests, the_others_go_on_when_parties_that_never_started_are_deregistered);
    tcase_add_test(tests, registration_number_65536_is_refused_and_the_phaser_still_works);
}
