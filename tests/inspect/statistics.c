/* Statistics, switched on by the option and read by calls. */
#include "common.h"

#include <string.h>
#include <unistd.h>

enum { ROOM = 256 };

static phaser_party_stats_t rows[ROOM];

static phaser_t *make_counting(int parties, phaser_options_t options)
{
    phaser_t *p;
    options.statistics = true;
    ck_assert_int_eq(phaser_create(&p, parties, &options), 0);
    return p;
}

static phaser_stats_t stats_of(const phaser_t *p)
{
    phaser_stats_t stats;
    ck_assert_int_eq(phaser_statistics(p, &stats), 0);
    return stats;
}

static uint64_t all_times_last(int count)
{
    uint64_t sum = 0;
    for (int i = 0; i < count; i++)
        sum += rows[i].times_last;
    return sum;
}

START_TEST(bad_arguments_and_trees_without_statistics_are_refused)
{
    phaser_t *plain = make("plain", 1, NULL);
    phaser_t *p = make_counting(1, (phaser_options_t){0});
    phaser_stats_t stats;
    ck_assert_int_eq(phaser_statistics(plain, &stats), PHASER_INVALID);
    ck_assert_int_eq(phaser_statistics(NULL, &stats), PHASER_INVALID);
    ck_assert_int_eq(phaser_statistics(p, NULL), PHASER_INVALID);
    ck_assert_int_eq(phaser_party_statistics(plain, rows, 1), PHASER_INVALID);
    ck_assert_int_eq(phaser_party_statistics(NULL, rows, 1), PHASER_INVALID);
    ck_assert_int_eq(phaser_party_statistics(p, NULL, 1), PHASER_INVALID);
    ck_assert_int_eq(phaser_party_statistics(p, rows, -1), PHASER_INVALID);
    ck_assert_int_eq(phaser_party_statistics(p, NULL, 0), 0);
    phaser_destroy(plain);
    phaser_destroy(p);
}
END_TEST

START_TEST(the_last_party_is_charged_for_waits_that_gave_up)
{
    phaser_t *root = make_counting(0, (phaser_options_t){0});
    phaser_t *child = make("child", 0, root);
    phaser_party_t *prompt = join_as(root, PHASER_SIGNAL_WAIT, "prompt");
    phaser_party_t *late = join_as(child, PHASER_SIGNAL_WAIT, "late");
    for (int phase = 0; phase < 3; phase++) {
        phaser_signal(prompt);
        ck_assert_int_eq(phaser_wait_for(prompt, 0, NULL), PHASER_TIMED_OUT);
        ck_assert_int_eq(phaser_wait_for(prompt, 2 * MILLISECOND, NULL), PHASER_TIMED_OUT);
        phaser_next(late);
        phaser_wait(prompt);
    }
    phaser_leave(prompt);

    phaser_stats_t stats = stats_of(child);
    ck_assert_uint_eq(stats.phases, 3);
    ck_assert_uint_eq(stats.gave_up, 3);
    ck_assert_uint_eq(stats.spun + stats.yielded + stats.slept, 0);
    ck_assert(stats.longest_ns > 0 && stats.longest_ns < stats.waited_ns);
    ck_assert_uint_ge(stats.histogram[63 - __builtin_clzll(stats.longest_ns)], 1);
    strcpy(rows[1].name, "untouched"); /* NOLINT(clang-analyzer-security.insecureAPI.strcpy) */
    ck_assert_int_eq(phaser_party_statistics(root, rows, 1), 2);
    ck_assert_str_eq(rows[1].name, "untouched");
    ck_assert_int_eq(phaser_party_statistics(root, rows, ROOM), 2);
    ck_assert_str_eq(rows[0].name, "late");
    ck_assert(rows[0].kind == PHASER_KIND_HANDLE && rows[0].thread_id == gettid());
    ck_assert(rows[0].times_last == 3 && rows[0].cost_ns == stats.waited_ns);
    ck_assert_str_eq(rows[1].name, "prompt");
    ck_assert(rows[1].times_last == 0 && rows[1].cost_ns == 0);
    phaser_destroy(root);
    phaser_destroy(child);
}
END_TEST

