/* Reductions: each contribution counts once, in the order of joining, however the threads run. */
#include "scenarios/team.h"

enum {
    ARRAY = 8,               /* too long to travel with the state word */
    HUGE_ELEMENT = 16384 / 2 /* bytes; two make a chunk */
};

static void join_all_members(int size, enum shape shape, phaser_options_t options)
{
    team_create_empty(size, shape, options);
    for (int member = 0; member < size; member++)
        team_join(member, PHASER_SIGNAL_WAIT);
}

/* Each member offers a bit of its own, so a sum says who counted. */
static int sum(int member, int round, int count, int64_t *total)
{
    int64_t values[ARRAY];
    for (int i = 0; i < count; i++)
        values[i] = (int64_t)(round + 1) << 8 * member;
    int result =
        phaser_allreduce(team.handle[member], values, values, count, PHASER_INT64, PHASER_SUM);
    *total = values[count - 1];
    return result;
}

static int64_t share_of(int members, int round)
{
    return (round + 1) * (INT64_C(0x01010101) >> 8 * (MOST_MEMBERS - members));
}

static void expect_sum(int member, int round, int count, int64_t expected)
{
    int64_t total;
    always(sum(member, round, count, &total) == phase_of(round + 1) && total == expected);
}

static void sum_scalar_then_array(int member)
{
    expect_sum(member, 0, 1, share_of(team.size, 0));
    expect_sum(member, 1, ARRAY, share_of(team.size, 1));
}

SCENARIO(reduce_sums_scalars_and_arrays, 0)
{
    join_all_members(3, ANY_SHAPE, PASSIVE);
    team_start(sum_scalar_then_array);
    team_destroy();
}

static void abstain(int member, int round)
{
    always(phaser_abstain(team.handle[member]) == phase_of(round));
    always(phaser_wait(team.handle[member]) == phase_of(round + 1));
}

static void sum_with_a_pause(int member)
{
    expect_sum(member, 0, 1, share_of(2, 0));
    meet(member, 1);
    always(phaser_contributors(team.handle[member]) == 0);
    if (member == 0)
        abstain(member, 2);
    else
        expect_sum(member, 2, 1, share_of(2, 2) - share_of(1, 2));
    always(phaser_contributors(team.handle[member]) == 1);
}

SCENARIO(reduce_forgets_earlier_contributions, 1)
{
    join_all_members(2, ANY_SHAPE, PASSIVE);
    team_start(sum_with_a_pause);
    team_destroy();
}

static void contribute_and_leave(int member)
{
    int64_t value = INT64_C(1) << 8 * member;
    always(phaser_contribute(team.handle[member], &value, NULL, 1, PHASER_INT64, PHASER_SUM) ==
           phase_of(0));
    always(phaser_leave(team.handle[member]) == 0);
}

static void sum_then_sum_alone(int member)
{
    expect_sum(member, 0, 1, share_of(team.size, 0));
    expect_sum(member, 1, 1, INT64_C(2) << 8 * member);
}

SCENARIO(reduce_counts_a_party_that_left_for_one_phase, 0)
{
    int stayer = any_of(2) ? 0 : 2;
    join_all_members(3, ANY_SHAPE, PASSIVE);
    for (int member = 0; member < team.size; member++)
        spawn(member == stayer ? sum_then_sum_alone : contribute_and_leave, member,
              (unsigned)member);
    team_destroy();
}

static int joined_round;
static int64_t totals[2];

static void join_and_sum(int member)
{
    joined_round = round_of(phaser_join(team.at[member], PHASER_SIGNAL_WAIT, &team.handle[member]));
    if (joined_round < 2)
        expect_sum(member, joined_round, 1, share_of(2, joined_round));
    always(phaser_leave(team.handle[member]) == 0);
}

SCENARIO(reduce_counts_a_party_from_the_phase_it_joins, 2)
{
    team_create_empty(2, ANY_SHAPE, PASSIVE);
    team_join(1, PHASER_SIGNAL_WAIT);
    spawn(join_and_sum, 0, 1);
    for (int round = 0; round < 2; round++)
        always(sum(1, round, 1, &totals[round]) == phase_of(round + 1));
    team_destroy();
    for (int round = 0; round < 2; round++)
        always(totals[round] == share_of(2, round) - (round != joined_round) * share_of(1, round));
}

