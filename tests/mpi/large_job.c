/* The roll call and its report at 10,000 ranks, on a simulated clock and network. */
#include "bridges/mpi/clock.h"
#include "bridges/mpi/rank_list.h"
#include "bridges/mpi/roll_call.h"
#include "support/test.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { RANKS = 10000, PER_HOST = 16, MOST_MESSAGES = 8 * RANKS, PHASE = 5 };

#define TICK_NS (10 * MILLISECOND)
#define LIMIT_NS SECOND
#define START_NS SECOND
#define NEVER INT64_MAX

static struct letter {
    struct letter *next;
    int sender;
    int64_t sent_ns;
    struct roll_message message;
} letters[MOST_MESSAGES];

static struct rank {
    struct roll_call roll_call;
    int64_t phase;
    int64_t arrives_ns;
    int64_t paused_from_ns;
    int64_t paused_until_ns;
    struct letter *first;
    struct letter *last;
} job[RANKS];

static int64_t now;
static int messages;
static int reports;
static int64_t reported_ns;
static bool present[RANKS];

static bool post(void *context, int peer, struct roll_message message)
{
    if (messages == MOST_MESSAGES)
        ck_abort_msg("too many messages");
    struct letter *letter = &letters[messages++];
    *letter = (struct letter){NULL, (int)((struct rank *)context - job), now, message};
    *(job[peer].first ? &job[peer].last->next : &job[peer].first) = letter;
    job[peer].last = letter;
    return true;
}

static void set_up(void)
{
    messages = reports = 0;
    for (int i = 0; i < RANKS; i++)
        job[i] = (struct rank){.roll_call = {.rank = i,
                                             .ranks = RANKS,
                                             .limit_ns = LIMIT_NS,
                                             .send = post,
                                             .context = &job[i]},
                               .phase = PHASE,
                               .arrives_ns = START_NS};
}

/* A message takes one tick. */
static void take_turn(struct rank *rank)
{
    for (; rank->first && rank->first->sent_ns < now; rank->first = rank->first->next)
        roll_call_receive(&rank->roll_call, rank->first->sender, rank->first->message, now);
    const bool *answered = roll_call_poll(&rank->roll_call, rank->phase, now);
    if (!answered)
        return;
    memcpy(present, answered, sizeof present);
    reports++;
    reported_ns = now;
}

static void run_until(int64_t end_ns)
{
    for (now = START_NS; now < end_ns; now += TICK_NS)
        for (struct rank *rank = job; rank < job + RANKS; rank++)
            if (now >= rank->arrives_ns &&
                (now < rank->paused_from_ns || now >= rank->paused_until_ns))
                take_turn(rank);
    for (int i = 0; i < RANKS; i++)
        roll_call_free(&job[i].roll_call);
}

static int wrongly_reported(void)
{
    int wrong = 0;
    for (int i = 0; i < RANKS; i++)
        wrong += present[i] != (job[i].arrives_ns < reported_ns);
    return wrong;
}

static bool is_absent(int pattern, int rank)
{
    bool by_pattern[] = {rank == 0,     rank == 4321,         rank != 6765,  rank < RANKS / 2,
                         rank % 2 == 0, rank % PER_HOST == 0, rank % 89 != 1};
    return by_pattern[pattern];
}

START_TEST(one_rank_reports_whichever_are_absent_after_a_few_messages_for_each)
{
    set_up();
    for (int i = 0; i < RANKS; i++)
        job[i].arrives_ns = is_absent(_i, i) ? NEVER : START_NS + i % 7 * TICK_NS;
    run_until(7 * SECOND);
    ck_assert_int_eq(reports, 1);
    ck_assert_int_eq(wrongly_reported(), 0);
    ck_assert_int_ge(reported_ns, START_NS + LIMIT_NS);
    ck_assert_int_le(messages, 5L * RANKS);
}

START_TEST(ranks_that_come_after_the_report_make_no_other)
{
    set_up();
    for (int i = 0; i < RANKS - 1; i++)
        job[i].arrives_ns = 7 * SECOND;
    job[77].arrives_ns = NEVER;
    run_until(10 * SECOND);
    ck_assert_int_eq(reports, 1);
    ck_assert_int_eq(wrongly_reported(), 0);
    ck_assert_int_le(messages, 2L * RANKS);
}