/* A progress hook runs inside the wait, before each step. So the second call follows one step. */
struct hook {
    phaser_t *p;
    int calls;
};

static bool arrive_at_second_call(void *context)
{
    struct hook *hook = context;
    if (++hook->calls == 2)
        phaser_arrive(hook->p);
    return false;
}

START_TEST(a_wait_is_counted_by_how_it_passed_the_time)
{
    for (int active = 0; active < 2; active++) {
        struct hook hook = {0};
        phaser_options_t options = {
            .wait_policy = active ? PHASER_POLICY_ACTIVE : PHASER_POLICY_PASSIVE,
            .progress = arrive_at_second_call,
            .context = &hook,
        };
        hook.p = make_counting(2, options);
        ck_assert_int_eq(phaser_arrive_and_await(hook.p), 1);
        phaser_stats_t stats = stats_of(hook.p);
        ck_assert_uint_eq(stats.spun + stats.yielded, (uint64_t)active);
        ck_assert_uint_eq(stats.slept, (uint64_t)!active);
        phaser_destroy(hook.p);
    }
}
END_TEST

enum { TEAM = 12, PHASES = 100 };

struct team {
    phaser_t *p;
    atomic_int late_thread;
    atomic_int waits; /* that have begun */
};

static _Thread_local bool is_counted;

/* An arrival that is still climbing the tiers could end the phase, so only a wait counts. */
static bool count_wait(void *context)
{
    ((struct team *)context)->waits += !is_counted;
    is_counted = true;
    return false;
}

static void run_with_a_straggler(int index, void *context)
{
    struct team *team = context;
    if (index == 0)
        team->late_thread = gettid();
    for (int phase = 0; phase < PHASES; phase++) {
        if (index == 0)
            WAIT_UNTIL(team->waits == (phase + 1) * (TEAM - 1));
        is_counted = false;
        phaser_arrive_and_await(team->p);
    }
}

START_TEST(an_anonymous_straggler_is_known_by_its_thread_and_charged_for_every_wait)
{
    struct team team = {0};
    team.p = make_counting(TEAM, (phaser_options_t){.progress = count_wait, .context = &team});
    run_team(TEAM, run_with_a_straggler, &team);
    phaser_stats_t stats = stats_of(team.p);
    uint64_t waits = 0;
    for (int i = 0; i < PHASER_WAIT_BUCKETS; i++)
        waits += stats.histogram[i];
    ck_assert_uint_eq(waits, (uint64_t)(TEAM - 1) * PHASES);
    ck_assert_uint_eq(stats.spun + stats.yielded + stats.slept, waits);
    ck_assert_int_eq(phaser_party_statistics(team.p, rows, ROOM), 1);
    ck_assert(rows[0].kind == PHASER_KIND_THREAD && rows[0].thread_id == team.late_thread);
    ck_assert_uint_eq(rows[0].times_last, PHASES);
    ck_assert_uint_eq(rows[0].cost_ns, stats.waited_ns);
    phaser_destroy(team.p);
}
END_TEST

START_TEST(a_straggler_that_only_leaves_is_charged_under_its_name)
{
    phaser_t *p = make_counting(1, (phaser_options_t){0});
    phaser_party_t *slow = join_as(p, PHASER_SIGNAL_WAIT, "slow");
    phaser_await_for(p, phaser_arrive(p), 1, NULL);
    phaser_leave(slow);
    ck_assert_int_eq(phaser_party_statistics(p, rows, ROOM), 1);
    ck_assert_str_eq(rows[0].name, "slow");
    ck_assert(rows[0].cost_ns == stats_of(p).waited_ns && stats_of(p).phases == 1);
    phaser_arrive_and_deregister(p); /* which ends the phaser, and completes no phase */
    ck_assert_int_eq(phaser_party_statistics(p, rows, ROOM), 1);
    phaser_destroy(p);
}
END_TEST

static bool signal_in_a_burst(void *producer)
{
    for (int i = 0; i < 11; i++)
        phaser_signal(*(phaser_party_t **)producer);
    return true;
}