static void disagree(int member)
{
    int64_t total;
    always(sum(member, 0, 1 + (member == 1), &total) == PHASER_MISMATCH);
}

SCENARIO(reduce_reports_a_mismatch_to_all, 1)
{
    join_all_members(3, ANY_SHAPE, PASSIVE);
    team_start(disagree);
    team_destroy();
}

static int odd_one;

/* The odd member abstains, then only signals, and then contributes like the rest. */
static void sum_beside_an_odd_member(int member)
{
    int64_t total;
    phaser_party_t *handle = team.handle[member];
    if (member == odd_one)
        abstain(member, 0);
    else
        expect_sum(member, 0, 1, share_of(team.size, 0) - (INT64_C(1) << 8 * odd_one));
    always(phaser_contributors(handle) == team.size - 1);
    always((member == odd_one ? phaser_next(handle) : sum(member, 1, 1, &total)) ==
           PHASER_MISMATCH);
    always(phaser_contributors(handle) == 0);
    expect_sum(member, 2, 1, share_of(team.size, 2));
    always(phaser_contributors(handle) == team.size);
}

SCENARIO(reduce_may_lack_only_a_party_that_abstains, 1)
{
    odd_one = (int)any_of(2);
    join_all_members(2, TIERED, PASSIVE);
    team_start(sum_beside_an_odd_member);
    team_destroy();
}

SCENARIO(reduce_counts_its_parties_through_three_levels, 0)
{
    odd_one = (int)any_of(3);
    team_create_empty(3, TIERED, PASSIVE);
    team.at[0] = team_add_child(team.at[1], 0);
    for (int member = 0; member < team.size; member++)
        team_join(member, PHASER_SIGNAL_WAIT);
    team_start(sum_beside_an_odd_member);
    team_destroy();
}

static void join_late_and_sum(int member)
{
    joined_round = round_of(phaser_join(team.at[member], PHASER_SIGNAL_WAIT, &team.handle[member]));
    sometimes(joined_round == 0 && phaser_arrived_parties(team.at[member]) == 1);
    if (joined_round == 0)
        expect_sum(member, 0, ARRAY, share_of(2, 0));
}

/* The newcomer may find the child open, combining, closed, or closed at each level above. */
SCENARIO(reduce_counts_a_party_that_reopens_a_child, 2)
{
    team_create_empty(3, TIERED, PASSIVE);
    if (any_of(2))
        team.at[0] = team.at[1] = team_add_child(team.at[0], 0);
    team_join(0, PHASER_SIGNAL_WAIT);
    always(phaser_register(team.root) == phase_of(0));
    int64_t values[ARRAY] = {[ARRAY - 1] = 1};
    spawn(join_late_and_sum, 1, 1);
    always(phaser_contribute(team.handle[0], values, values, ARRAY, PHASER_INT64, PHASER_SUM) ==
           phase_of(0));
    only_arrive(2);
    always(phaser_wait(team.handle[0]) == phase_of(1));
    join_all();
    always(values[ARRAY - 1] == share_of(joined_round == 0 ? 2 : 1, 0));
    team_destroy();
}

static void join_and_sum_alone(int member)
{
    if (phaser_join(team.at[member], PHASER_SIGNAL_WAIT, &team.handle[member]) != phase_of(0))
        return;
    expect_sum(member, 0, 1, 1);
    always(phaser_contributors(team.handle[member]) == 1);
}

/* The last arrival has seen no reduction, and its word comes back to the value that it read. */
SCENARIO(reduce_is_not_missed_by_an_arrival_that_a_reopening_overtakes, 2)
{
    team_create(2, TIERED, PASSIVE);
    if (any_of(2)) {
        team.at[1] = team.at[0];
        team.at[0] = team_add_child(team.at[1], 1);
        always(phaser_arrive(team.root) == phase_of(0));
    }
    only_arrive(0);
    spawn(join_and_sum_alone, 0, 1);
    only_arrive(1);
    team_destroy();
}

