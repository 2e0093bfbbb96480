/* The bits of a sum follow the order of joining alone: not its length, nor whether it is a
 * reducer's, nor whether terms or slots carry it. One thread drives all parties. */
#include "core/fixture.h"

#include <stdlib.h>

enum { MOST_PARTIES = 70, ROUNDS = 6 /* enough for tiers, and then terms */ };

static const int team_sizes[] = {1, 4, 5, 8, 16, 17, 21, 64, 65, MOST_PARTIES};

static double term_of(int party, int round)
{
    return (party % 3 == 1 ? -1e9 : 1e9) / (party + round + 3);
}

/* What <phaser/reduce.h> promises. `absent` abstains. */
static double expected_sum(int parties, int absent, int round)
{
    double terms[MOST_PARTIES] = {0};
    int count = 0;
    for (int party = 0; party < parties; party++)
        if (party != absent)
            terms[count++] = term_of(party, round);
    for (; count > 1; count = (count + 3) / 4)
        for (int i = 0; i < count; i++)
            terms[i / 4] = i % 4 ? terms[i / 4] + terms[i] : terms[i];
    return terms[0];
}

static void add_doubles(void *total, const void *next, int count, void *doubles_each)
{
    for (int i = 0; i < count * *(int *)doubles_each; i++)
        ((double *)total)[i] += ((const double *)next)[i];
}

static const struct form {
    int count;
    int doubles_each; /* in a reducer's element; 0 for PHASER_SUM */
} forms[] = {{1, 0}, {3, 0}, {300, 0}, {2500, 0}, {1, 1}, {50, 7}, {1, 200}, {15, 200}};

static int contribute(phaser_party_t *party, double *data, struct form *form)
{
    phaser_reducer_t reducer = {(size_t)form->doubles_each * sizeof *data, add_doubles,
                                &form->doubles_each};
    return form->doubles_each ? phaser_contribute_with(party, data, data, form->count, &reducer)
                              : phaser_contribute_large(party, data, data, (size_t)form->count,
                                                        PHASER_DOUBLE, PHASER_SUM);
}

static void run_round(phaser_party_t **handles, int parties, int round, struct form form)
{
    size_t length = (size_t)form.count * (size_t)(form.doubles_each ? form.doubles_each : 1);
    double *data = malloc((size_t)parties * length * sizeof *data);
    int absent = round == ROUNDS - 1 && parties > 1 ? 1 : -1;
    for (int party = 0; party < parties; party++) {
        double *own = &data[(size_t)party * length];
        for (size_t i = 0; i < length; i++)
            own[i] = term_of(party, round);
        REQUIRE(round == (party == absent ? phaser_abstain(handles[party])
                                          : contribute(handles[party], own, &form)));
    }
    double expected = expected_sum(parties, absent, round);
    for (int party = 0; party < parties; party++) {
        REQUIRE(phaser_wait(handles[party]) == round + 1);
        for (size_t i = 0; party != absent && i < length; i++)
            REQUIRE(data[(size_t)party * length + i] == expected);
    }
    free(data);
}

START_TEST(contributions_are_grouped_in_fours)
{
    for (int size = 0; size < COUNT_OF(team_sizes); size++) {
        phaser_t *p = new_root(0);
        phaser_party_t *handles[MOST_PARTIES];
        for (int party = 0; party < team_sizes[size]; party++)
            handles[party] = new_party(p, PHASER_SIGNAL_WAIT);
        for (int round = 0; round < ROUNDS; round++)
            run_round(handles, team_sizes[size], round, forms[_i]);
        destroy(p);
    }
}
END_TEST

START_TEST(a_count_beyond_the_limit_is_refused)
{
    phaser_t *p = new_root(0);
    phaser_party_t *party = new_party(p, PHASER_SIGNAL_WAIT);
    double value = 0;
    ck_assert_int_eq(
        phaser_allreduce_large(party, &value, &value, SIZE_MAX, PHASER_DOUBLE, PHASER_SUM),
        PHASER_INVALID);
    ck_assert_int_eq(
        phaser_contribute_large(party, &value, NULL, (size_t)1 << 39, PHASER_DOUBLE, PHASER_SUM),
        PHASER_INVALID);
    ASSERT_COUNTS(p, 0, 1, 1);
    destroy(p);
}
END_TEST

void add_tests(TCase *tests)
{
    tcase_add_loop_test(tests, contributions_are_grouped_in_fours, 0, COUNT_OF(forms));
    tcase_add_test(tests, a_count_beyond_the_limit_is_refused);
}