START_TEST(a_producer_is_charged_although_it_has_run_on_when_its_consumer_wakes)
{
    phaser_party_t *producer;
    phaser_t *p =
        make_counting(0, (phaser_options_t){.progress = signal_in_a_burst, .context = &producer});
    producer = join_as(p, PHASER_SIGNAL_ONLY, "producer");
    phaser_party_t *consumer = join_as(p, PHASER_WAIT_ONLY, "consumer");
    for (int i = 0; i < PHASES; i++)
        phaser_wait(consumer);
    ck_assert_int_eq(phaser_party_statistics(p, rows, ROOM), 1);
    ck_assert_uint_gt(rows[0].cost_ns, 0);
    ck_assert_uint_eq(rows[0].cost_ns, stats_of(p).waited_ns);
    phaser_destroy(p);
}
END_TEST

START_TEST(departed_handles_keep_few_rows_and_the_costliest_stays)
{
    enum { VISITORS = 500 };
    phaser_t *p = make_counting(1, (phaser_options_t){0});
    for (int i = 0; i < VISITORS; i++) {
        phaser_party_t *party = join_as(p, PHASER_SIGNAL_WAIT, formatted("visitor %d", i));
        phaser_await_for(p, phaser_arrive(p), i == 7 ? MILLISECOND : 0, NULL);
        phaser_next(party);
        phaser_leave(party);
    }
    int count = phaser_party_statistics(p, rows, ROOM);
    ck_assert_int_eq(count, 65);
    ck_assert_str_eq(rows[0].name, "visitor 7");
    ck_assert_int_eq(rows[1].kind, PHASER_KIND_OTHERS);
    ck_assert_uint_eq(all_times_last(count), VISITORS);
    phaser_destroy(p);
}
END_TEST

START_TEST(a_stream_of_short_lived_threads_keeps_few_rows)
{
    enum { THREADS = 400 };
    phaser_t *p = make_counting(1, (phaser_options_t){0});
    for (int i = 0; i < THREADS; i++)
        join_thread(start_thread(arrive_once, p));
    int count = phaser_party_statistics(p, rows, ROOM);
    ck_assert_int_le(count, ROOM);
    ck_assert_uint_eq(all_times_last(count), THREADS);
    phaser_destroy(p);
}
END_TEST

static void visit_and_read(int index, void *p)
{
    for (int round = 0; round < PHASES; round++) {
        phaser_party_t *party = join_as(p, PHASER_SIGNAL_WAIT, "visitor");
        phaser_next(party);
        phaser_party_stats_t costliest;
        if (index % 2 && phaser_party_statistics(p, &costliest, 1) < 1)
            ck_abort_msg("a party that has arrived has no row");
        phaser_leave(party);
    }
}

static bool never_stop(int phase, int parties, void *context)
{
    (void)phase, (void)parties, (void)context;
    return false;
}

START_TEST(rows_can_be_read_while_parties_come_and_go)
{
    phaser_t *p = make_counting(0, (phaser_options_t){.on_advance = never_stop});
    run_team(4, visit_and_read, p);
    ck_assert_uint_eq(stats_of(p).phases, (uint64_t)phaser_phase(p));
    phaser_destroy(p);
}
END_TEST

void add_tests(TCase *tests)
{
    tcase_add_test(tests, bad_arguments_and_trees_without_statistics_are_refused);
    tcase_add_test(tests, the_last_party_is_charged_for_waits_that_gave_up);
    tcase_add_test(tests, a_wait_is_counted_by_how_it_passed_the_time);
    tcase_add_test(tests, an_anonymous_straggler_is_known_by_its_thread_and_charged_for_every_wait);
    tcase_add_test(tests, a_producer_is_charged_although_it_has_run_on_when_its_consumer_wakes);
    tcase_add_test(tests, a_straggler_that_only_leaves_is_charged_under_its_name);
    tcase_add_test(tests, departed_handles_keep_few_rows_and_the_costliest_stays);
    tcase_add_test(tests, a_stream_of_short_lived_threads_keeps_few_rows);
    tcase_add_test(tests, rows_can_be_read_while_parties_come_and_go);
}
