/* Small reductions whose terms travel with the arrival, and large ones that borrow their arrays. */
#include "scenarios/team.h"

enum { BORROWED = 64 }; /* elements */

/* Each member offers a byte of its own in both halves of a term, so a sum says who counted. */
static int64_t term_of(int member, int round)
{
    return (round + 1) * INT64_C(0x100000001) << 8 * member;
}

static int64_t sum_of(int members, int round)
{
    int64_t total = 0;
    for (int member = 0; member < members; member++)
        total += term_of(member, round);
    return total;
}

static int reduce(int member, int round, phaser_op_t op, int64_t *value)
{
    *value = term_of(member, round);
    return phaser_allreduce(team.handle[member], value, value, 1, PHASER_INT64, op);
}

static void contribute(int member, int round, int64_t *total)
{
    *total = term_of(member, round);
    always(phaser_contribute(team.handle[member], total, total, 1, PHASER_INT64, PHASER_SUM) ==
           phase_of(round));
}

static void expect_sum(int member, int round, int members)
{
    int64_t total;
    always(reduce(member, round, PHASER_SUM, &total) == phase_of(round + 1));
    always(total == sum_of(members, round) && phaser_contributors(team.handle[member]) == members);
}

/* A team that has reduced often enough to use terms. Its rounds start again from 0. */
static void create_reducing(int size, enum shape shape, phaser_options_t options)
{
    enum { WARM_UP = 3 };
    static const int64_t one = 1;
    team_create_empty(size, shape, options);
    for (int member = 0; member < size; member++)
        team_join(member, PHASER_SIGNAL_WAIT);
    explore_choices(false);
    for (int round = 0; round < WARM_UP; round++) {
        /* So the terms that are left look like the next ones, and the slots' last result does not.
         */
        phaser_op_t op = round < WARM_UP - 1 ? PHASER_BIT_OR : PHASER_SUM;
        for (int member = 0; member < size; member++)
            always(phaser_contribute(team.handle[member], &one, NULL, 1, PHASER_INT64, op) >= 0);
        for (int member = 0; member < size; member++)
            always(phaser_wait(team.handle[member]) >= 0);
    }
    team.first_phase = phase_of(WARM_UP);
    always(team_uses_terms(team.root));
    explore_choices(true);
}

static void sum_meet_and_take_maximum(int member)
{
    expect_sum(member, 0, team.size);
    meet(member, 1);
    always(phaser_contributors(team.handle[member]) == 0);
    int64_t most;
    always(reduce(member, 2, PHASER_MAX, &most) == phase_of(3) &&
           most == term_of(team.size - 1, 2));
}

SCENARIO(terms_serve_any_operation_and_plain_phases, 1)
{
    create_reducing(2, ANY_SHAPE, any_of(2) ? PASSIVE : ADAPTIVE);
    team_start(sum_meet_and_take_maximum);
    join_all();
    always(team_uses_terms(team.root));
    team_destroy();
}

static enum { ONLY_SIGNALS, MULTIPLIES, ABSTAINS, ODDITIES } oddity;
static int odd_one;

static void differ_and_then_sum(int member)
{
    int64_t value = 0;
    int result;
    if (member != odd_one || oddity == MULTIPLIES)
        result = reduce(member, 0, member != odd_one ? PHASER_SUM : PHASER_PRODUCT, &value);
    else if (oddity == ONLY_SIGNALS)
        result = phaser_next(team.handle[member]);
    else
        result = phaser_abstain(team.handle[member]) < 0 ? 0 : phaser_wait(team.handle[member]);
    always(result == (oddity == ABSTAINS ? phase_of(1) : PHASER_MISMATCH));
    always(member == odd_one ||
           value == (oddity == ABSTAINS ? sum_of(3, 0) - term_of(odd_one, 0) : term_of(member, 0)));
    expect_sum(member, 1, team.size);
}

SCENARIO(terms_give_way_when_one_party_differs, 0)
{
    oddity = any_of(ODDITIES);
    odd_one = any_of(2) ? 0 : 2;
    create_reducing(3, ANY_SHAPE, PASSIVE);
    team_start(differ_and_then_sum);
    team_destroy();
}

static void sum_around_an_array(int member)
{
    enum { INLINE = 6 }; /* the result covers the terms */
    int64_t values[INLINE];
    for (int i = 0; i < INLINE; i++)
        values[i] = term_of(member, i);
    always(phaser_allreduce(team.handle[member], values, values, INLINE, PHASER_INT64,
                            PHASER_SUM) == phase_of(1));
    for (int i = 0; i < INLINE; i++)
        always(values[i] == sum_of(team.size, i));
    expect_sum(member, 1, team.size);
}

SCENARIO(terms_make_room_for_a_longer_result, 1)
{
    create_reducing(2, ANY_SHAPE, PASSIVE);
    team_start(sum_around_an_array);
    team_destroy();
}

