/* Large arrays: ranks that are busy in MPI calls of their own, and the bits that each route gives.
 */
#include "ranks.h"
#include "support/subnormals.h"

#include <fenv.h>
#include <float.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

enum { MOST_RANKS = 16, MILLIONS = 2 * 1000 * 1000 + 1 };

/* Just past a summary, past MPI's usual limit for eager sends, and past a chunk. */
static const int counts[] = {INLINE + 1, 2000, CHUNK + 3};
enum { COUNTS = sizeof counts / sizeof *counts };

/* Terms of all magnitudes, so that their sum depends on the order of combining. */
static double term(int from, int i)
{
    static const double scales[] = {1, -1e16, 1e-3, 1e16, 3e7, -1, 7e15};
    return scales[(from * (i % 5 + 1) + i) % 7] * (1 + (from + i % 11) / 3.0);
}

static double *terms_of(int from, int count)
{
    double *terms = malloc((size_t)count * sizeof *terms);
    for (int i = 0; i < count; i++)
        terms[i] = term(from, i);
    return terms;
}

/* The manual's order: neighbours in rank order, then neighbouring pairs, and so on. */
static double sum_without(int absent, int i)
{
    double sums[MOST_RANKS] = {0};
    int count = 0;
    for (int from = 0; from < ranks; from++)
        if (from != absent)
            sums[count++] = term(from, i);
    for (int distance = 1; distance < count; distance *= 2)
        for (int left = 0; left + distance < count; left += 2 * distance)
            sums[left] += sums[left + distance];
    return sums[0];
}

static void expect_sums_and_free(double *data, int count, int absent)
{
    for (int i = 0; i < count; i++)
        EXPECT(data[i] == sum_without(absent, i));
    free(data);
}

static int contribute(phaser_mpi_party_t *party, double *data, int count)
{
    return phaser_mpi_contribute(party, data, data, count, PHASER_DOUBLE, PHASER_SUM);
}

static int reduce(phaser_mpi_party_t *party, double *data, int count, bool blocking)
{
    if (blocking)
        return phaser_mpi_allreduce(party, data, data, count, PHASER_DOUBLE, PHASER_SUM);
    EXPECT(contribute(party, data, count) >= 0);
    return phaser_mpi_wait(party);
}

/* Every rank but `leader` blocks in MPI until that one gets here. */
static void meet(int leader)
{
    MPI_Request request;
    int token = 0;
    PMPI_Ibcast(&token, 1, MPI_INT, leader, MPI_COMM_WORLD, &request);
    wait_in_mpi(&request);
}

/* Only `leader` waits for the phase at first. Returns what this rank's wait gives. */
static int reduce_while_others_block(phaser_mpi_party_t *party, double *data, int count, int leader,
                                     bool blocking)
{
    if (rank == leader) {
        int result = reduce(party, data, count, blocking);
        meet(leader);
        return result;
    }
    EXPECT(contribute(party, data, count) >= 0);
    meet(leader);
    return phaser_mpi_wait(party);
}

START_TEST(any_one_rank_finishes_while_the_others_block_in_mpi)
{
    phaser_mpi_t *p = create();
    phaser_mpi_party_t *party = join(p);
    for (int phase = 0; phase < ranks * COUNTS; phase++) {
        int count = counts[phase % COUNTS];
        double *data = terms_of(rank, count);
        EXPECT_EQ(reduce_while_others_block(party, data, count, phase / COUNTS, phase % 2),
                  phase + 1);
        EXPECT_EQ(phaser_mpi_contributors(party), ranks);
        expect_sums_and_free(data, count, -1);
    }
    phaser_mpi_leave(party);
    expect_all_left(p, ranks * COUNTS);
    expect_no_message_left();
}

START_TEST(millions_of_elements_reduce_while_the_others_block_in_mpi)
{
    phaser_mpi_t *p = create();
    phaser_mpi_party_t *party = join(p);
    double *data = terms_of(rank, MILLIONS);
    EXPECT_EQ(reduce_while_others_block(party, data, MILLIONS, 0, false), 1);
    expect_sums_and_free(data, MILLIONS, -1);
    phaser_mpi_leave(party);
    expect_all_left(p, 1);
}

enum { ABSTAINS, LEAVES, SIGNALS, WAYS_TO_GIVE_NOTHING };

