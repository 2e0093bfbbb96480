/* Termination on one rank, and how it reaches the others. */
#include "ranks.h"

enum { CODE = -42, RACES = 10 };

static phaser_termination_t requested(int phase, int code)
{
    return (phaser_termination_t){PHASER_REASON_REQUESTED, phase, code};
}

static _Atomic int final_phase;

/* Party 1 terminates between a signal and its wait, when the phase may or may not have closed. */
static void race_to_the_end(phaser_mpi_t *p, phaser_mpi_party_t *party, int id)
{
    int phase = 0;
    for (;; phase++) {
        int32_t count = 1;
        int result = phaser_mpi_contribute(party, &count, &count, 1, PHASER_INT32, PHASER_SUM);
        if (id == 1 && phase == 2)
            EXPECT_EQ(phaser_mpi_terminate_with(p, CODE), 0);
        if (result >= 0)
            result = phaser_mpi_wait(party);
        if (result == PHASER_TERMINATED)
            break;
        EXPECT_EQ(result, phase + 1);
        EXPECT_EQ(count, ranks * THREADS);
    }
    EXPECT(phase == 2 || phase == 3);
    counters[phase]++;
    final_phase = phase;
}

START_TEST(all_parties_agree_on_the_final_phase_of_a_race)
{
    phaser_mpi_t *p = create();
    run_parties(p, race_to_the_end);
    expect_end(p, requested(final_phase, CODE), 0);
    MPI_Barrier(MPI_COMM_WORLD);
    EXPECT_EQ(counters[final_phase], ranks * THREADS);
    EXPECT_EQ(spy.sends, spy.receives);
}

START_TEST(a_phase_that_the_rank_has_signalled_still_completes)
{
    phaser_mpi_t *p = create();
    phaser_mpi_party_t *party = join(p);
    if (rank != 1)
        WAIT_UNTIL(counters[0]);
    int32_t count = 1;
    EXPECT_EQ(phaser_mpi_contribute(party, &count, &count, 1, PHASER_INT32, PHASER_SUM), 0);
    if (rank == 1) {
        phaser_mpi_terminate_with(p, CODE);
        counters[0] = 1;
    }
    /* The party is slow: it waits only after its rank has ended in the next phase. */
    WAIT_UNTIL(phaser_mpi_progress(p) == PHASER_TERMINATED);
    EXPECT_EQ(phaser_mpi_wait(party), 1);
    EXPECT_EQ(count, ranks);
    EXPECT_EQ(phaser_mpi_next(party), PHASER_TERMINATED);
    EXPECT_EQ(phaser_mpi_wait(party), PHASER_TERMINATED);
    phaser_mpi_leave(party);
    EXPECT_EQ(phaser_mpi_join(p, &party), PHASER_TERMINATED);
    expect_end(p, requested(1, CODE), 1);
}

START_TEST(the_lowest_rank_and_its_first_code_are_reported)
{
    phaser_mpi_t *p = create();
    phaser_termination_t end;
    int ender;
    EXPECT_EQ(phaser_mpi_termination(p, &end, &ender), 0);
    EXPECT(end.reason == PHASER_REASON_NONE && end.phase == 0 && end.code == 0 && ender == -1);
    if (rank > 0) {
        phaser_mpi_terminate_with(p, rank * 10);
        phaser_mpi_terminate_with(p, CODE);
    }
    expect_end(p, requested(0, 10), 1);
}

START_TEST(termination_reaches_waiters_whose_peers_never_arrive)
{
    phaser_mpi_t *p = create();
    phaser_mpi_party_t *waiter = join(p);
    phaser_mpi_party_t *absent = join(p);
    EXPECT_EQ(phaser_mpi_signal(waiter), 0);
    counters[0]++;
    if (rank == ranks - 1) {
        WAIT_UNTIL(counters[0] == ranks);
        phaser_mpi_terminate_with(p, CODE);
    }
    EXPECT_EQ(phaser_mpi_wait(waiter), PHASER_TERMINATED);
    EXPECT_EQ(phaser_mpi_signal(absent), PHASER_TERMINATED);
    phaser_mpi_leave(waiter);
    phaser_mpi_leave(absent);
    expect_end(p, requested(0, CODE), ranks - 1);
}

START_TEST(a_remote_termination_leaves_mpi_to_a_serialized_program)
{
    phaser_mpi_t *p = create();
    phaser_mpi_party_t *waiter = join(p);
    phaser_mpi_party_t *working = join(p);
    EXPECT_EQ(phaser_mpi_signal(waiter), 0);
    if (rank == 0) {
        while (spy.collectives == 0)
            phaser_mpi_progress(p);
        int calls = spy.calls;
        EXPECT_EQ(phaser_mpi_wait_for(waiter, 0, NULL), PHASER_TIMED_OUT);
        EXPECT_EQ(spy.calls, calls);
        counters[0] = 1;
    } else if (rank == ranks - 1) {
        phaser_mpi_terminate_with(p, CODE);
    } else {
        WAIT_UNTIL(counters[0]); /* keeps the exchange from completing */
    }
    phaser_mpi_leave(working);
    EXPECT_EQ(phaser_mpi_wait(waiter), PHASER_TERMINATED);
    phaser_mpi_leave(waiter);
    expect_end(p, requested(0, CODE), ranks - 1);
}

void add_termination_tests(TCase *tests)
{
    tcase_add_loop_test(tests, all_parties_agree_on_the_final_phase_of_a_race, 0, RACES);
    tcase_add_test(tests, a_phase_that_the_rank_has_signalled_still_completes);
    tcase_add_test(tests, the_lowest_rank_and_its_first_code_are_reported);
    if (level != MPI_THREAD_SERIALIZED)
        tcase_add_test(tests, termination_reaches_waiters_whose_peers_never_arrive);
    else if (ranks > 2)
        tcase_add_test(tests, a_remote_termination_leaves_mpi_to_a_serialized_program);
}
