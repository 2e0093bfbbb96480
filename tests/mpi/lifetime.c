/* Making, finishing and destroying, and calls that are refused. */
#include "ranks.h"

START_TEST(an_unused_phaser_leaves_no_communicator_or_message)
{
    expect_all_left(create(), 0);
    EXPECT_EQ(spy.communicators, 0);
    EXPECT_EQ(spy.sends, spy.receives); /* every rank sends as many as it receives */
}

static bool never(int phase, int parties, void *context)
{
    (void)phase, (void)parties, (void)context;
    return false;
}

START_TEST(a_mistake_on_one_rank_fails_creation_on_all)
{
    phaser_mpi_t *p = NULL;
    phaser_options_t callback = {.on_advance = rank == 1 ? never : NULL};
    EXPECT_EQ(phaser_mpi_create(&p, MPI_COMM_WORLD, &callback), PHASER_UNSUPPORTED);
    phaser_options_t spin = {.spin_ns = rank == 0 ? -1 : 0};
    EXPECT_EQ(phaser_mpi_create(&p, MPI_COMM_WORLD, &spin), PHASER_INVALID);
    EXPECT_EQ(phaser_mpi_create(rank == 1 ? NULL : &p, MPI_COMM_WORLD, NULL), PHASER_INVALID);
    EXPECT_EQ(phaser_mpi_create(&p, MPI_COMM_NULL, NULL), PHASER_INVALID);
    EXPECT(!p);
    EXPECT_EQ(spy.communicators, 0);
}

START_TEST(ranks_of_different_byte_orders_are_refused)
{
    phaser_mpi_t *p = NULL;
    spy.swaps_byte_order = rank == 1;
    EXPECT_EQ(phaser_mpi_create(&p, MPI_COMM_WORLD, NULL), PHASER_UNSUPPORTED);
    EXPECT_EQ(spy.communicators, 0);
}

START_TEST(null_handles_are_invalid)
{
    phaser_mpi_party_t *party;
    phaser_termination_t end;
    double x = 0;
    int results[] = {phaser_mpi_finish(NULL),
                     phaser_mpi_destroy(NULL),
                     phaser_mpi_join(NULL, &party),
                     phaser_mpi_leave(NULL),
                     phaser_mpi_set_name(NULL, "party"),
                     phaser_mpi_signal(NULL),
                     phaser_mpi_abstain(NULL),
                     phaser_mpi_contributors(NULL),
                     phaser_mpi_wait(NULL),
                     phaser_mpi_wait_for(NULL, 0, NULL),
                     phaser_mpi_wait_until(NULL, NULL, NULL),
                     phaser_mpi_next(NULL),
                     phaser_mpi_allreduce(NULL, &x, &x, 1, PHASER_DOUBLE, PHASER_SUM),
                     phaser_mpi_progress(NULL),
                     phaser_mpi_terminate_with(NULL, 0),
                     phaser_mpi_termination(NULL, &end, NULL)};
    for (size_t i = 0; i < sizeof results / sizeof *results; i++)
        EXPECT_EQ(results[i], PHASER_INVALID);
}

START_TEST(refused_calls_change_nothing)
{
    phaser_mpi_t *p = create();
    phaser_mpi_party_t *party = join(p);
    double x = 1;
    EXPECT_EQ(phaser_mpi_destroy(p), PHASER_BUSY);
    EXPECT_EQ(phaser_mpi_wait(party), PHASER_INVALID);
    EXPECT_EQ(phaser_mpi_set_name(party, "solver"), 0);
    EXPECT_EQ(phaser_mpi_set_name(party, NULL), PHASER_INVALID);
    EXPECT_EQ(phaser_mpi_allreduce(party, &x, &x, -1, PHASER_DOUBLE, PHASER_MIN), PHASER_INVALID);
    EXPECT_EQ(phaser_mpi_allreduce(party, NULL, &x, 1, PHASER_DOUBLE, PHASER_MIN), PHASER_INVALID);
    EXPECT_EQ(phaser_mpi_allreduce(party, &x, NULL, 1, PHASER_DOUBLE, PHASER_MIN), PHASER_INVALID);
    EXPECT_EQ(phaser_mpi_allreduce(party, &x, &x, 1, PHASER_DOUBLE, PHASER_BIT_OR), PHASER_INVALID);
    EXPECT_EQ(spy.collectives, 0);

    EXPECT_EQ(phaser_mpi_contribute(party, &x, &x, 1, PHASER_DOUBLE, PHASER_SUM), 0);
    EXPECT_EQ(phaser_mpi_contribute(party, &x, &x, 1, PHASER_DOUBLE, PHASER_MIN), PHASER_INVALID);
    EXPECT_EQ(phaser_mpi_abstain(party), PHASER_INVALID);
    EXPECT_EQ(phaser_mpi_signal(party), 0);
    EXPECT_EQ(phaser_mpi_next(party), 1);
    EXPECT(x == ranks);
    phaser_mpi_leave(party);
    expect_all_left(p, 1);
}

START_TEST(phasers_on_different_communicators_are_independent)
{
    MPI_Comm half;
    MPI_Comm_split(MPI_COMM_WORLD, rank % 2, rank, &half);
    int members;
    MPI_Comm_size(half, &members);
    phaser_mpi_t *p = NULL;
    EXPECT_EQ(phaser_mpi_create(&p, half, NULL), 0);
    MPI_Comm_free(&half);
    phaser_mpi_party_t *party = join(p);
    int phases = 2 + rank % 2;
    for (int phase = 0; phase < phases; phase++) {
        int32_t count = 1;
        EXPECT_EQ(phaser_mpi_allreduce(party, &count, &count, 1, PHASER_INT32, PHASER_SUM),
                  phase + 1);
        EXPECT_EQ(count, members);
    }
    phaser_mpi_leave(party);
    expect_all_left(p, phases);
}

static void run_own_phaser(int index, void *phasers)
{
    enum { PHASES = 20 };
    phaser_mpi_t *p = ((phaser_mpi_t **)phasers)[index];
    phaser_mpi_party_t *party = join(p);
    for (int phase = 0; phase < PHASES; phase++)
        EXPECT_EQ(phaser_mpi_next(party), phase + 1);
    phaser_mpi_leave(party);
    expect_all_left(p, PHASES);
}

START_TEST(two_phasers_on_two_threads_keep_a_serialized_mpi_serialized)
{
    phaser_mpi_t *phasers[2];
    for (int i = 0; i < 2; i++)
        phasers[i] = create();
    spy.yields = true;
    run_team(2, run_own_phaser, phasers);
    EXPECT_EQ(spy.overlaps, 0);
}

void add_lifetime_tests(TCase *tests)
{
    tcase_add_test(tests, an_unused_phaser_leaves_no_communicator_or_message);
    tcase_add_test(tests, a_mistake_on_one_rank_fails_creation_on_all);
    tcase_add_test(tests, ranks_of_different_byte_orders_are_refused);
    tcase_add_test(tests, null_handles_are_invalid);
    tcase_add_test(tests, refused_calls_change_nothing);
    tcase_add_test(tests, phasers_on_different_communicators_are_independent);
    if (level == MPI_THREAD_SERIALIZED)
        tcase_add_test(tests, two_phasers_on_two_threads_keep_a_serialized_mpi_serialized);
}
