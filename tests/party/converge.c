/* Reading a reduction from on_advance, and ending the phaser by it. */
#include "core/fixture.h"

struct solver {
    phaser_t *root;
    phaser_party_t *parties[2];
    int count; /* what phaser_reduction() gave */
};

static bool converged(int phase, int parties, void *context)
{
    (void)phase, (void)parties;
    struct solver *solver = context;
    const void *data = NULL;
    ck_assert_int_eq(phaser_reduction(solver->root, NULL), PHASER_INVALID);
    ck_assert_int_eq(phaser_reduction(NULL, &data), PHASER_INVALID);
    solver->count = phaser_reduction(solver->root, &data);
    return solver->count > 0 && *(const double *)data < 1;
}

static void set_up(struct solver *solver)
{
    const phaser_options_t options = {.on_advance = converged, .context = solver};
    ck_assert_int_eq(phaser_create_tree(&solver->root, 2, solver->parties, NULL, &options), 0);
}

/* Returns what the last party's allreduce does. */
static int step(const struct solver *solver, double errors[2], phaser_op_t first_op)
{
    ck_assert_int_ge(
        phaser_contribute(solver->parties[0], errors, errors, 1, PHASER_DOUBLE, first_op), 0);
    int result =
        phaser_allreduce(solver->parties[1], errors + 1, errors + 1, 1, PHASER_DOUBLE, PHASER_MAX);
    ck_assert_int_eq(phaser_wait(solver->parties[0]), result);
    return result;
}

START_TEST(the_result_that_ends_the_phaser_still_reaches_everyone)
{
    struct solver solver;
    set_up(&solver);
    ck_assert_int_eq(step(&solver, (double[]){0.5, 2}, PHASER_MAX), 1);
    ck_assert_int_eq(solver.count, 1);
    double errors[] = {0.25, 0.5};
    ck_assert_int_eq(step(&solver, errors, PHASER_MAX), PHASER_TERMINATED);
    ck_assert(errors[0] == 0.5 && errors[1] == 0.5);
    ASSERT_ENDED(solver.root, PHASER_REASON_CALLBACK, 1);
    destroy(solver.root);
}

static bool end_with_a_code(int phase, int parties, void *solver)
{
    (void)phase, (void)parties;
    return phaser_terminate_with(((struct solver *)solver)->root, 7) < 0;
}

START_TEST(a_callback_that_calls_terminate_still_hands_out_the_result)
{
    struct solver solver;
    const phaser_options_t options = {.on_advance = end_with_a_code, .context = &solver};
    ck_assert_int_eq(phaser_create_tree(&solver.root, 2, solver.parties, NULL, &options), 0);
    double errors[] = {3, 5};
    ck_assert_int_eq(step(&solver, errors, PHASER_MAX), PHASER_TERMINATED);
    ck_assert(errors[0] == 5 && errors[1] == 5);
    ASSERT_ENDED(solver.root, PHASER_REASON_REQUESTED, 0);
    destroy(solver.root);
}

START_TEST(a_reduction_after_the_end_is_told_so_and_writes_nothing)
{
    struct solver solver;
    set_up(&solver);
    double errors[] = {0.25, 0.5};
    ck_assert_int_eq(step(&solver, errors, PHASER_MAX), PHASER_TERMINATED);
    errors[0] = 7;
    phaser_party_t *party = solver.parties[0];
    ck_assert_int_eq(phaser_allreduce(party, errors, errors, 1, PHASER_DOUBLE, PHASER_MAX),
                     PHASER_TERMINATED);
    ck_assert_int_eq(phaser_signal(party), PHASER_TERMINATED);
    ck_assert_int_eq(phaser_next(party), PHASER_TERMINATED);
    ck_assert_int_eq(phaser_wait(party), PHASER_TERMINATED);
    ck_assert(errors[0] == 7);
    destroy(solver.root);
}

START_TEST(a_phase_that_is_cut_short_leaves_the_output_alone)
{
    struct solver solver;
    set_up(&solver);
    ck_assert_int_eq(step(&solver, (double[]){3, 2}, PHASER_MAX), 1);
    double error = 7;
    ck_assert_int_eq(
        phaser_contribute(solver.parties[0], &error, &error, 1, PHASER_DOUBLE, PHASER_MAX), 1);
    ck_assert_int_eq(phaser_terminate(solver.root), 0);
    ck_assert_int_eq(phaser_wait(solver.parties[0]), PHASER_TERMINATED);
    ck_assert(error == 7);
    destroy(solver.root);
}

START_TEST(the_callback_is_told_of_a_mismatch_and_of_a_phase_without_a_reduction)
{
    struct solver solver;
    set_up(&solver);
    ck_assert_int_eq(step(&solver, (double[]){0, 0}, PHASER_MIN), PHASER_MISMATCH);
    ck_assert_int_eq(solver.count, PHASER_MISMATCH);
    for (int phase = 1; phase < 3; phase++) {
        ck_assert_int_eq(phaser_signal(solver.parties[0]), phase);
        ck_assert_int_eq(phaser_next(solver.parties[1]), phase + 1);
        ck_assert_int_eq(phaser_wait(solver.parties[0]), phase + 1);
        ck_assert_int_eq(solver.count, 0);
    }
    const void *data;
    ck_assert_int_eq(phaser_reduction(solver.root, &data), PHASER_INVALID);
    destroy(solver.root);
}

void add_tests(TCase *tests)
{
    tcase_add_test(tests, the_result_that_ends_the_phaser_still_reaches_everyone);
    tcase_add_test(tests, a_callback_that_calls_terminate_still_hands_out_the_result);
    tcase_add_test(tests, a_reduction_after_the_end_is_told_so_and_writes_nothing);
    tcase_add_test(tests, a_phase_that_is_cut_short_leaves_the_output_alone);
    tcase_add_test(tests, the_callback_is_told_of_a_mismatch_and_of_a_phase_without_a_reduction);
}