/* Rank 0 stops before its call has reached the only other rank that waits. */
START_TEST(a_caller_that_was_away_while_another_reported_gives_up)
{
    set_up();
    for (int i = 1; i < RANKS - 1; i++)
        job[i].arrives_ns = NEVER;
    job[0].paused_from_ns = START_NS + LIMIT_NS + 2 * TICK_NS;
    job[0].paused_until_ns = 7 * SECOND;
    run_until(9 * SECOND);
    ck_assert_int_eq(reports, 1);
}

START_TEST(ranks_that_wait_in_neighbouring_phases_answer_each_other)
{
    set_up();
    for (int i = 0; i < RANKS; i++)
        job[i].phase += i % 2 == _i;
    job[77].arrives_ns = NEVER;
    run_until(4 * SECOND);
    ck_assert_int_eq(reports, 1);
    ck_assert_int_eq(wrongly_reported(), 0);
}

START_TEST(a_wait_within_the_limit_sends_nothing)
{
    set_up();
    run_until(START_NS + LIMIT_NS);
    ck_assert_int_eq(messages, 0);
}

static struct rank_place places[RANKS];
static char hosts[RANKS / PER_HOST][HOST_NAME_BYTES];

static void place_ranks(bool round_robin)
{
    for (int i = 0; i < RANKS; i++) {
        places[i] = (struct rank_place){i, round_robin ? i % (RANKS / PER_HOST) : i / PER_HOST};
        (void)snprintf(hosts[places[i].host], HOST_NAME_BYTES, "node%d", places[i].host);
        present[i] = true;
    }
}

static const char *list(void)
{
    static char text[RANK_LIST_BYTES];
    rank_list_write(text, &(struct rank_map){RANKS, places, hosts}, present);
    return text;
}

START_TEST(a_few_ranks_are_listed_in_ranges_by_host)
{
    place_ranks(false);
    ck_assert_str_eq(list(), "");
    present[3] = present[14] = present[15] = present[16] = present[RANKS - 1] = false;
    ck_assert_str_eq(list(), "\n  late or stuck: ranks 3, 14-15 on node0"
                             "\n  late or stuck: rank 16 on node1"
                             "\n  late or stuck: rank 9999 on node624");
}

START_TEST(all_ranks_but_one_take_nine_lines)
{
    place_ranks(_i);
    memset(present, 0, sizeof present);
    present[5000] = true;
    const char *text = list();
    int lines = 0;
    for (const char *c = text; *c; c++)
        lines += *c == '\n';
    ck_assert_int_eq(lines, 9);
    ck_assert_uint_lt(strlen(text), 900);
    ck_assert_ptr_nonnull(
        strstr(text, _i ? "ranks 1, 626, 1251, 1876, 2501, 3126 and 10 more on node1\n"
                        : "ranks 128-4999, 5001-9999 on other hosts"));
}

START_TEST(the_longest_list_fits_and_host_names_stay_text)
{
    place_ranks(true);
    for (int i = 0; i < RANKS; i++) {
        present[i] = false;
        places[i].job_rank = INT32_MAX - 2 * RANKS + i;
    }
    memset(hosts, '\033', sizeof hosts);
    memcpy(hosts[0], "%s\n\\\x9b", 6);
    const char *text = list();
    ck_assert_ptr_nonnull(strstr(text, " on %s\\x0a\\x5c\\x9b\n"));
    ck_assert_ptr_null(strchr(text, '\033'));
    ck_assert_str_eq(text + strlen(text) - strlen(" on other hosts"), " on other hosts");
}

void add_tests(TCase *tests)
{
    tcase_add_loop_test(tests, one_rank_reports_whichever_are_absent_after_a_few_messages_for_each,
                        0, 7);
    tcase_add_test(tests, ranks_that_come_after_the_report_make_no_other);
    tcase_add_test(tests, a_caller_that_was_away_while_another_reported_gives_up);
    tcase_add_loop_test(tests, ranks_that_wait_in_neighbouring_phases_answer_each_other, 0, 2);
    tcase_add_test(tests, a_wait_within_the_limit_sends_nothing);
    tcase_add_test(tests, a_few_ranks_are_listed_in_ranges_by_host);
    tcase_add_loop_test(tests, all_ranks_but_one_take_nine_lines, 0, 2);
    tcase_add_test(tests, the_longest_list_fits_and_host_names_stay_text);
}
