/* Sums reduced by teams of every kind have the bits of the same terms added by one thread. */
#include "numbers.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

enum { MOST_PARTIES = 17, TERMS = 60, PHASES = 400, MANY_SUMS = 70 /* several chunks */ };

enum layout { FLAT, TREE, SHARED, LAYOUTS };

struct team {
    int size;
    phaser_party_t *parties[MOST_PARTIES];
};

/* The terms of a phase that belong to party `index` of `size`. The phases differ in range, and in
 * whether the parties' sums cancel, are zeros, or are not finite. */
static phaser_sum_t share_of(int phase, int index, int size)
{
    uint64_t seed = (uint64_t)phase;
    int spread = random_in(&seed, 0, 3) ? 10 : 1000;
    double terms[TERMS];
    for (int i = 0; i < TERMS; i++)
        terms[i] = random_double(&seed, 1023 - spread, 1023 + spread);
    int kind = random_in(&seed, 0, 15);
    for (int i = 0; i < TERMS; i++) {
        if (kind < 3 && i % 2 == 1 && i > kind)
            terms[i] = -terms[i - 1];
        if (kind == 3 || kind == 4)
            terms[i] = kind == 3 ? -0.0 : 0.0;
    }
    if (kind == 5)
        terms[1] = -INFINITY;
    phaser_sum_t sum = {0};
    for (int i = index; i < TERMS; i += size)
        phaser_sum_add(&sum, &terms[i], 1);
    return sum;
}

static double total_of(int phase)
{
    phaser_sum_t all = share_of(phase, 0, 1);
    return phaser_sum_value(&all);
}

static void reduce_many(const struct team *team, int index, int phase)
{
    phaser_sum_t *sums = aligned_alloc(sizeof *sums, MANY_SUMS * sizeof *sums); /* to be borrowed */
    int count = phase % 100 ? 3 : MANY_SUMS;
    for (int i = 0; i < count; i++)
        sums[i] = share_of(phase + i, index, team->size);
    REQUIRE(phaser_allreduce(team->parties[index], sums, sums, count, PHASER_EXACT_SUM,
                             PHASER_SUM) == phase + 1);
    for (int i = 0; i < count; i++)
        ASSERT_SAME(phaser_sum_value(&sums[i]), total_of(phase + i));
    free(sums);
}

/* Mostly phaser_allreduce_sum(), with other reductions between. */
static void take_part(int index, void *context)
{
    const struct team *team = context;
    phaser_party_t *party = team->parties[index];
    for (int phase = 0; phase < PHASES; phase++) {
        phaser_sum_t mine = share_of(phase, index, team->size);
        double total = 1;
        if (phase % 50 == 0) {
            reduce_many(team, index, phase);
        } else if (phase % 17 == 0) {
            REQUIRE(phaser_next(party) == phase + 1);
        } else if (phase % 7 == 0) {
            REQUIRE(phaser_allreduce(party, &total, &total, 1, PHASER_DOUBLE, PHASER_SUM) >= 0);
            ASSERT_SAME(total, team->size);
        } else if (phase % 23 == index) {
            REQUIRE(phaser_contribute(party, &mine, &mine, 1, PHASER_EXACT_SUM, PHASER_SUM) ==
                    phase);
            REQUIRE(phaser_wait(party) == phase + 1);
            ASSERT_SAME(phaser_sum_value(&mine), total_of(phase));
        } else {
            REQUIRE(phaser_allreduce_sum(party, &mine, &total) == phase + 1);
            REQUIRE(phaser_contributors(party) == team->size);
            ASSERT_SAME(total, total_of(phase));
        }
    }
}

static const int sizes[] = {1, 2, 3, 7, MOST_PARTIES};

START_TEST(any_team_gets_the_bits_of_one_thread)
{
    struct team team = {.size = sizes[_i / LAYOUTS]};
    phaser_t *p;
    if (_i % LAYOUTS == TREE) {
        ck_assert_int_eq(
            phaser_create_tree(&p, team.size, team.parties, &(phaser_shape_t){.fan_in = 2}, NULL),
            0);
    } else if (_i % LAYOUTS == SHARED) {
        char name[32];
        snprintf(name, sizeof name, "sum-test-%d", getpid());
        ck_assert_int_eq(phaser_open(&p, name, 0, NULL), 0);
        ck_assert_int_eq(phaser_unlink(name), 0);
    } else {
        p = new_root(0);
    }
    for (int i = 0; i < team.size && _i % LAYOUTS != TREE; i++)
        team.parties[i] = new_party(p, PHASER_SIGNAL_WAIT);
    run_team(team.size, take_part, &team);
    destroy(p);
}
END_TEST

static void reduce_in_process(void *memory, size_t bytes, int index)
{
    phaser_t *p;
    REQUIRE(phaser_attach(&p, memory, bytes, NULL) == 0);
    phaser_party_t *party = new_party(p, PHASER_SIGNAL_WAIT);
    REQUIRE(phaser_arrive_and_deregister(p) == 0);
    for (int phase = 0; phase < PHASES; phase++) {
        phaser_sum_t mine = share_of(phase, index, 2);
        double total;
        REQUIRE(phaser_allreduce_sum(party, &mine, &total) == phase + 1);
        ASSERT_SAME(total, total_of(phase));
    }
    destroy(p);
}