static int leaver;

static void sum_without_the_leaver(int member)
{
    int64_t total;
    for (int round = 0; round < 2 && member != leaver; round++)
        always(reduce(member, 2 * round, PHASER_SUM, &total) == phase_of(round + 1) &&
               total == sum_of(team.size, 2 * round) - term_of(leaver, 2 * round));
    if (member == leaver)
        always(phaser_leave(team.handle[member]) == 0);
}

/* In the tree, the first member leaves its child empty. */
SCENARIO(terms_forget_a_party_that_leaves, 1)
{
    leaver = (int)any_of(2);
    create_reducing(2, ANY_SHAPE, PASSIVE);
    team_start(sum_without_the_leaver);
    team_destroy();
}

static int joined_round;
static bool joiner_contributes;

static void join_for_one_phase(int member)
{
    joined_round = round_of(phaser_join(team.at[0], PHASER_SIGNAL_WAIT, &team.handle[member]));
    if (joined_round == 0 && joiner_contributes)
        expect_sum(member, 0, 3);
    else if (joined_round == 0)
        always(phaser_next(team.handle[member]) == PHASER_MISMATCH);
}

static int64_t totals[2];

static void sum_once(int member)
{
    team.result[member] = reduce(member, 0, PHASER_SUM, &totals[member]);
}

/* In the tree it may reopen a child that has passed its term up. */
SCENARIO(terms_notice_a_party_that_joins, 0)
{
    joiner_contributes = any_of(2);
    create_reducing(2, ANY_SHAPE, PASSIVE);
    team_start(sum_once);
    spawn(join_for_one_phase, 2, 2);
    team_destroy();
    bool lacks = joined_round == 0 && !joiner_contributes;
    for (int member = 0; member < 2; member++)
        always(lacks ? team.result[member] == PHASER_MISMATCH
                     : totals[member] == sum_of(joined_round == 0 ? 3 : 2, 0));
    sometimes(lacks);
}

/* The child has just arranged its terms, which hold nothing yet, when it has to close again. */
SCENARIO(terms_outlast_the_reopening_of_a_child, 0)
{
    team_create_empty(3, TIERED, PASSIVE);
    for (int member = 0; member < team.size; member++)
        team_join(member, PHASER_SIGNAL_WAIT);
    for (int round = 0; round < 4; round++) {
        int64_t values[3];
        for (int member = 0; member < team.size; member++) {
            if (member == 2 && round > 0)
                always(phaser_register(team.at[0]) >= 0 &&
                       phaser_arrive_and_deregister(team.at[0]) >= 0);
            contribute(member, round, &values[member]);
        }
        for (int member = 0; member < team.size; member++)
            always(phaser_wait(team.handle[member]) >= 0 && values[member] == sum_of(3, round));
    }
    team_destroy();
}

/* In the tiered form, the child's tiers are rebuilt in a phase in which its parties only signal. */
SCENARIO(terms_of_a_child_that_changes_shape_are_not_used_again, 0)
{
    int64_t values[3];
    create_reducing(3, TIERED, PASSIVE);
    always(phaser_register(team.at[0]) == phase_of(0));
    always(phaser_arrive_and_deregister(team.at[0]) == phase_of(0));
    for (int member = 0; member < team.size; member++)
        contribute(member, 0, &values[member]);
    for (int member = 0; member < team.size; member++)
        always(phaser_wait(team.handle[member]) == phase_of(1));
    always(phaser_signal(team.handle[0]) >= 0 && phaser_signal(team.handle[1]) >= 0);
    always(reduce(2, 1, PHASER_SUM, &values[2]) == PHASER_MISMATCH);
    team_destroy();
}

static void watch_first_phase(int unused)
{
    (void)unused;
    always(phaser_await(team.root, phase_of(0)) >= 0);
}

/* In the tiered form, a slow watcher forwards the first result over the second. */
SCENARIO(terms_are_never_taken_from_two_phases, 2)
{
    int64_t values[2];
    create_reducing(2, FLAT, ADAPTIVE);
    explore_choices(false);
    contribute(0, 0, &values[0]);
    explore_choices(true);
    spawn(watch_first_phase, 0, 2);
    sys_cpu_yield();
    for (int round = 0; round < 2; round++) {
        explore_choices(false);
        machine.current->cpu = round ? 3 : 0; /* in the watcher's group, or not */
        if (round > 0)
            contribute(0, round, &values[0]);
        contribute(1, round, &values[1]);
        always(phaser_wait(team.handle[0]) >= 0);
        explore_choices(true);
        always(phaser_wait(team.handle[1]) >= 0 && values[1] == sum_of(2, round));
    }
    team_destroy();
}

static bool is_checking;

