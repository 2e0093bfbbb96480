/* Reductions over the parties of all ranks. */
#include "ranks.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

union elements {
    int32_t i32[2 * INLINE];
    int64_t i64[INLINE];
    float f32[2 * INLINE];
    double f64[INLINE];
};

/* Small whole numbers, so that the order of combining does not matter. */
static union elements input_of(int id, phaser_type_t type)
{
    union elements in = {{0}};
    for (int i = 0; i < INLINE; i++) {
        int value = i == 0 ? id % 3 + 1 : (id * 7 + i) % 5 - 2;
        if (type == PHASER_FLOAT)
            in.f32[i] = (float)value;
        else if (type == PHASER_DOUBLE)
            in.f64[i] = value;
        else if (type == PHASER_INT32 || type == PHASER_UINT32)
            in.i32[i] = value;
        else
            in.i64[i] = value;
    }
    return in;
}

enum { KINDS = 4 * 10 + 2 * 4 }; /* integers have every operation, and floats have four */

static void reduce_every_kind(phaser_mpi_t *p, phaser_mpi_party_t *party, int id)
{
    (void)p;
    for (phaser_type_t type = PHASER_INT32; type <= PHASER_DOUBLE; type++) {
        phaser_op_t last = type >= PHASER_FLOAT ? PHASER_MAX : PHASER_BIT_XOR;
        for (phaser_op_t op = PHASER_SUM; op <= last; op++) {
            union elements expected = input_of(0, type);
            for (int other = 1; other < ranks * THREADS; other++) {
                union elements next = input_of(other, type);
                phaser_combine(&expected, &next, INLINE, type, op);
            }
            union elements data = input_of(id, type);
            EXPECT(phaser_mpi_allreduce(party, &data, &data, INLINE, type, op) > 0);
            EXPECT_EQ(memcmp(data.i64, expected.i64, sizeof data), 0);
        }
    }
}

START_TEST(every_type_and_operation_reduces_in_the_phases_own_call)
{
    phaser_mpi_t *p = create();
    run_parties(p, reduce_every_kind);
    expect_all_left(p, KINDS);
    EXPECT_EQ(spy.collectives, KINDS + 1);
}

static const int counts[] = {0, 1, INLINE + 1, 129, CHUNK, 2 * CHUNK + 3, INLINE};
enum { COUNTS = sizeof counts / sizeof *counts };

/* Rank 0 has no parties, and on the others the first party abstains. */
static void reduce_every_size(phaser_mpi_t *p, phaser_mpi_party_t *party, int id)
{
    (void)p;
    int64_t weights = 0;
    for (int other = THREADS; other < ranks * THREADS; other++)
        weights += other % THREADS ? other : 0;
    for (int phase = 0; phase < COUNTS; phase++) {
        if (id % THREADS == 0) {
            EXPECT_EQ(phaser_mpi_abstain(party), phase);
            EXPECT_EQ(phaser_mpi_wait(party), phase + 1);
            EXPECT_EQ(phaser_mpi_contributors(party), (ranks - 1) * (THREADS - 1));
            continue;
        }
        int count = counts[phase];
        int64_t *data = malloc(((size_t)count + 1) * sizeof *data);
        for (int i = 0; i <= count; i++)
            data[i] = (int64_t)id * (i + phase);
        EXPECT_EQ(phaser_mpi_allreduce(party, data, data, count, PHASER_INT64, PHASER_SUM),
                  phase + 1);
        for (int i = 0; i < count; i++)
            EXPECT_EQ(data[i], weights * (i + phase));
        EXPECT_EQ(data[count], id * (count + phase));
        free(data);
    }
}

START_TEST(arrays_of_any_size_reduce_past_a_rank_without_parties)
{
    phaser_mpi_t *p = create();
    if (rank != 0)
        run_parties(p, reduce_every_size);
    expect_all_left(p, COUNTS);
    EXPECT_EQ(spy.collectives, COUNTS + 1);
}

enum { DISAGREEMENTS = 4, LARGE = 1000 };