static bool converged(int phase, int parties, void *context)
{
    (void)phase, (void)parties, (void)context;
    const void *data;
    always(phaser_reduction(team.root, &data) == 1 && *(const int64_t *)data == share_of(2, 0));
    return true;
}

static void sum_until_converged(int member)
{
    int64_t total;
    phaser_termination_t end;
    always(sum(member, 0, 1, &total) == PHASER_TERMINATED);
    always(phaser_termination(team.root, &end) == 0);
    always(total == (end.reason == PHASER_REASON_CALLBACK ? share_of(2, 0) : 1 << 8 * member));
}

SCENARIO(reduce_result_outlives_a_callback_that_terminates, 2)
{
    phaser_options_t options = PASSIVE;
    options.on_advance = converged;
    join_all_members(2, FLAT, options);
    team_start(sum_until_converged);
    always(phaser_terminate(team.root) == 0);
    team_destroy();
}

/* Three of these make two chunks. Only the first word counts, which keeps an execution short. */
struct huge {
    int64_t digits;
    char rest[HUGE_ELEMENT - sizeof(int64_t)];
};

static _Atomic unsigned folders; /* a bit for each thread */

static void append_digit(void *total, const void *next, int count, void *context)
{
    (void)context;
    sys_or(&folders, 1U << machine.current->id, RELAXED);
    struct huge *numbers = total;
    for (int i = 0; i < count; i++)
        numbers[i].digits = numbers[i].digits * 10 + ((const struct huge *)next)[i].digits;
}

static void fold_in_chunks(int member)
{
    struct huge values[3];
    for (int i = 0; i < 3; i++)
        values[i].digits = member + 1;
    phaser_reducer_t reducer = {.size = sizeof *values, .combine = append_digit};
    int result = phaser_allreduce_with(team.handle[member], values, values, 3, &reducer);
    team.result[member] = result;
    for (int i = 0; i < 3 && result >= 0; i++)
        always(values[i].digits == 12);
    always(phaser_leave(team.handle[member]) == 0);
}

static void join_pair_for_chunks(phaser_options_t options)
{
    team_create_empty(3, ANY_SHAPE, options);
    team.size = 2;
    team_join(0, PHASER_SIGNAL_WAIT);
    team_join(1, PHASER_SIGNAL_WAIT);
    team_start(fold_in_chunks);
}

SCENARIO(reduce_shares_chunks_among_waiters, 0)
{
    join_pair_for_chunks(any_of(2) ? ADAPTIVE : PASSIVE);
    team_destroy();
    always(team.result[0] == phase_of(1) && team.result[1] == phase_of(1));
    sometimes(__builtin_popcount(sys_load(&folders, RELAXED)) == 2);
}

SCENARIO(reduce_in_chunks_races_termination, 1)
{
    join_pair_for_chunks(PASSIVE);
    always(phaser_terminate(team.root) == 0);
    team_destroy();
    always(team.result[0] == team.result[1]);
}

static _Atomic uint32_t closer_has_returned;

/* As a reducer that throws does, a helper's ends the tree and leaves its chunk unfinished. */
static void give_up_if_helping(void *total, const void *next, int count, void *context)
{
    (void)total, (void)next, (void)count, (void)context;
    if (machine.current->id != 0) {
        always(phaser_terminate(team.root) == 0);
        event_await(&closer_has_returned);
    }
}

static void wait_and_help(int member)
{
    team.result[member] = phaser_wait(team.handle[member]);
}

SCENARIO(reduce_closer_does_not_wait_for_a_helper_after_termination, 1)
{
    static const struct huge values[3];
    phaser_reducer_t reducer = {.size = sizeof *values, .combine = give_up_if_helping};
    join_all_members(2, FLAT, PASSIVE);
    always(phaser_contribute_with(team.handle[1], values, NULL, 3, &reducer) == phase_of(0));
    spawn(wait_and_help, 1, 1);
    always(phaser_contribute_with(team.handle[0], values, NULL, 3, &reducer) == phase_of(0));
    event_set(&closer_has_returned);
    int result = phaser_wait(team.handle[0]);
    team_destroy();
    always(result == team.result[1]);
    sometimes(result == PHASER_TERMINATED);
}
