/* The protocol of a reduction: arguments, split phases, mismatches, and on_advance. */
#include "core/fixture.h"

#include <string.h>

static int contribute(phaser_party_t *party, int64_t value, int64_t *sum)
{
    return phaser_contribute(party, &value, sum, 1, PHASER_INT64, PHASER_SUM);
}

/* Writes one decimal number after another, which does not commute. */
static void append_digits(void *total, const void *next, int count, void *context)
{
    int64_t *left = total;
    const int64_t *right = next;
    for (int i = 0; i < count; i++) {
        for (int64_t rest = right[i]; rest > 0; rest /= *(const int *)context)
            left[i] *= *(const int *)context;
        left[i] += right[i];
    }
}

static void keep_first(void *total, const void *next, int count, void *context)
{
    (void)total, (void)next, (void)count, (void)context;
}

static int ten = 10;
static const phaser_reducer_t digits = {sizeof(int64_t), append_digits, &ten};

START_TEST(bad_arguments_are_refused_without_signalling)
{
    phaser_t *p = new_root(0);
    phaser_party_t *party = new_party(p, PHASER_SIGNAL_WAIT);
    int64_t x = 1;
    const int results[] = {
        contribute(NULL, 1, &x),
        contribute(new_party(p, PHASER_SIGNAL_ONLY), 1, &x),
        contribute(new_party(p, PHASER_WAIT_ONLY), 1, &x),
        phaser_allreduce(party, NULL, &x, 1, PHASER_INT64, PHASER_SUM),
        phaser_allreduce(party, &x, NULL, 1, PHASER_INT64, PHASER_SUM),
        phaser_allreduce(party, &x, &x, -1, PHASER_INT64, PHASER_SUM),
        phaser_allreduce(party, &x, &x, 1, (phaser_type_t)(PHASER_DOUBLE + 1), PHASER_SUM),
        phaser_allreduce(party, &x, &x, 1, (phaser_type_t)-1, PHASER_SUM),
        phaser_allreduce(party, &x, &x, 1, PHASER_INT64, (phaser_op_t)(PHASER_BIT_XOR + 1)),
        phaser_allreduce(party, &x, &x, 1, PHASER_INT64, (phaser_op_t)256),
        phaser_allreduce(party, &x, &x, 1, PHASER_DOUBLE, PHASER_LOGICAL_AND),
        phaser_allreduce(party, &x, &x, 1, PHASER_FLOAT, PHASER_BIT_XOR),
        phaser_allreduce_with(NULL, &x, &x, 1, &digits),
        phaser_allreduce_with(party, &x, &x, 1, NULL),
        phaser_allreduce_with(party, &x, &x, 1, &(phaser_reducer_t){8, NULL, NULL}),
        phaser_allreduce_with(party, &x, &x, 1, &(phaser_reducer_t){0, keep_first, NULL}),
        phaser_contribute_with(party, &x, &x, 1, &(phaser_reducer_t){65536, keep_first, NULL}),
    };
    for (int i = 0; i < COUNT_OF(results); i++)
        ck_assert_msg(results[i] == PHASER_INVALID, "call %d gave %d", i, results[i]);
    ASSERT_COUNTS(p, 0, 2, 2);
    destroy(p);
}

START_TEST(the_input_is_copied_at_once_and_the_output_written_by_the_wait)
{
    phaser_t *p = new_root(0);
    phaser_party_t *first = new_party(p, PHASER_SIGNAL_WAIT);
    phaser_party_t *second = new_party(p, PHASER_SIGNAL_WAIT);
    int64_t in = 40;
    int64_t sum = -1;
    ck_assert_int_eq(phaser_contribute(first, &in, &sum, 1, PHASER_INT64, PHASER_SUM), 0);
    in = 0;
    ck_assert_int_eq(contribute(first, in, &sum), PHASER_INVALID);
    ck_assert_int_eq(phaser_wait_for(first, 0, NULL), PHASER_TIMED_OUT);
    ck_assert_int_eq(contribute(second, 2, NULL), 0);
    ck_assert_int_eq(phaser_wait(second), 1);
    ck_assert_int_eq(contribute(second, 1000, NULL), 1); /* ahead of the slow reader */
    ck_assert_int_eq(sum, -1);
    ck_assert_int_eq(phaser_terminate(p), 0);
    ck_assert_int_eq(phaser_wait(first), 1);
    ck_assert_int_eq(sum, 42);
    destroy(p);
}

START_TEST(abstainers_and_anonymous_parties_contribute_nothing)
{
    phaser_t *root = new_root(1);
    phaser_t *child = new_child(root, 0);
    phaser_party_t *parties[] = {new_party(root, PHASER_SIGNAL_WAIT),
                                 new_party(child, PHASER_SIGNAL_WAIT),
                                 new_party(child, PHASER_SIGNAL_WAIT)};
    /* Each set of contributors follows each other one, so that anything stale would show. */
    for (int phase = 0; phase < 128; phase++) {
        int set = (phase % 2 ? phase / 2 : phase / 16) % 8;
        int64_t sums[] = {-1, -1, -1};
        for (int i = 0; i < 3; i++)
            REQUIRE((set >> i & 1 ? contribute(parties[i], 1 << i, &sums[i])
                                  : phaser_abstain(parties[i])) == phase);
        REQUIRE(phaser_arrive(root) == phase);
        for (int i = 0; i < 3; i++)
            REQUIRE(phaser_wait(parties[i]) == phase + 1 && sums[i] == (set >> i & 1 ? set : -1) &&
                    phaser_contributors(parties[i]) == __builtin_popcount((unsigned)set));
    }
    destroy(child);
    destroy(root);
}