/* The `odd` parties differ from the rest in one way after another. */
static void disagree(phaser_mpi_party_t *party, bool odd)
{
    const struct {
        int count;
        phaser_type_t type;
        phaser_op_t op;
    } terms[] = {{1, PHASER_INT64, PHASER_SUM},
                 {LARGE, PHASER_INT64, PHASER_SUM},
                 {0, PHASER_INT64, PHASER_SUM},
                 {1, PHASER_DOUBLE, PHASER_SUM},
                 {1, PHASER_INT64, PHASER_MAX}};
    int64_t data[LARGE] = {1};
    for (int way = 1; way <= DISAGREEMENTS; way++) {
        int i = odd ? way : 0;
        EXPECT_EQ(
            phaser_mpi_allreduce(party, data, data, terms[i].count, terms[i].type, terms[i].op),
            PHASER_MISMATCH);
        EXPECT_EQ(data[0], 1);
    }
    EXPECT_EQ(phaser_mpi_allreduce(party, data, data, 1, PHASER_INT64, PHASER_SUM),
              DISAGREEMENTS + 1);
    EXPECT_EQ(data[0], ranks * THREADS);
}

static void one_rank_disagrees(phaser_mpi_t *p, phaser_mpi_party_t *party, int id)
{
    (void)p;
    disagree(party, id / THREADS == ranks - 1);
}

static void one_party_disagrees(phaser_mpi_t *p, phaser_mpi_party_t *party, int id)
{
    (void)p;
    disagree(party, id == 1);
}

START_TEST(a_disagreement_is_a_mismatch_for_all_and_the_run_goes_on)
{
    phaser_mpi_t *p = create();
    run_parties(p, _i ? one_rank_disagrees : one_party_disagrees);
    expect_all_left(p, DISAGREEMENTS + 1);
}

/* Party 1 only signals, or all of rank 0's do, among contributors and abstainers. */
static void lack_a_party(phaser_mpi_party_t *party, int id, bool signals)
{
    int64_t data[LARGE] = {1};
    for (int phase = 0; phase < 2; phase++) {
        if (signals)
            EXPECT_EQ(phaser_mpi_signal(party), phase);
        else if (id == THREADS)
            EXPECT_EQ(phaser_mpi_abstain(party), phase);
        else
            EXPECT_EQ(phaser_mpi_contribute(party, data, data, phase ? LARGE : 1, PHASER_INT64,
                                            PHASER_SUM),
                      phase);
        EXPECT_EQ(phaser_mpi_wait(party), PHASER_MISMATCH);
        EXPECT_EQ(phaser_mpi_contributors(party), 0);
        EXPECT_EQ(data[0], 1);
    }
    EXPECT_EQ(phaser_mpi_allreduce(party, data, data, 1, PHASER_INT64, PHASER_SUM), 3);
    EXPECT_EQ(data[0], ranks * THREADS);
    EXPECT_EQ(phaser_mpi_contributors(party), ranks * THREADS);
}

static void one_party_signals(phaser_mpi_t *p, phaser_mpi_party_t *party, int id)
{
    (void)p;
    lack_a_party(party, id, id == 1);
}

static void one_rank_signals(phaser_mpi_t *p, phaser_mpi_party_t *party, int id)
{
    (void)p;
    lack_a_party(party, id, id < THREADS);
}

START_TEST(a_party_that_only_signals_is_a_mismatch_for_all)
{
    phaser_mpi_t *p = create();
    run_parties(p, _i ? one_rank_signals : one_party_signals);
    expect_all_left(p, 3);
    expect_no_message_left();
}

START_TEST(a_signal_is_still_a_mismatch_after_its_party_has_left)
{
    phaser_mpi_t *p = create();
    phaser_mpi_party_t *party = join(p);
    phaser_mpi_party_t *leaver = join(p);
    if (rank == 0)
        EXPECT_EQ(phaser_mpi_signal(leaver), 0);
    phaser_mpi_leave(leaver);
    int32_t sum = 1;
    if (rank == 0)
        EXPECT_EQ(phaser_mpi_abstain(party), 0);
    else
        EXPECT_EQ(phaser_mpi_contribute(party, &sum, &sum, 1, PHASER_INT32, PHASER_SUM), 0);
    EXPECT_EQ(phaser_mpi_wait(party), PHASER_MISMATCH);
    EXPECT_EQ(phaser_mpi_allreduce(party, &sum, &sum, 1, PHASER_INT32, PHASER_SUM), 2);
    EXPECT_EQ(sum, ranks);
    phaser_mpi_leave(party);
    expect_all_left(p, 2);
}