static bool check_and_end(int phase, int parties, void *context)
{
    (void)parties, (void)context;
    if (!is_checking)
        return false;
    const void *data;
    phaser_reduction_info_t info;
    int count = phaser_reduction_info(team.root, &info);
    if (phase == phase_of(0))
        always(count == 0 && info.contributors == 0 && info.signallers == 2);
    else
        always(phaser_reduction(team.root, &data) == 1 && *(const int64_t *)data == sum_of(2, 1) &&
               info.contributors == 2 && info.type == PHASER_INT64 && info.op == PHASER_SUM);
    return phase == phase_of(1);
}

static void meet_and_sum_to_the_end(int member)
{
    meet(member, 0);
    int64_t total;
    always(reduce(member, 1, PHASER_SUM, &total) == PHASER_TERMINATED && total == sum_of(2, 1));
    always(reduce(member, 2, PHASER_SUM, &total) == PHASER_TERMINATED);
}

SCENARIO(terms_reach_on_advance_and_its_last_phase, 1)
{
    phaser_options_t options = PASSIVE;
    options.on_advance = check_and_end;
    create_reducing(2, ANY_SHAPE, options);
    is_checking = true;
    team_start(meet_and_sum_to_the_end);
    team_destroy();
}

/* The array is freed as soon as the call returns. */
static void sum_own_array(int member)
{
    int64_t *values = sys_alloc(BORROWED * sizeof *values, sizeof *values);
    values[BORROWED - 1] = term_of(member, 0);
    team.result[member] =
        phaser_allreduce(team.handle[member], values, values, BORROWED, PHASER_INT64, PHASER_SUM);
    always(values[BORROWED - 1] == (team.result[member] < 0 ? term_of(member, 0) : sum_of(2, 0)));
    sys_free(values);
}

SCENARIO(terms_too_large_to_copy_outlive_their_fold, 1)
{
    team_create_empty(2, FLAT, PASSIVE);
    for (int member = 0; member < team.size; member++)
        team_join(member, PHASER_SIGNAL_WAIT);
    team_start(sum_own_array);
    always(phaser_terminate(team.root) == 0);
    team_destroy();
    always(team.result[0] == team.result[1]);
    sometimes(team.result[0] >= 0);
}

static void reopen_child(int member)
{
    if (phaser_register(team.at[member]) >= 0)
        phaser_arrive_and_deregister(team.at[member]);
}

/* The party has folded its child, and is refused at the root while another folds the child again.
 */
SCENARIO(terms_too_large_to_copy_outlive_a_second_fold, 2)
{
    explore_choices(false);
    team_create_empty(2, TIERED, PASSIVE);
    for (int member = 0; member < team.size; member++)
        team_join(member, PHASER_SIGNAL_WAIT);
    explore_choices(true);
    spawn(sum_own_array, 0, 0);
    spawn(reopen_child, 0, 1);
    sys_cpu_yield();
    always(phaser_terminate(team.root) == 0);
    team_destroy();
}

enum { MIXED_ROUNDS = 5, LAST_OF_THE_LEAVER = 2 };

static void sum_until_the_end(int member)
{
    for (int round = 0; round < MIXED_ROUNDS; round++) {
        int64_t total = term_of(member, round);
        if (member == leaver && round == LAST_OF_THE_LEAVER) {
            phaser_contribute(team.handle[member], &total, NULL, 1, PHASER_INT64, PHASER_SUM);
            always(phaser_leave(team.handle[member]) == 0);
            return;
        }
        int result = reduce(member, round, PHASER_SUM, &total);
        if (result == PHASER_TERMINATED)
            return;
        int64_t gone = round > LAST_OF_THE_LEAVER ? term_of(leaver, round) : 0;
        always(result == phase_of(round + 1) && total == sum_of(team.size, round) - gone);
    }
}

static void come_and_go(phaser_t *p)
{
    enum { GUESTS = 3 };
    phaser_party_t *guest;
    if (any_of(2)) {
        for (int i = phaser_bulk_register(p, GUESTS) < 0 ? GUESTS : 0; i < GUESTS; i++)
            always(phaser_arrive_and_deregister(p) != PHASER_NOT_REGISTERED);
    } else if (phaser_join(p, PHASER_SIGNAL_WAIT, &guest) >= 0) {
        if (any_of(2))
            phaser_abstain(guest);
        always(phaser_leave(guest) == 0);
    }
}

SCENARIO(terms_stay_right_while_everything_changes, RANDOM_ONLY)
{
    leaver = (int)any_of(MOST_MEMBERS);
    create_reducing(MOST_MEMBERS, ANY_SHAPE, any_of(2) ? PASSIVE : ADAPTIVE);
    team_start(sum_until_the_end);
    for (int i = 0; i < 4; i++)
        come_and_go(team.at[any_of(2) ? 0 : team.size - 1]);
    if (any_of(4) == 0)
        always(phaser_terminate(team.root) == 0);
    team_destroy();
}