START_TEST(an_empty_array_is_a_plain_barrier)
{
    phaser_t *p = new_root(0);
    phaser_party_t *party = new_party(p, PHASER_SIGNAL_WAIT);
    ck_assert_int_eq(phaser_allreduce(party, NULL, NULL, 0, PHASER_DOUBLE, PHASER_SUM), 1);
    ck_assert_int_eq(phaser_allreduce_with(party, NULL, NULL, 0, &digits), 2);
    destroy(p);
}

/* _i + 2 is the fan-in. */
START_TEST(a_reducer_combines_in_the_order_of_joining)
{
    enum { PARTIES = 7 };
    phaser_t *p;
    phaser_party_t *handles[PARTIES + 1];
    ck_assert_int_eq(
        phaser_create_tree(&p, PARTIES, handles, &(phaser_shape_t){.fan_in = _i + 2}, NULL), 0);
    ck_assert_int_eq(phaser_leave(handles[2]), 0);
    handles[PARTIES] = new_party(p, PHASER_SIGNAL_WAIT);
    int64_t number = 0;
    for (int i = PARTIES; i > 0; i--)
        ck_assert(i == 2 ||
                  phaser_contribute_with(handles[i], &(int64_t){i + 1}, NULL, 1, &digits) == 0);
    ck_assert_int_eq(phaser_allreduce_with(handles[0], &(int64_t){1}, &number, 1, &digits), 1);
    ck_assert_int_eq(number, 1245678);
    destroy(p);
}

static void add_bytes(void *total, const void *next, int count, void *context)
{
    size_t size = *(const size_t *)context;
    REQUIRE(size % 16 || ((uintptr_t)total | (uintptr_t)next) % 16 == 0);
    for (size_t i = 0; i < (size_t)count * size; i++)
        ((unsigned char *)total)[i] += ((const unsigned char *)next)[i];
}

START_TEST(elements_of_any_size_are_whole_and_aligned)
{
    static unsigned char data[2][3 * 65535];
    size_t sizes[] = {1, 3, 16, 17, 48, 16383, 16384, 65535};
    phaser_t *p;
    phaser_party_t *handles[2];
    ck_assert_int_eq(phaser_create_tree(&p, 2, handles, NULL, NULL), 0);
    for (int i = 0; i < COUNT_OF(sizes); i++) {
        phaser_reducer_t reducer = {sizes[i], add_bytes, &sizes[i]};
        for (int party = 0; party < 2; party++) {
            memset(data[party], party + 1, 3 * sizes[i]);
            REQUIRE(phaser_contribute_with(handles[party], data[party], data[party], 3, &reducer) ==
                    i);
        }
        REQUIRE(phaser_wait(handles[0]) == i + 1 && phaser_wait(handles[1]) == i + 1);
        for (size_t at = 0; at < 3 * sizes[i]; at++)
            REQUIRE(data[0][at] == 3 && data[1][at] == 3);
    }
    destroy(p);
}

enum { DISAGREEMENTS = 7 };

/* The odd party differs from the others in one way. */
static int disagree(phaser_party_t *party, int way, bool odd, int64_t *data)
{
    const int odd_counts[] = {0, 2, 1, 1, 1};
    if (way >= COUNT_OF(odd_counts)) {
        phaser_reducer_t other = {way == 5 ? 4 : 8, way == 5 ? append_digits : keep_first, &ten};
        return phaser_contribute_with(party, data, data, 1, odd ? &other : &digits);
    }
    if (odd && way == 4)
        return phaser_contribute_with(party, data, data, 1, &digits);
    return phaser_contribute(party, data, data, odd ? odd_counts[way] : 1,
                             odd && way == 2 ? PHASER_UINT64 : PHASER_INT64,
                             odd && way == 3 ? PHASER_MAX : PHASER_SUM);
}

/* _i + 2 is the fan-in. */
START_TEST(all_who_contribute_learn_of_a_mismatch_and_the_next_phase_works)
{
    enum { PARTIES = 4 };
    phaser_t *p;
    phaser_party_t *handles[PARTIES];
    REQUIRE(phaser_create_tree(&p, PARTIES, handles, &(phaser_shape_t){.fan_in = _i + 2}, NULL) ==
            0);
    for (int round = 0; round < DISAGREEMENTS * PARTIES; round++) {
        int64_t data[PARTIES][2];
        for (int i = 0; i < PARTIES; i++) {
            data[i][0] = data[i][1] = 1;
            REQUIRE(disagree(handles[i], round / PARTIES, i == round % PARTIES, data[i]) ==
                    2 * round);
        }
        for (int i = 0; i < PARTIES; i++) {
            REQUIRE(phaser_wait(handles[i]) == PHASER_MISMATCH && data[i][0] == 1);
            REQUIRE(contribute(handles[i], 1, data[i]) == 2 * round + 1);
        }
        for (int i = 0; i < PARTIES; i++)
            REQUIRE(phaser_wait(handles[i]) == 2 * round + 2 && data[i][0] == PARTIES);
    }
    destroy(p);
}

void add_tests(TCase *tests)
{
    tcase_add_test(tests, bad_arguments_are_refused_without_signalling);
    tcase_add_test(tests, the_input_is_copied_at_once_and_the_output_written_by_the_wait);
    tcase_add_test(tests, abstainers_and_anonymous_parties_contribute_nothing);
    tcase_add_test(tests, an_empty_array_is_a_plain_barrier);
    tcase_add_loop_test(tests, a_reducer_combines_in_the_order_of_joining, 0, 6);
    tcase_add_test(tests, elements_of_any_size_are_whole_and_aligned);
    tcase_add_loop_test(tests, all_who_contribute_learn_of_a_mismatch_and_the_next_phase_works, 0,
                        3);
}
