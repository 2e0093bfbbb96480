/* A reduction never lacks a party without saying so. */
#include "core/fixture.h"

enum { TEAM = 5, ABSTAINER = 1 };

struct team {
    phaser_t *root;
    phaser_party_t *parties[TEAM];
    phaser_reduction_info_t info;
    int count;
};

static bool note_info(int phase, int parties, void *context)
{
    (void)phase, (void)parties;
    struct team *team = context;
    team->count = phaser_reduction_info(team->root, &team->info);
    return false;
}

static void start(struct team *team, int fan_in)
{
    ck_assert_int_eq(
        phaser_create_tree(&team->root, TEAM, team->parties, &(phaser_shape_t){.fan_in = fan_in},
                           &(phaser_options_t){.on_advance = note_info, .context = team}),
        0);
}

/* One party abstains, those in the set `signallers` only signal, and the rest contribute 1. */
static void run_phase(struct team *team, int phase, unsigned signallers, int32_t *sums)
{
    for (int i = 0; i < TEAM; i++) {
        phaser_party_t *party = team->parties[i];
        sums[i] = -1;
        int signalled = signallers >> i & 1 ? phaser_signal(party)
                        : i == ABSTAINER    ? phaser_abstain(party)
                                            : phaser_contribute(party, &(int32_t){1}, &sums[i], 1,
                                                                PHASER_INT32, PHASER_SUM);
        REQUIRE(signalled == phase);
    }
}

START_TEST(everyone_learns_of_a_party_that_only_signalled_and_the_next_phase_works)
{
    struct team team;
    int32_t sums[TEAM];
    start(&team, _i / TEAM ? 2 : TEAM);
    for (int phase = 0; phase < 4; phase++) {
        bool lacks = phase % 2 == 0;
        run_phase(&team, phase, lacks ? 1U << _i % TEAM : 0, sums);
        ck_assert_int_eq(team.count, lacks ? PHASER_MISMATCH : 1);
        ck_assert_int_eq(team.info.signallers, lacks);
        for (int i = 0; i < TEAM; i++) {
            ck_assert_int_eq(phaser_wait(team.parties[i]), lacks ? PHASER_MISMATCH : phase + 1);
            ck_assert_int_eq(sums[i], lacks || i == ABSTAINER ? -1 : TEAM - 1);
            ck_assert_int_eq(phaser_contributors(team.parties[i]), lacks ? 0 : TEAM - 1);
        }
    }
    ck_assert(team.info.contributors == TEAM - 1 && team.info.abstainers == 1);
    ck_assert(team.info.size == 4 && team.info.type == PHASER_INT32 && team.info.op == PHASER_SUM);
    destroy(team.root);
}

START_TEST(an_abstention_among_plain_signals_is_a_plain_barrier)
{
    struct team team;
    int32_t sums[TEAM];
    start(&team, 2);
    run_phase(&team, 0, ~(1U << ABSTAINER), sums);
    ck_assert(team.count == 0 && team.info.abstainers == 1 && team.info.signallers == TEAM - 1);
    for (int i = 0; i < TEAM; i++)
        ck_assert(phaser_wait(team.parties[i]) == 1 && phaser_contributors(team.parties[i]) == 0);
    destroy(team.root);
}

START_TEST(a_party_that_leaves_is_lacking_only_if_it_had_signalled)
{
    phaser_t *p = new_root(0);
    phaser_party_t *stays = new_party(p, PHASER_SIGNAL_WAIT);
    phaser_party_t *goes = new_party(p, PHASER_SIGNAL_WAIT);
    ck_assert_int_eq(phaser_signal(new_party(p, PHASER_SIGNAL_ONLY)), 0);
    ck_assert(!_i || phaser_signal(goes) == 0);
    ck_assert_int_eq(phaser_leave(goes), 0);
    int32_t sum = 1;
    ck_assert_int_eq(phaser_allreduce(stays, &sum, &sum, 1, PHASER_INT32, PHASER_SUM),
                     _i ? PHASER_MISMATCH : 1);
    ck_assert_int_eq(phaser_contributors(stays), !_i);
    destroy(p);
}

START_TEST(a_party_that_reopens_a_child_is_in_its_sum)
{
    phaser_t *root = new_root(1);
    phaser_t *child = new_child(root, 0);
    phaser_party_t *parties[2];
    int32_t sums[] = {1, 2};
    for (int i = 0; i < 2; i++) {
        parties[i] = new_party(child, PHASER_SIGNAL_WAIT);
        ck_assert_int_eq(
            phaser_contribute(parties[i], &sums[i], &sums[i], 1, PHASER_INT32, PHASER_SUM), 0);
    }
    ck_assert_int_eq(phaser_arrive(root), 0);
    for (int i = 0; i < 2; i++)
        ck_assert(phaser_wait(parties[i]) == 1 && sums[i] == 3);
    destroy(child);
    destroy(root);
}

START_TEST(the_calls_refuse_what_they_cannot_serve)
{
    phaser_t *p = new_root(1);
    phaser_party_t *party = new_party(p, PHASER_SIGNAL_WAIT);
    phaser_reduction_info_t info;
    ck_assert_int_eq(phaser_abstain(NULL), PHASER_INVALID);
    ck_assert_int_eq(phaser_contributors(NULL), PHASER_INVALID);
    ck_assert_int_eq(phaser_reduction_info(p, &info), PHASER_INVALID);
    ck_assert_int_eq(phaser_abstain(new_party(p, PHASER_WAIT_ONLY)), PHASER_INVALID);
    ck_assert_int_eq(phaser_abstain(party), 0);
    ck_assert_int_eq(phaser_abstain(party), PHASER_INVALID);
    ASSERT_COUNTS(p, 0, 2, 1);
    destroy(p);
}

START_TEST(the_last_phase_reports_its_failure_once)
{
    phaser_t *p = NEW_PHASER(0, .on_advance = end_at_phase, .context = &(int){0});
    phaser_party_t *signaller = new_party(p, PHASER_SIGNAL_WAIT);
    phaser_party_t *contributor = new_party(p, PHASER_SIGNAL_WAIT);
    int32_t sum = 1;
    ck_assert_int_eq(phaser_signal(signaller), 0);
    ck_assert_int_eq(phaser_allreduce(contributor, &sum, &sum, 1, PHASER_INT32, PHASER_SUM),
                     PHASER_MISMATCH);
    ck_assert_int_eq(phaser_wait(signaller), PHASER_MISMATCH);
    ck_assert_int_eq(phaser_wait(signaller), PHASER_TERMINATED);
    ck_assert_int_eq(phaser_next(contributor), PHASER_TERMINATED);
    destroy(p);
}

void add_tests(TCase *tests)
{
    tcase_add_loop_test(tests,
                        everyone_learns_of_a_party_that_only_signalled_and_the_next_phase_works, 0,
                        2 * TEAM);
    tcase_add_test(tests, an_abstention_among_plain_signals_is_a_plain_barrier);
    tcase_add_loop_test(tests, a_party_that_leaves_is_lacking_only_if_it_had_signalled, 0, 2);
    tcase_add_test(tests, a_party_that_reopens_a_child_is_in_its_sum);
    tcase_add_test(tests, the_calls_refuse_what_they_cannot_serve);
    tcase_add_test(tests, the_last_phase_reports_its_failure_once);
}