START_TEST(a_phase_without_contributors_stores_nothing_and_is_no_error)
{
    phaser_mpi_t *p = create();
    phaser_mpi_party_t *party = join(p);
    EXPECT_EQ(phaser_mpi_contributors(party), 0);
    int32_t sum = 1;
    EXPECT_EQ(phaser_mpi_allreduce(party, &sum, &sum, 1, PHASER_INT32, PHASER_SUM), 1);
    EXPECT_EQ(rank == 0 ? phaser_mpi_abstain(party) : phaser_mpi_signal(party), 1);
    EXPECT_EQ(phaser_mpi_contributors(party), ranks); /* until the wait */
    EXPECT_EQ(phaser_mpi_wait(party), 2);
    EXPECT_EQ(phaser_mpi_contributors(party), 0);
    EXPECT_EQ(sum, ranks);
    phaser_mpi_leave(party);
    expect_all_left(p, 2);
}

START_TEST(an_abstainers_earlier_output_is_left_alone)
{
    phaser_mpi_t *p = create();
    phaser_mpi_party_t *party = join(p);
    int32_t sum = 1;
    EXPECT_EQ(phaser_mpi_allreduce(party, &sum, &sum, 1, PHASER_INT32, PHASER_SUM), 1);
    sum = -1;
    EXPECT_EQ(rank == 0 ? phaser_mpi_abstain(party)
                        : phaser_mpi_contribute(party, &rank, &sum, 1, PHASER_INT32, PHASER_MAX),
              1);
    EXPECT_EQ(phaser_mpi_wait(party), 2);
    EXPECT_EQ(sum, rank == 0 ? -1 : ranks - 1);
    phaser_mpi_leave(party);
    expect_all_left(p, 2);
}

START_TEST(a_nan_on_any_rank_wins_a_maximum)
{
    phaser_mpi_t *p = create();
    phaser_mpi_party_t *party = join(p);
    for (int phase = 0; phase < ranks; phase++) {
        double data[LARGE] = {rank == phase ? (double)NAN : rank, rank};
        int count = _i ? LARGE : 2;
        EXPECT_EQ(phaser_mpi_allreduce(party, data, data, count, PHASER_DOUBLE, PHASER_MAX),
                  phase + 1);
        EXPECT(isnan(data[0]) && data[1] == ranks - 1);
    }
    phaser_mpi_leave(party);
    expect_all_left(p, ranks);
}

START_TEST(a_rounded_sum_is_the_same_on_every_rank)
{
    phaser_mpi_t *p = create();
    phaser_mpi_party_t *party = join(p);
    const double terms[] = {1e16, 1, -1e16, 1};
    double sum = terms[rank % 4];
    EXPECT_EQ(phaser_mpi_allreduce(party, &sum, &sum, 1, PHASER_DOUBLE, PHASER_SUM), 1);
    double range[] = {sum, -sum};
    EXPECT_EQ(phaser_mpi_allreduce(party, range, range, 2, PHASER_DOUBLE, PHASER_MAX), 2);
    EXPECT(range[0] == -range[1]);
    phaser_mpi_leave(party);
    expect_all_left(p, 2);
}

void add_reduction_tests(TCase *tests)
{
    tcase_add_test(tests, every_type_and_operation_reduces_in_the_phases_own_call);
    tcase_add_test(tests, arrays_of_any_size_reduce_past_a_rank_without_parties);
    tcase_add_loop_test(tests, a_disagreement_is_a_mismatch_for_all_and_the_run_goes_on, 0, 2);
    tcase_add_loop_test(tests, a_party_that_only_signals_is_a_mismatch_for_all, 0, 2);
    tcase_add_test(tests, a_signal_is_still_a_mismatch_after_its_party_has_left);
    tcase_add_test(tests, a_phase_without_contributors_stores_nothing_and_is_no_error);
    tcase_add_test(tests, an_abstainers_earlier_output_is_left_alone);
    tcase_add_loop_test(tests, a_nan_on_any_rank_wins_a_maximum, 0, 2);
    tcase_add_test(tests, a_rounded_sum_is_the_same_on_every_rank);
}
