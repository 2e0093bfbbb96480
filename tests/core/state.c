/* The state word's transitions, without threads. */
#include "core/state.h"
#include "core/fixture.h"

static const uint32_t phases[] = {0, 1, 65535, 65536, PHASE_MASK - 1, PHASE_MASK};
static const unsigned sizes[] = {1, 2, 255, 256, 65534, 65535};

static void expect(state_t state, uint32_t phase, unsigned parties, unsigned unarrived)
{
    ck_assert_uint_eq(state_phase(state), phase);
    ck_assert_uint_eq(state_parties(state), parties);
    ck_assert_uint_eq(state_unarrived(state), unarrived);
    ck_assert(!state_terminated(state));
}

/* Runs `check` on each pair of a phase and a size at which a field could spill into the next. */
static void at_the_edges(void (*check)(uint32_t phase, unsigned parties))
{
    for (int i = 0; i < COUNT_OF(phases); i++)
        for (int j = 0; j < COUNT_OF(sizes); j++)
            check(phases[i], sizes[j]);
}

START_TEST(the_layout_is_that_of_java)
{
    ck_assert_uint_eq(state_arrive(state_start(5, 3), 1, false), 0x0000000500030002);
    ck_assert_uint_eq(state_start(PHASE_MASK, 0), 0x7fffffff00000001);
}

START_TEST(an_empty_state_is_not_a_closed_one)
{
    state_t empty = state_start(7, 0);
    expect(empty, 7, 0, 0);
    ck_assert(state_empty(empty) && !state_closed(empty));
    state_t deserted = state_arrive(state_start(7, 1), 1, true);
    expect(deserted, 7, 0, 0);
    ck_assert(!state_empty(deserted) && state_closed(deserted));
    ck_assert_uint_eq(state_advance(deserted), state_start(8, 0));
    ck_assert_uint_eq(state_advance_if_closed(deserted), deserted);
    ck_assert_uint_eq(state_advance_if_closed(empty), empty);
}

static void check_register(uint32_t phase, unsigned parties)
{
    expect(state_register(state_start(phase, 0), parties), phase, parties, parties);
    state_t one_left = state_arrive(state_start(phase, parties), parties - 1, false);
    expect(state_register(one_left, 65535 - parties), phase, 65535, 65536 - parties);
}

START_TEST(registering_adds_to_both_counts)
{
    at_the_edges(check_register);
}

static void check_arrive(uint32_t phase, unsigned parties)
{
    state_t start = state_start(phase, parties);
    expect(state_arrive(start, 1, false), phase, parties, parties - 1);
    expect(state_arrive(start, 1, true), phase, parties - 1, parties - 1);
    ck_assert(state_closed(state_arrive(start, parties, false)));
    ck_assert(!state_closed(state_arrive(start, parties - 1, false)));
}

START_TEST(arriving_lowers_the_unarrived_and_leaving_both_counts)
{
    at_the_edges(check_arrive);
}

static void check_advance(uint32_t phase, unsigned parties)
{
    state_t closed = state_arrive(state_start(phase, parties), parties, false);
    expect(state_advance(closed), phase == PHASE_MASK ? 0 : phase + 1, parties, parties);
    ck_assert_uint_eq(state_advance_if_closed(closed), state_advance(closed));
    ck_assert_uint_eq(state_advance_if_closed(closed + 1), closed + 1);
}

START_TEST(advancing_resets_the_count_and_wraps_without_terminating)
{
    at_the_edges(check_advance);
}

static void check_reconcile(uint32_t phase, unsigned parties)
{
    state_t child = state_arrive(state_start(phase, parties), 1, false);
    state_t same = state_start(phase, 9);
    state_t later = state_advance(same);
    ck_assert_uint_eq(state_reconcile(child, same), child);
    ck_assert_uint_eq(state_reconcile(child, same | STATE_TERMINATED), child | STATE_TERMINATED);
    expect(state_reconcile(child, later), phase_after(phase), parties, parties);
    ck_assert(state_empty(state_reconcile(state_start(phase, 0), later)));
}

START_TEST(a_child_starts_afresh_only_if_it_lags)
{
    at_the_edges(check_reconcile);
}

static void check_verdicts(uint32_t phase, unsigned parties)
{
    state_t live = state_start(phase, parties);
    state_t ended = live | STATE_TERMINATED;
    uint32_t before = (phase - 1) & PHASE_MASK;
    ck_assert_uint_eq(phases_between(before, phase_after(phase)), 2);
    ck_assert(state_holds(live, phase));
    ck_assert(!state_holds(live, before) && !state_holds(ended, phase));
    ck_assert(state_cut_short(ended, phase) && state_cut_short(ended, phase_after(phase)));
    ck_assert(!state_cut_short(ended, before) && !state_cut_short(live, phase));
}

START_TEST(termination_cuts_short_the_final_phase_and_no_earlier_one)
{
    at_the_edges(check_verdicts);
}

void add_tests(TCase *tests)
{
    tcase_add_test(tests, the_layout_is_that_of_java);
    tcase_add_test(tests, an_empty_state_is_not_a_closed_one);
    tcase_add_test(tests, registering_adds_to_both_counts);
    tcase_add_test(tests, arriving_lowers_the_unarrived_and_leaving_both_counts);
    tcase_add_test(tests, advancing_resets_the_count_and_wraps_without_terminating);
    tcase_add_test(tests, a_child_starts_afresh_only_if_it_lags);
    tcase_add_test(tests, termination_cuts_short_the_final_phase_and_no_earlier_one);
}