/* Rank 0 gives nothing and blocks, and so never learns the size. */
START_TEST(a_blocked_rank_without_a_contribution_holds_up_nobody)
{
    phaser_mpi_t *p = create();
    phaser_mpi_party_t *party = join(p);
    int way = _i / 2;
    bool others_block = _i % 2;
    int leader = ranks - 1;
    int expected = way == SIGNALS ? PHASER_MISMATCH : 1;
    double *data = terms_of(rank, CHUNK + 3);
    if (rank == 0) {
        int (*const give_nothing[])(phaser_mpi_party_t *) = {phaser_mpi_abstain, phaser_mpi_leave,
                                                             phaser_mpi_signal};
        EXPECT_EQ(give_nothing[way](party), 0);
        meet(leader);
        if (way != LEAVES)
            EXPECT_EQ(phaser_mpi_wait(party), expected);
    } else if (others_block) {
        EXPECT_EQ(reduce_while_others_block(party, data, CHUNK + 3, leader, false), expected);
    } else {
        EXPECT_EQ(reduce(party, data, CHUNK + 3, true), expected);
        meet(leader);
    }
    expect_sums_and_free(data, rank != 0 && way != SIGNALS ? CHUNK + 3 : 0, 0);
    if (rank != 0 || way != LEAVES)
        phaser_mpi_leave(party);
    expect_all_left(p, 1);
    expect_no_message_left();
}

/* In turn: all ranks block, the even ones do, the odd ones do, and none does. */
START_TEST(every_mix_of_calls_gives_the_same_bits)
{
    phaser_mpi_t *p = create();
    int absent = _i ? ranks / 2 : -1;
    if (rank != absent) {
        phaser_mpi_party_t *party = join(p);
        for (int phase = 0; phase < 4 * COUNTS; phase++) {
            int count = counts[phase / 4];
            double *data = terms_of(rank, count);
            EXPECT_EQ(reduce(party, data, count, !(phase % 4 >> rank % 2 & 1)), phase + 1);
            expect_sums_and_free(data, count, absent);
        }
        phaser_mpi_leave(party);
    }
    expect_all_left(p, 4 * COUNTS);
    expect_no_message_left();
}

START_TEST(blocking_calls_send_an_array_once_up_and_once_down)
{
    phaser_mpi_t *p = create();
    phaser_mpi_party_t *party = join(p);
    phaser_mpi_party_t *split = join(p);
    double zeros[INLINE + 1] = {0};
    double *data = terms_of(rank, INLINE + 1);
    EXPECT_EQ(contribute(split, zeros, INLINE + 1), 0);
    EXPECT_EQ(reduce(party, data, INLINE + 1, true), 1);
    expect_sums_and_free(data, INLINE + 1, -1);
    EXPECT_EQ(sum_over_ranks(spy.sends), 2 * (ranks - 1));
    phaser_mpi_leave(split);
    phaser_mpi_leave(party);
    expect_all_left(p, 1);
}

START_TEST(arrays_that_disagree_are_discarded_while_their_senders_block)
{
    phaser_mpi_t *p = create();
    phaser_mpi_party_t *party = join(p);
    int count = rank == 0 ? 1 : rank * CHUNK / 2 + 1;
    double *data = terms_of(rank, count);
    EXPECT_EQ(reduce_while_others_block(party, data, count, 0, true), PHASER_MISMATCH);
    EXPECT(data[0] == term(rank, 0));
    free(data);

    for (int phase = 1; phase <= 2; phase++) { /* the second has the tags of the mismatch */
        data = terms_of(rank, INLINE + 1);
        EXPECT_EQ(reduce(party, data, INLINE + 1, false), phase + 1);
        expect_sums_and_free(data, INLINE + 1, -1);
    }
    phaser_mpi_leave(party);
    expect_all_left(p, 3);
    expect_no_message_left();
}

START_TEST(a_termination_leaves_no_array_in_flight)
{
    phaser_mpi_t *p = create();
    phaser_mpi_party_t *party = join(p);
    double *data = terms_of(rank, CHUNK + 3);
    if (rank != 0)
        EXPECT_EQ(contribute(party, data, CHUNK + 3), 0);
    meet(ranks - 1);
    if (rank == 0)
        phaser_mpi_terminate_with(p, 1);
    else
        EXPECT_EQ(phaser_mpi_wait(party), PHASER_TERMINATED);
    EXPECT(data[0] == term(rank, 0));
    free(data);
    phaser_mpi_leave(party);
    expect_end(p, (phaser_termination_t){PHASER_REASON_REQUESTED, 0, 1}, 0);
    expect_no_message_left();
}

