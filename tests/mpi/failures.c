/* An MPI call fails on one rank. */
#include "ranks.h"

START_TEST(an_mpi_error_ends_every_rank_with_its_class)
{
    phaser_mpi_t *p = create();
    phaser_mpi_party_t *party = join(p);
    phaser_mpi_party_t *absent = join(p);
    EXPECT_EQ(phaser_mpi_signal(absent), 0);
    EXPECT_EQ(phaser_mpi_next(party), 1);
    MPI_Barrier(MPI_COMM_WORLD);

    /* Rank 0 never closes the phase, so it cannot complete anywhere. */
    if (rank != 0)
        phaser_mpi_leave(absent);
    if (rank == 1)
        *(_i ? &spy.fail_tests : &spy.fail_starts) = MPI_ERR_INTERN;
    if (rank == 0)
        WAIT_UNTIL(phaser_mpi_progress(p) == PHASER_TERMINATED);
    EXPECT_EQ(phaser_mpi_next(party), PHASER_TERMINATED);
    phaser_mpi_leave(party);
    if (rank == 0)
        phaser_mpi_leave(absent);
    expect_end(p, (phaser_termination_t){PHASER_REASON_MPI_ERROR, 1, MPI_ERR_INTERN}, 1);
}

/* Rank 0's collective stays in flight, and would complete if rank 1 were told to start early. */
START_TEST(an_mpi_error_never_stands_in_for_an_absent_party)
{
    phaser_mpi_t *p = create();
    phaser_mpi_party_t *party = join(p);
    int sum = 1;
    if (rank != 1)
        EXPECT_EQ(phaser_mpi_contribute(party, &sum, &sum, 1, PHASER_INT32, PHASER_SUM), 0);
    MPI_Barrier(MPI_COMM_WORLD);
    if (rank == 0) {
        spy.fail_tests = MPI_ERR_INTERN;
        EXPECT_EQ(phaser_mpi_wait(party), PHASER_TERMINATED);
        spy.fail_tests = 0;
    }
    MPI_Barrier(MPI_COMM_WORLD);
    if (rank == 1)
        WAIT_UNTIL(phaser_mpi_progress(p) == PHASER_TERMINATED);
    MPI_Barrier(MPI_COMM_WORLD);
    if (rank != 1) {
        EXPECT_EQ(phaser_mpi_wait(party), PHASER_TERMINATED);
        EXPECT_EQ(phaser_mpi_allreduce(party, &sum, &sum, 1, PHASER_INT32, PHASER_SUM),
                  PHASER_TERMINATED);
    }
    EXPECT_EQ(sum, 1);
    phaser_mpi_leave(party);
    expect_end(p, (phaser_termination_t){PHASER_REASON_MPI_ERROR, 0, MPI_ERR_INTERN}, 0);
}

START_TEST(a_send_that_fails_ends_the_ranks_that_wait_for_its_array)
{
    phaser_mpi_t *p = create();
    phaser_mpi_party_t *party = join(p);
    double data[INLINE + 1] = {1};
    spy.fail_sends = rank == 1 ? MPI_ERR_INTERN : 0;
    phaser_mpi_contribute(party, data, data, INLINE + 1, PHASER_DOUBLE, PHASER_SUM);
    EXPECT_EQ(phaser_mpi_wait(party), PHASER_TERMINATED);
    EXPECT_EQ(data[0], 1);
    phaser_mpi_leave(party);
    expect_end(p, (phaser_termination_t){PHASER_REASON_MPI_ERROR, 0, MPI_ERR_INTERN}, 1);
}

void add_failure_tests(TCase *tests)
{
    tcase_add_loop_test(tests, an_mpi_error_ends_every_rank_with_its_class, 0, 2);
    tcase_add_test(tests, an_mpi_error_never_stands_in_for_an_absent_party);
    tcase_add_test(tests, a_send_that_fails_ends_the_ranks_that_wait_for_its_array);
}
