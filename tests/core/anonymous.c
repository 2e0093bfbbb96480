/* An anonymous arrival counts only for an anonymous party, and one candidate is always elected. */
#include "core/fixture.h"

#include <stdatomic.h>

enum other { HANDLE, CHILD, OTHERS };

START_TEST(an_anonymous_arrival_never_stands_in_for_another_party)
{
    phaser_t *root = new_root(0);
    phaser_t *p = _i / OTHERS ? new_child(root, 0) : root;
    ck_assert_int_eq(phaser_bulk_register(p, 2), 0);
    ck_assert_int_eq(phaser_arrive(p), 0);
    phaser_party_t *party = _i % OTHERS == HANDLE ? new_party(p, PHASER_SIGNAL_WAIT) : NULL;
    phaser_t *child = party ? NULL : new_child(p, 1);
    for (int phase = 0, left = 1; phase < 3; left = 1 - phase++) {
        ck_assert_int_eq(phaser_bulk_arrive(p, left + 1), PHASER_NOT_REGISTERED);
        ck_assert(!left || phaser_arrive_and_deregister(p) == phase);
        ck_assert_int_eq(phaser_arrive(p), PHASER_NOT_REGISTERED);
        ck_assert_int_eq(phaser_arrive_and_deregister(p), PHASER_NOT_REGISTERED);
        ck_assert_int_eq(phaser_unarrived_parties(p), 1);
        ck_assert_int_eq(party ? phaser_next(party) : phaser_arrive_and_await(child), phase + 1);
    }
    phaser_destroy(child);
    if (p != root)
        destroy(p);
    destroy(root);
}

enum { CANDIDATES = 3, PHASES = 300 };

struct election {
    phaser_t *at[CANDIDATES];
    phaser_t *root;
    phaser_party_t *party;
    int way;
    atomic_int elected[PHASES];
};

enum way { BY_ARRIVING, BY_SIGNALLING, BY_LEAVING, WAYS };

/* The thread that is no candidate comes last in even phases, and at any time in odd ones. */
static void complete_phase(struct election *self, int phase)
{
    WAIT_UNTIL(phaser_phase(self->root) == phase &&
               (phase % 2 || phaser_unarrived_parties(self->root) == 1));
    if (self->way == BY_SIGNALLING) {
        REQUIRE(phaser_signal(self->party) == phase);
    } else if (self->way == BY_LEAVING) {
        REQUIRE(phaser_register(self->root) == phase && phaser_arrive(self->root) == phase);
        REQUIRE(phaser_arrive_and_deregister(self->root) == phase);
    } else {
        REQUIRE(phaser_arrive(self->root) == phase);
    }
}

static void take_part(int index, void *context)
{
    struct election *self = context;
    for (int phase = 0; phase < PHASES; phase++) {
        bool elected = false;
        if (index == CANDIDATES)
            complete_phase(self, phase);
        else
            REQUIRE(phaser_arrive_and_elect(self->at[index], &elected) == phase + 1);
        self->elected[phase] += elected;
    }
}

START_TEST(one_candidate_is_elected_whoever_completes_the_phase)
{
    static struct election self;
    self = (struct election){.way = _i % WAYS};
    self.root = new_root(self.way != BY_SIGNALLING);
    phaser_t *child = new_child(self.root, 0);
    self.party = self.way == BY_SIGNALLING ? new_party(self.root, PHASER_SIGNAL_ONLY) : NULL;
    for (int i = 0; i < CANDIDATES; i++) {
        self.at[i] = _i / WAYS && i > 0 ? child : self.root;
        ck_assert_int_eq(phaser_register(self.at[i]), 0);
    }
    run_team(CANDIDATES + 1, take_part, &self);
    for (int phase = 0; phase < PHASES; phase++)
        REQUIRE(self.elected[phase] == 1);
    destroy(child);
    destroy(self.root);
}

static int elect(phaser_t *p)
{
    bool elected = false;
    return phaser_arrive_and_elect(p, &elected) == 1 && elected;
}

START_TEST(a_sleeping_candidate_is_elected_though_later_phases_have_gone_by)
{
    phaser_t *p = new_root(2);
    struct call *candidate = start_call(elect, p);
    wait_for_sleeper(p, 0);
    ck_assert_int_eq(phaser_arrive(p), 0);
    for (int phase = 1; phase < 100; phase++)
        REQUIRE(phaser_bulk_arrive(p, 2) == phase);
    ck_assert_int_eq(finish_call(candidate), 1);
    destroy(p);
}

void add_tests(TCase *tests)
{
    tcase_add_loop_test(tests, an_anonymous_arrival_never_stands_in_for_another_party, 0,
                        2 * OTHERS);
    tcase_add_loop_test(tests, one_candidate_is_elected_whoever_completes_the_phase, 0, 2 * WAYS);
    tcase_add_test(tests, a_sleeping_candidate_is_elected_though_later_phases_have_gone_by);
}