static double seconds(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec + (double)now.tv_nsec / 1e9;
}

/* Rank 1 takes the start of the array, and then blocks until rank 0 has finished. */
START_TEST(a_sender_stays_for_a_rank_that_has_begun_but_not_for_ever)
{
    enum { COUNT = 8 * CHUNK };
    phaser_mpi_t *p = create();
    phaser_mpi_party_t *party = join(p);
    int listening = spy.receives;
    double *data = terms_of(rank, COUNT);
    EXPECT_EQ(contribute(party, data, COUNT), 0);
    while (rank == 1 && spy.receives < listening + ranks) /* the headers, and one chunk */
        phaser_mpi_progress(p);
    meet(1);
    if (rank == 0) {
        double start = seconds();
        EXPECT_EQ(phaser_mpi_wait(party), 1);
        EXPECT(seconds() - start >= 0.1);
    }
    meet(0);
    if (rank != 0)
        EXPECT_EQ(phaser_mpi_wait(party), 1);
    expect_sums_and_free(data, COUNT, -1);
    phaser_mpi_leave(party);
    expect_all_left(p, 1);
}

START_TEST(a_single_rank_gets_its_own_array)
{
    phaser_mpi_t *p = NULL;
    EXPECT_EQ(phaser_mpi_create(&p, MPI_COMM_SELF, NULL), 0);
    phaser_mpi_party_t *party = join(p);
    double *data = terms_of(rank, CHUNK + 3);
    EXPECT_EQ(reduce(party, data, CHUNK + 3, false), 1);
    EXPECT_EQ(reduce(party, data, CHUNK + 3, true), 2);
    for (int i = 0; i < CHUNK + 3; i++)
        EXPECT(data[i] == term(rank, i));
    free(data);
    phaser_mpi_leave(party);
    expect_all_left(p, 2);
}

static void set_unusual_arithmetic(void)
{
    fesetround(rank % 2 ? FE_DOWNWARD : FE_UPWARD);
    feenableexcept(FE_OVERFLOW | FE_INVALID); /* where the processor can */
    flush_subnormals();
}

/* In a summary, by the tree, and directly. Only ranks 0 and 1 give anything but zeros. */
START_TEST(a_ranks_floating_point_settings_change_no_bits)
{
    static const double terms[2][INLINE] = {{1, 1, DBL_TRUE_MIN, DBL_MAX},
                                            {0x1p-60, -0x1p-60, DBL_TRUE_MIN, DBL_MAX}};
    static const double sums[INLINE] = {1, 1, 2 * DBL_TRUE_MIN, (double)INFINITY};
    phaser_mpi_t *p = create();
    phaser_mpi_party_t *party = join(p);
    double data[INLINE + 1] = {0};
    if (rank < 2)
        memcpy(data, terms[rank], sizeof terms[rank]);
    fenv_t usual;
    fegetenv(&usual);
    set_unusual_arithmetic();
    int result = reduce(party, data, _i == 0 ? INLINE : INLINE + 1, _i < 2);
    fesetenv(&usual);
    EXPECT_EQ(result, 1);
    for (int i = 0; i < INLINE; i++)
        EXPECT(data[i] == sums[i]);
    phaser_mpi_leave(party);
    expect_all_left(p, 1);
}

void add_array_tests(TCase *tests)
{
    EXPECT(ranks <= MOST_RANKS);
    tcase_add_test(tests, any_one_rank_finishes_while_the_others_block_in_mpi);
    if (ranks <= 3)
        tcase_add_test(tests, millions_of_elements_reduce_while_the_others_block_in_mpi);
    tcase_add_loop_test(tests, a_blocked_rank_without_a_contribution_holds_up_nobody, 0,
                        2 * WAYS_TO_GIVE_NOTHING);
    tcase_add_loop_test(tests, every_mix_of_calls_gives_the_same_bits, 0, 2);
    tcase_add_test(tests, blocking_calls_send_an_array_once_up_and_once_down);
    tcase_add_test(tests, arrays_that_disagree_are_discarded_while_their_senders_block);
    tcase_add_test(tests, a_termination_leaves_no_array_in_flight);
    tcase_add_test(tests, a_sender_stays_for_a_rank_that_has_begun_but_not_for_ever);
    tcase_add_test(tests, a_single_rank_gets_its_own_array);
    tcase_add_loop_test(tests, a_ranks_floating_point_settings_change_no_bits, 0, 3);
}