START_TEST(two_processes_reduce_in_memory_of_the_default_size)
{
    size_t bytes = phaser_memory_size(NULL);
    void *memory = mmap(NULL, bytes, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    phaser_t *p;
    ck_assert_int_eq(phaser_place(&p, memory, bytes, 2, NULL), 0);
    pid_t child = fork();
    reduce_in_process(memory, bytes, child == 0);
    if (child == 0)
        _exit(0);
    int status;
    ck_assert(waitpid(child, &status, 0) == child && status == 0);
    destroy(p);
    munmap(memory, bytes);
}
END_TEST

static bool read_and_end_at_phase_5(int phase, int parties, void *p)
{
    (void)parties;
    const void *data;
    phaser_reduction_info_t info;
    REQUIRE(phaser_reduction(*(phaser_t **)p, &data) == 1);
    REQUIRE(phaser_reduction_info(*(phaser_t **)p, &info) == 1);
    REQUIRE(info.type == PHASER_EXACT_SUM && info.op == PHASER_SUM &&
            info.size == sizeof(phaser_sum_t));
    ASSERT_SAME(phaser_sum_value(data), total_of(phase));
    return phase == 5;
}

START_TEST(on_advance_reads_the_sum_and_its_last_phase_has_a_result)
{
    phaser_t *p;
    phaser_options_t options = {.on_advance = read_and_end_at_phase_5, .context = &p};
    p = new_phaser(0, &options);
    phaser_party_t *party = new_party(p, PHASER_SIGNAL_WAIT);
    for (int phase = 0; phase <= 6; phase++) {
        phaser_sum_t mine = share_of(phase, 0, 1);
        double total = 7;
        ck_assert_int_eq(phaser_allreduce_sum(party, &mine, &total),
                         phase < 5 ? phase + 1 : PHASER_TERMINATED);
        ASSERT_SAME(total, phase <= 5 ? total_of(phase) : 7);
    }
    destroy(p);
}
END_TEST

START_TEST(errors_leave_the_result_alone)
{
    phaser_t *p = new_root(0);
    phaser_party_t *party = new_party(p, PHASER_SIGNAL_WAIT);
    phaser_party_t *other = new_party(p, PHASER_SIGNAL_WAIT);
    phaser_sum_t mine = share_of(1, 0, 1), garbage;
    memset(&garbage, 0xff, sizeof garbage);
    double total = 7;
    ck_assert_int_eq(phaser_allreduce_sum(NULL, &mine, &total), PHASER_INVALID);
    ck_assert_int_eq(phaser_allreduce_sum(party, NULL, &total), PHASER_INVALID);
    ck_assert_int_eq(phaser_allreduce_sum(party, &garbage, &total), PHASER_INVALID);
    ck_assert_int_eq(phaser_allreduce_sum(party, &mine, NULL), PHASER_INVALID);
    ck_assert_int_eq(phaser_contribute(party, &mine, NULL, 1, PHASER_EXACT_SUM, PHASER_MIN),
                     PHASER_INVALID);
    ASSERT_COUNTS(p, 0, 2, 2);

    ck_assert_int_eq(phaser_contribute(other, &total, NULL, 1, PHASER_DOUBLE, PHASER_SUM), 0);
    ck_assert_int_eq(phaser_allreduce_sum(party, &mine, &total), PHASER_MISMATCH);
    ck_assert_int_eq(phaser_wait(other), PHASER_MISMATCH);
    ASSERT_SAME(total, 7);
    ck_assert_int_eq(phaser_abstain(other), 1);
    ck_assert_int_eq(phaser_allreduce_sum(party, &mine, &total), 2);
    ASSERT_SAME(total, total_of(1));
    destroy(p);
}
END_TEST

/* A lone contribution is copied whole, so a digit left over from a longer sum would show. */
START_TEST(a_short_sum_that_follows_a_long_one_has_none_of_its_digits)
{
    phaser_t *p;
    phaser_party_t *party;
    ck_assert(phaser_create(&p, 0, NULL) == 0 && phaser_join(p, PHASER_SIGNAL_WAIT, &party) == 0);
    const double terms[] = {1e-300, 1e300, 1};
    for (size_t count = 3; count > 0; count--) {
        phaser_sum_t mine = {0}, total;
        phaser_sum_add(&mine, terms, count);
        ck_assert_int_gt(phaser_allreduce(party, &mine, &total, 1, PHASER_EXACT_SUM, PHASER_SUM),
                         0);
        ck_assert_mem_eq(&total, &mine, sizeof total);
    }
    phaser_destroy(p);
}
END_TEST

void add_tests(TCase *tests)
{
    tcase_add_test(tests, a_short_sum_that_follows_a_long_one_has_none_of_its_digits);
    tcase_add_loop_test(tests, any_team_gets_the_bits_of_one_thread, 0, COUNT_OF(sizes) * LAYOUTS);
    tcase_add_test(tests, two_processes_reduce_in_memory_of_the_default_size);
    tcase_add_test(tests, on_advance_reads_the_sum_and_its_last_phase_has_a_result);
    tcase_add_test(tests, errors_leave_the_result_alone);
}
